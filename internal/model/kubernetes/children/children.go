// Package children runs Kubernetes' own validators on what the operator would create
// for a cluster, and traces each error and warning back to the user's field.
package children

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"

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
	// Remedy is set if Kubernetes' own message does not explain the fix.
	Detail, Remedy phrase.Phrase
}

// Problems is what Kubernetes would say. A fault that shows in several children is in it once.
type Problems struct {
	Errors, Warnings []Problem
	// Untraced counts the errors beyond the limit on tracing. There may be more.
	Untraced int
	// NoPods is set if an error keeps every member from being created.
	NoPods bool
}

// Validate returns the problems of a defaulted cluster's children, and changes neither.
func Validate(cluster *v1beta1.ZookeeperCluster, children *operator.Children) Problems {
	t := newTracer(cluster)
	sts := storedCopy(children.StatefulSet)
	pod, volumes := operator.LastPod(sts)
	aboutPod := validatePod(pod)
	t.add("the members' pods", aboutPod, newPodOrigin(cluster, volumes).of)
	if len(aboutPod.errors) == 0 {
		dropLabelsOf(pod, sts)
	}
	t.add("the StatefulSet", validateStatefulSetShell(sts), statefulSetOrigin)

	// The other children carry the labels that were just validated, so those are not validated again.
	for _, template := range sts.Spec.VolumeClaimTemplates {
		origin := pvcOrigin(&cluster.Spec.Persistence.PersistentVolumeClaimSpec)
		t.add("the members' PVCs", validatePVC(*operator.PVCOf(pod, template)), origin)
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
	t.add("the PodDisruptionBudget", validatePDB(*children.PDB), pdbOrigin)
	return t.Problems
}

// The releases whose rules can be applied. The newest is the one compiled in.
var (
	OldestKubernetes = version.MajorMinor(1, 34)
	NewestKubernetes = version.MajorMinor(1, 37)
)

var olderRelease atomic.Pointer[version.Version]

// OlderRelease returns the release that Emulate was asked for, if that is before OldestKubernetes, and else nil.
func OlderRelease() *version.Version { return olderRelease.Load() }

// Release returns the release that Emulate was given, but at most the newest that this build has.
func Release() *version.Version {
	return cmp.Or(olderRelease.Load(), utilfeature.DefaultMutableFeatureGate.EmulationVersion())
}

// Emulate makes the whole process validate with the rules of one Kubernetes release, or of the nearest supported release. It
// returns a note if it had to use another release.
func Emulate(release string) (note string, err error) {
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return "", fmt.Errorf("%.80q is not a Kubernetes version such as %s", release, OldestKubernetes)
	}
	wanted := version.MajorMinor(parsed.Major(), parsed.Minor())
	used := wanted
	olderRelease.Store(nil)
	switch {
	case wanted.LessThan(OldestKubernetes):
		used = OldestKubernetes
		olderRelease.Store(wanted)
	case wanted.GreaterThan(NewestKubernetes):
		used = NewestKubernetes
	}
	if used != wanted {
		note = fmt.Sprintf("validating with the rules of Kubernetes %s, the nearest to %s that this build has", used, wanted)
	}
	return note, utilfeature.DefaultMutableFeatureGate.SetEmulationVersion(used)
}
