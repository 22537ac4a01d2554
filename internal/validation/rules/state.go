package rules

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Helpers for the rules that have a State function. Such a rule reports nothing unless it knows all that it needs. It
// never names an object outside the cluster's namespace, unless the user wrote that name.

// A spec can have thousands of containers, and one cause tends to hit them all.
const maxPerRule = 5

const stateHeading = "\n---\n# around it\n"

// example joins the YAML of a cluster called zk with that of the other objects in its state.
func example(manifest string, objects ...string) string {
	return manifest + stateHeading + strings.Join(objects, "\n---\n")
}

// makesPods reports whether pods should be checked: the edit creates some, and Kubernetes' validators accept them.
func makesPods(u cluster.Update) bool { return u.CreatesPods() && !u.Problems().NoPods }

// editsSpec is false for the operator's own writes, which only spell a spec differently.
func editsSpec(u cluster.Update) bool {
	return u.Old == nil || !equality.Semantic.DeepEqual(&u.Old.Spec, &u.Spec)
}

// outcomeIfPodFails says what happens to the ensemble if a new pod does not start.
func outcomeIfPodFails(u cluster.Update) string {
	switch {
	case u.Old == nil:
		return "no member would start"
	case u.ReplacesMembers():
		return "the restart would lose a member"
	default:
		return "no new member would start"
	}
}

var checksIncomplete = &validation.Rule{
	ID: "checks-incomplete", Severity: validation.Warn,
	Consequence: "A read failed, ran late or was too large, so the webhook could not apply a rule that might have " +
		"denied the write, or the namespace's own severities. Only the webhook applies this rule: commands print a note " +
		"instead.",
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
			found.Add(specField, "the webhook could not read %s, and may have missed a reason to deny this",
				strings.Join(sets.List(missed), ", ")).
				Fix(`run "webhook check --live"`)
		}
	},
}
