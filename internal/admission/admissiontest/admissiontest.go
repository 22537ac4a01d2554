// Package admissiontest lets tests put manifests through a Reviewer.
package admissiontest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer applies rules under settings such as "disk-shrunk=warn" or "warn-only".
func Reviewer(t testing.TB, rules []*validation.Rule, settings ...string) *admission.Reviewer {
	t.Helper()
	registry := validation.NewRegistry(rules)
	severities := slices.DeleteFunc(slices.Clone(settings), func(setting string) bool { return setting == "warn-only" })
	policy, err := validation.ParsePolicy(registry, severities, len(severities) < len(settings))
	if err != nil {
		t.Fatal(err)
	}
	return &admission.Reviewer{Policy: policy, Image: defaulting.OperatorImage}
}

// WithState returns a copy of a reviewer that knows a state.
func WithState(reviewer *admission.Reviewer, source state.Source) *admission.Reviewer {
	copied := *reviewer
	copied.State = source
	return &copied
}

// Resource splits an object's JSON. Nil yields nil.
func Resource(t testing.TB, object []byte) *rawjson.Resource {
	t.Helper()

	parsed, err := rawjson.ParseResource(object)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// Review takes an object's JSON through both phases. old is nil on a create.
func Review(t testing.TB, reviewer *admission.Reviewer, object, old []byte) validation.Findings {
	t.Helper()
	return Verdict(t, reviewer, &admission.Write{Object: Resource(t, object), Old: Resource(t, old)}).Findings
}

// Verdict takes a request through both phases.
func Verdict(t testing.TB, reviewer *admission.Reviewer, request *admission.Write) admission.Verdict {
	t.Helper()
	verdict, err := reviewer.Review(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return verdict.Verdict
}

// Case is a YAML fragment, as an update of Before if that is not empty. Want is the Brief of its findings.
type Case struct {
	Before, Object, Want string
	// IsManifest reviews it as a file, as "webhook check" does.
	IsManifest bool
}

// Review returns the case's findings.
func (c Case) Review(t testing.TB, reviewer *admission.Reviewer) validation.Findings {
	t.Helper()
	var old []byte
	if c.Before != "" {
		old = fixtures.Cluster(c.Before)
	}
	request := &admission.Write{Object: Resource(t, fixtures.Cluster(c.Object)), Old: Resource(t, old)}
	request.IsManifest = c.IsManifest
	return Verdict(t, reviewer, request).Findings
}

// Cases holds cases by name.
type Cases map[string]Case

// Check fails each case whose findings are not exactly those that it wants.
func (all Cases) Check(t *testing.T, reviewer *admission.Reviewer) {
	t.Helper()
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			if got := Brief(c.Review(t, reviewer)); got != c.Want {
				t.Errorf("\ngot  %.500s\nwant %s", got, c.Want)
			}
		})
	}
}

// Brief gives the severity, rule and path of each finding, as in "deny disk-shrunk spec.a; warn …".
func Brief(findings validation.Findings) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintf("%s %s %s", f.Severity, f.Rule.ID, f.Field)
	}
	return strings.Join(lines, "; ")
}
