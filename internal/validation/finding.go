package validation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Finding is one fault at one field of the user's manifest.
type Finding struct {
	Rule     *Rule
	Severity Severity
	Field    fieldpath.Path
	Type     field.ErrorType
	// Problem says what is wrong and what would happen. Remedy says what to do, and may be empty.
	Problem, Remedy phrase.Phrase
	// ShortProblem, if set, replaces Problem where there is no room for that.
	ShortProblem phrase.Phrase
	// Command is a shell command that carries out the remedy, or empty.
	Command string
	// Procedure is the rule's, unless that does not fit the case.
	Procedure Procedure
	Docs      Docs
	// Notes qualify the verdict, such as by saying why an exception did not count.
	Notes []phrase.Phrase
	// DowngradedBy is set on a warning that would have been a denial.
	DowngradedBy Downgrade
	// InTrouble is set if an audited cluster suffers from the fault now.
	InTrouble bool
	// StopsOperator is set if the value keeps the operator from listing any cluster.
	StopsOperator bool
	// MayBeRepair turns a denial of a change into a warning, since the edit may be the way out of it.
	MayBeRepair bool
	// HarmsMembers marks an exception to the rule's HarmsNoMember.
	HarmsMembers bool

	// onlyWarns keeps a finding from denying, unless an administrator has set its rule to deny.
	onlyWarns bool

	// These flags are for the ratchet, as are basis, hiddenBy and causes.
	betweenItems, stopsJoining, stopsLeaving bool

	basis    *string
	hiddenBy []fieldpath.Path
	causes   []fieldpath.Path
	// applies holds the fields whose values the remedy would put into effect.
	applies []fieldpath.Path
	// howToOverrule is nil unless the allow annotation would downgrade this denial.
	howToOverrule *phrase.Phrase
}

// Fix sets the remedy.
func (f *Finding) Fix(format string, args ...any) *Finding {
	f.Remedy = phrase.Of(format, args...)
	return f
}

// FixInSolrCloud follows Fix, and sets another remedy for where a SolrCloud cannot follow that one.
func (f *Finding) FixInSolrCloud(format string, args ...any) *Finding {
	f.Remedy = f.Remedy.OrInSolrCloud(format, args...)
	return f
}

// Run sets the command.
func (f *Finding) Run(command string) *Finding {
	f.Command = command
	return f
}

// Applies marks a remedy that puts the values at or below some fields into effect. If another finding warns against
// such a value, the remedy is replaced by the advice to fix that value first.
func (f *Finding) Applies(fields ...fieldpath.Path) *Finding {
	f.applies = fields
	return f
}

// Assuming marks a finding that depends on a guess. The finding then only warns, and names the guess.
func (f *Finding) Assuming(format string, args ...any) *Finding {
	f.onlyWarns, f.Notes = true, append(f.Notes, phrase.Of(format, args...))
	return f
}

// DependsOn names the values that cause the fault, if that is more than the one at Field. The ratchet drops the finding
// if the old object had the same one with the same values.
func (f *Finding) DependsOn(values ...string) *Finding {
	f.basis = new(strings.Join(values, "\x00"))
	return f
}

// identity is the same for two findings on one object that are about the same fault.
func (f *Finding) identity() string {
	return f.Rule.ID + " " + f.Field.String() + " " + ptr.Deref(f.basis, "")
}

// HiddenBy names paths whose own faults can keep this one from being reported, as can a fault in what holds Field. The
// ratchet drops the finding if an update fixes such a fault and leaves the value at Field alone.
func (f *Finding) HiddenBy(paths ...fieldpath.Path) *Finding {
	f.hiddenBy = paths
	return f
}

// CausedBy names the scalars that are enough to cause the fault. The ratchet drops the finding if an update leaves them
// all alone.
func (f *Finding) CausedBy(paths ...fieldpath.Path) *Finding {
	f.causes = paths
	return f
}

// BetweenItems marks a clash between list items. Their order decides which is blamed, so the ratchet ignores it.
func (f *Finding) BetweenItems() *Finding {
	f.betweenItems = true
	return f
}

// StopsJoining marks a fault that running members do not show, and new ones do. A scale-up reports it even if it is old.
func (f *Finding) StopsJoining() *Finding {
	f.stopsJoining = true
	return f
}

// StopsHelper marks a fault that keeps members from both joining and leaving. Any change of size reports it even if it is old.
func (f *Finding) StopsHelper() *Finding {
	f.stopsJoining, f.stopsLeaving = true, true
	return f
}

