// Package surroundings has the rules about what lies around a ZookeeperCluster, one subject to a file. A rule stays
// silent unless it knows what it needs, and names nothing outside the cluster's namespace that the user did not write.
package surroundings

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Rules lists the rules, most serious first.
func Rules() []*validation.Rule {
	return []*validation.Rule{
		statefulSetUnlabelled, nameTaken, policyDenies,

		podSecurity, limitRange, quotaExceeded, policyRefusesChild,
		noVolume, noNode, referenceMissing, membersCutOff, wrongClusterDomain,
		statefulSetAhead, claimsInherited, claimsRetained, claimsDiffer, liveBudgetRisksQuorum,
		foreignPods, budgetTaken, secondBudget, accountOverwritten, accountShared, policyWarns, namespaceAnnotation,
		// This comes last, since it tells what the others could not read.
		checksIncomplete,
	}
}

var (
	nameField           = fieldpath.Parse("metadata.name")
	specField           = fieldpath.Parse("spec")
	replicasField       = specField.Child("replicas")
	portsField          = specField.Child("ports")
	containersField     = specField.Child("containers")
	initContainersField = specField.Child("initContainers")
	volumesField        = specField.Child("volumes")
	podField            = specField.Child("pod")
	resourcesField      = podField.Child("resources")
	persistenceField    = specField.Child("persistence")
	classField          = persistenceField.Child("spec", "storageClassName")
	sizeField           = persistenceField.Child("spec", "resources", "requests").Key("storage")
)

// A spec can have thousands of containers, and one cause tends to hit them all.
const mostPerRule = 5

func quote(text string) string { return redact.Quote(text) }

const stateHeading = "\n---\n# around it\n"

// example joins a cluster called zk with the objects around it.
func example(cluster string, around ...string) string {
	return cluster + stateHeading + strings.Join(around, "\n---\n")
}

// makesPods reports whether pods are to be judged: the edit creates some, and Kubernetes has no objection of its own.
func makesPods(u validation.Update) bool { return u.CreatesPods() && !u.Problems().NoPods }

// editsSpec is false for the operator's own writes, which only spell a spec differently.
func editsSpec(u validation.Update) bool {
	return u.Old == nil || !equality.Semantic.DeepEqual(&u.Old.Spec, &u.Spec)
}

// atStake says what it means that a new pod does not start.
func atStake(u validation.Update) string {
	switch {
	case u.Old == nil:
		return "no member would start"
	case u.ReplacesMembers():
		return "the restart would lose a member"
	default:
		return "no new member would start"
	}
}
