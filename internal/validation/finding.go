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

	// These are for the ratchet.
	basis        *string
	hiddenBy     []fieldpath.Path
	betweenItems bool
	causes       []fieldpath.Path
	stopsJoining bool
	stopsLeaving bool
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

// Assuming marks a finding that rests on a guess. It then only warns, and names the guess.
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