// WithPhrases returns the finding with each of its phrases changed.
func (f Finding) WithPhrases(change func(phrase.Phrase) phrase.Phrase) Finding {
	f.Problem, f.ShortProblem, f.Remedy = change(f.Problem), change(f.ShortProblem), change(f.Remedy)
	if f.howToOverrule != nil {
		f.howToOverrule = new(change(*f.howToOverrule))
	}
	f.Notes = slices.Clone(f.Notes)
	for i, note := range f.Notes {
		f.Notes[i] = change(note)
	}
	return f
}

// WithPaths returns the finding with its field, and every other path that it names, translated.
func (f Finding) WithPaths(translate func(fieldpath.Path) fieldpath.Path) Finding {
	f.Field = translate(f.Field)
	return f.WithPhrases(func(p phrase.Phrase) phrase.Phrase { return p.WithPaths(translate) })
}

// Redact hides what may not be shown of a path's keys, and of the scalars at or below it.
func (f *Finding) Redact(path fieldpath.Path, scalars ...fieldpath.Leaf) {
	hide := func(text string) string {
		text = plaintext.Line(text)
		for _, scalar := range scalars {
			text = redact.Message(text, path.Join(scalar.Path), scalar.Text)
		}
		return text
	}
	*f = f.WithPhrases(func(p phrase.Phrase) phrase.Phrase { return p.WithTexts(hide) })
}

// Message prints the finding as one line, without its field and its rule.
func (f Finding) Message() string {
	message := f.DowngradedBy.notice() + f.Problem.String()
	if !f.Remedy.IsZero() {
		message += ": " + f.Remedy.String()
	}
	if f.Command != "" {
		// The comment sign lets the command be copied together with what follows it.
		message += ": " + plaintext.Line(f.Command) + " #"
	}
	parts := []string{message}
	for _, note := range f.Notes {
		parts = append(parts, "("+note.String()+")")
	}
	if f.Procedure != "" {
		parts = append(parts, "("+f.Docs.Link(f.Procedure)+")")
	}
	return strings.Join(parts, " ")
}

// Findings is the verdict on one object.
type Findings []Finding

// Denied reports whether any finding refuses the object.
func (all Findings) Denied() bool {
	return slices.ContainsFunc(all, func(f Finding) bool { return f.Severity == Deny })
}

// Denials returns the findings that refuse the object.
func (all Findings) Denials() Findings {
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Severity != Deny })
}

// WithAllowNote returns the findings with one note on how to overrule the denials. The note is on the first denial that
// the allow annotation can downgrade, and lists the rules of all such denials.
func (all Findings) WithAllowNote() Findings {
	var ids []string
	first := 0
	for i, f := range all {
		if f.howToOverrule != nil && !f.howToOverrule.IsZero() && !slices.Contains(ids, f.Rule.ID) {
			if ids = append(ids, f.Rule.ID); len(ids) == 1 {
				first = i
			}
		}
	}
	if len(ids) == 0 {
		return all
	}
	noted := slices.Clone(all)
	noted[first].Notes = append(slices.Clone(all[first].Notes), phrase.Of("%s: %s", *all[first].howToOverrule, strings.Join(ids, ",")))
	return noted
}

// withholdHarmfulRemedies replaces each remedy that would apply a value against which another finding warns.
func (all Findings) withholdHarmfulRemedies() {
	for i := range all {
		f := &all[i]
		if f.applies == nil {
			continue
		}
		warning := slices.IndexFunc(all, func(other Finding) bool {
			isAboutValue := other.applies == nil && other.Rule.Audit == nil && !other.Rule.SafeToApply
			return isAboutValue && slices.ContainsFunc(f.applies, other.Field.HasPrefix)
		})
		if warning >= 0 {
			f.Fix("first fix the problem that %s reports", all[warning].Rule.ID).Run("")
		}
	}
}

// StopsOperator reports whether the object keeps the operator from listing any cluster.
func (all Findings) StopsOperator() bool {
	return slices.ContainsFunc(all, func(f Finding) bool { return f.StopsOperator })
}

// OnePerRule returns the first finding of each rule.
func (all Findings) OnePerRule() (firsts Findings) {
	for _, f := range all {
		if !slices.ContainsFunc(firsts, func(first Finding) bool { return first.Rule == f.Rule }) {
			firsts = append(firsts, f)
		}
	}
	return firsts
}
