package rules

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
)

// The helpers of the rules that have a State function. Such a rule stays silent unless it knows what it
// needs, and names nothing outside the cluster's namespace that the user did not write.

// A spec can have thousands of containers, and one cause tends to hit them all.
const mostPerRule = 5

const stateHeading = "\n---\n# around it\n"

// example joins a cluster called zk with the objects around it.
func example(manifest string, objects ...string) string {
	return manifest + stateHeading + strings.Join(objects, "\n---\n")
}

// makesPods reports whether pods should be checked: the edit creates some, and Kubernetes' validators accept them.
func makesPods(u cluster.Update) bool { return u.CreatesPods() && !u.Problems().NoPods }

// editsSpec is false for the operator's own writes, which only spell a spec differently.
func editsSpec(u cluster.Update) bool {
	return u.Old == nil || !equality.Semantic.DeepEqual(&u.Old.Spec, &u.Spec)
}

// atStake says what it means for the ensemble that a new pod does not start.
func atStake(u cluster.Update) string {
	switch {
	case u.Old == nil:
		return "no member would start"
	case u.ReplacesMembers():
		return "the restart would lose a member"
	default:
		return "no new member would start"
	}
}
