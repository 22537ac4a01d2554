package rules

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var checksIncomplete = &validation.Rule{
	ID: "checks-incomplete", Severity: validation.Warn,
	Consequence: "A read failed, ran late or was too large, so the webhook could not apply a rule that might have denied the write, " +
		"or the namespace's own severities. Only the webhook applies this rule: commands print a note instead.",
	Remedy: `Run "webhook check --live" on the manifest, or "webhook audit" in its namespace. ` +
		"Set this rule to deny if such a write should be refused.",
	Example: example(`spec: {}`, `# The API server does not answer the webhook's reads.`),
	State: func(u cluster.Update, found *validation.Collector) {
		if !u.State.AtAdmission {
			return
		}
		missed := sets.New[string]()
		for _, kind := range found.MissedKinds {
			missed.Insert(kind.Resource.Resource)
		}
		if state.Namespaces.Failed(u.State) {
			missed.Insert(state.Namespaces.Resource.Resource)
		}
		if missed.Len() > 0 && editsSpec(u) {
			found.Add(specField, "the webhook could not read %s, and may have missed a reason to deny this", strings.Join(sets.List(missed), ", ")).
				Fix(`run "webhook check --live"`)
		}
	},
}
