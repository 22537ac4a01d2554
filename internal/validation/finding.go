package validation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Finding is one fault at one field of the user's manifest.
type Finding struct {
	Rule     *Rule
	Severity Severity
	Field    fieldpath.Path
	Type     field.ErrorType
	// Message is one line: what is wrong, what would happen, and what to write.
	Message string
	// LiftedBy is set on a warning that would have been a denial. Message then starts with its Notice.
	LiftedBy Lifter
	// StopsOperator is set if the value keeps the operator from listing any cluster.
	StopsOperator bool
	// MayBeRepair turns a denial of a change into a warning, since the edit may be the way out of it.
	MayBeRepair bool

	// These are for the ratchet.
	basis        *string
	hiddenBy     []fieldpath.Path
	betweenItems bool
	causes       []fieldpath.Path
}

// RestsOn names the values that make the fault, where that is not just the one at Field.
// On an update the finding is old if the old object had one with the same values.
func (f *Finding) RestsOn(values ...string) *Finding {
	f.basis = new(strings.Join(values, "\x00"))
	return f
}

// HiddenBy says that a fault at or below one of these paths, or in what holds Field, can hide
// the finding. It is old if an update mends such a fault and leaves the value at Field alone.
func (f *Finding) HiddenBy(paths ...fieldpath.Path) *Finding {
	f.hiddenBy = paths
	return f
}

// CausedBy names the scalars that make the fault whatever else the spec has. It is old if an update leaves them all alone.
func (f *Finding) CausedBy(paths ...fieldpath.Path) *Finding {
	f.causes = paths
	return f
}

// BetweenItems marks a clash of list items, whose order decides which of them gets the blame.
func (f *Finding) BetweenItems() *Finding {
	f.betweenItems = true
	return f
}

// Findings is the verdict on one object.
type Findings []Finding

// Denied reports whether any finding refuses the object.
func (all Findings) Denied() bool {
	return slices.ContainsFunc(all, func(f Finding) bool { return f.Severity == Deny })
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

// A path within a message, or a quoted text of the user's that must stay as it is.
var pathOrQuoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\bspec(?:\.\w+)+`)

// In returns the findings with their paths as the given version spells them.
func (all Findings) In(version api.Version) Findings {
	if version == api.V1beta1 {
		return all
	}
	translated := slices.Clone(all)
	for i := range translated {
		f := &translated[i]
		f.Field = conversion.SwapPath(f.Field)
		if strings.Contains(f.Message, "spec.") {
			f.Message = pathOrQuoted.ReplaceAllStringFunc(f.Message, swapUnlessQuoted)
		}
	}
	return translated
}

func swapUnlessQuoted(text string) string {
	if text[0] == '"' {
		return text
	}
	return conversion.SwapPath(fieldpath.Parse(text)).String()
}

// Collector takes the findings of the rule that is running.
type Collector struct {
	// Registry is for the rule that checks the names of rules.
	Registry *Registry
	rule     *Rule
	findings Findings
}

// Add reports a fault. The result is valid until the next call.
func (c *Collector) Add(path fieldpath.Path, format string, args ...any) *Finding {
	message := plaintext.Line(fmt.Sprintf(format, args...))
	c.findings = append(c.findings, Finding{Rule: c.rule, Field: path, Type: field.ErrorTypeInvalid, Message: message})
	return &c.findings[len(c.findings)-1]
}
