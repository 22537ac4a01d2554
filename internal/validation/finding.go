package validation

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Finding is one fault at one field of the user's manifest.
type Finding struct {
	Rule     *Rule
	Severity Severity
	Field    string
	Type     field.ErrorType
	// Message is one line: what is wrong, what would happen, and what to write.
	Message string
	// identity stands in for the message when the ratchet compares findings.
	identity      string
	stopsOperator bool
}

// Findings is the verdict on one object.
type Findings []Finding

// Denied reports whether any finding refuses the object.
func (all Findings) Denied() bool {
	return slices.ContainsFunc(all, func(f Finding) bool { return f.Severity == Deny })
}

// StopsOperator reports whether the object keeps the operator from listing any cluster.
func (all Findings) StopsOperator() bool {
	return slices.ContainsFunc(all, func(f Finding) bool { return f.stopsOperator })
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
		f.Message = pathOrQuoted.ReplaceAllStringFunc(f.Message, conversion.SwapPath)
	}
	return translated
}

func (all Findings) rules() (rules []*Rule) {
	for _, f := range all {
		if !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

func (all Findings) sorted() Findings {
	slices.SortStableFunc(all, func(a, b Finding) int {
		switch {
		case a.Severity != b.Severity:
			return cmp.Compare(a.Severity, b.Severity)
		case a.Rule != b.Rule:
			return slices.Index(registry, a.Rule) - slices.Index(registry, b.Rule)
		}
		return compareFields(a, b)
	})
	return all
}

// compareFields orders paths by text, and list indexes by number.
func compareFields(a, b Finding) int {
	x, y := a.Field, b.Field
	same := 0
	for same < len(x) && same < len(y) && x[same] == y[same] {
		same++
	}
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	return cmp.Or(digits(x[same:])-digits(y[same:]), strings.Compare(x, y), strings.Compare(a.Message, b.Message))
}

// report collects the findings of the rule that is running.
type report struct {
	rule     *Rule
	findings Findings
}

func (r *report) add(path, format string, args ...any) *Finding {
	r.findings = append(r.findings, Finding{
		Rule: r.rule, Field: path, Type: field.ErrorTypeInvalid, Message: plaintext.Line(fmt.Sprintf(format, args...)),
	})
	return &r.findings[len(r.findings)-1]
}

const longestQuote = 80

// quote makes a user's text safe and short enough for a message.
func quote(text string) string { return strconv.Quote(plaintext.Clip(text, longestQuote)) }

func item(list string, index int) string { return list + "[" + strconv.Itoa(index) + "]" }

func entry(mapping, key string) string { return mapping + "[" + key + "]" }
