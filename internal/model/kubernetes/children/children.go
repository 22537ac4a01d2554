// Package children runs Kubernetes' own validators on what the operator would create
// for a cluster, and traces each complaint back to the user's field.
package children

import (
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

// Problem is an error or a warning of Kubernetes, moved to the user's own field.
type Problem struct {
	// Child names what Kubernetes objects to, such as "the client Service".
	Child string
	Field fieldpath.Path
	Type  field.ErrorType
	// Value is the offending scalar, if Kubernetes names one.
	Value string
	// Remedy is set where ours is better than what Kubernetes says.
	Detail, Remedy phrase.Phrase
}

// Problems is what Kubernetes would say. A fault that shows in several children is in it once.
type Problems struct {
	Errors, Warnings []Problem
	// Untraced is a lower bound on the errors past the most that are traced.
	Untraced int
	// NoPods is set if an error keeps every member from being created.
	NoPods bool
}

// Validate returns the problems of a defaulted cluster's children, and changes neither.
func Validate(cluster *v1beta1.ZookeeperCluster, children *operator.Children) Problems {
	t := newTracer(cluster)
	set := storedCopy(children.StatefulSet)
	pod, volumes := operator.LastPod(set)
	aboutPod := validatePod(pod)
	t.add("the members' pods", aboutPod, newPodOrigin(cluster, volumes).of)
	if len(aboutPod.errors) == 0 {
		dropLabelsOf(pod, set)
	}
	t.add("the StatefulSet", validateStatefulSetShell(set), statefulSetOrigin)

	// The rest carry the labels that were just validated, and are validated without them.
	for _, template := range set.Spec.VolumeClaimTemplates {
		origin := claimOrigin(&cluster.Spec.Persistence.PersistentVolumeClaimSpec)
		t.add("the members' claims", validateClaim(*operator.ClaimOf(pod, template)), origin)
	}
	t.add("the ConfigMap", validateConfigMap(*children.ConfigMap), configMapOrigin)
	if children.ServiceAccount != nil {
		t.add("the ServiceAccount", validateServiceAccount(*children.ServiceAccount), serviceAccountOrigin)
	}
	t.NoPods = len(t.Errors) > 0

	for _, service := range [...]struct {
		child, section string
		*corev1.Service
	}{
		{"the headless Service", "headlessService", children.HeadlessService},
		{"the client Service", "clientService", children.ClientService},
		{"the admin server's Service", "adminServerService", children.AdminServerService},
	} {
		t.add(service.child, validateService(*service.Service), serviceOrigin{cluster, service.Service, service.section}.of)
	}
	t.add("the disruption budget", validateBudget(*children.Budget), budgetOrigin)
	return t.Problems
}
