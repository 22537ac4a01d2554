package operator

import (
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

// Variant says how the operator at hand differs from Pravega's v0.2.15. The zero value is that one.
type Variant struct {
	// IsFork is set if its default image is not Pravega's.
	IsFork bool
	// Images publishes a fork's default image. It is nil if that is not known.
	Images *images.Publisher
	// ClearsFailedUpgrade is set if it ends UpgradeFailed by itself, once every pod is ready and up to date.
	ClearsFailedUpgrade bool
	// UpdatesPDB is set if it keeps the PodDisruptionBudget in step with the spec.
	UpdatesPDB bool
}

// Nothing in a CRD names its maker. Adobe's has the fields of Kubernetes 1.34, and in its latest releases one of its own.
const kubernetes134Field, adobesOwnField = "spec.pod.env.valueFrom.fileKeyRef", "spec.logging"

// VariantWith tells the operator by the fields that its CRD adds to Pravega's.
func VariantWith(addedFields []string) Variant {
	isAnotherForksOwn := func(field string) bool {
		parent := field[:strings.LastIndexByte(field, '.')]
		return field != adobesOwnField && slices.Contains([]string{"spec", "spec.pod", "spec.config", "status"}, parent)
	}
	if !slices.Contains(addedFields, kubernetes134Field) || slices.ContainsFunc(addedFields, isAnotherForksOwn) {
		return Variant{IsFork: len(addedFields) > 0}
	}
	return Variant{
		IsFork: true, Images: images.Adobe, ClearsFailedUpgrade: true,
		UpdatesPDB: slices.Contains(addedFields, adobesOwnField),
	}
}

// HoldsAfterFailedUpgrade reports whether the operator leaves a StatefulSet alone, which is nil if it is not known.
func (v Variant) HoldsAfterFailedUpgrade(status *v1beta1.ZookeeperClusterStatus, sts *appsv1.StatefulSet) bool {
	hasConverged := sts != nil && sts.Status.Replicas > 0 && sts.Status.ReadyReplicas == sts.Status.Replicas &&
		sts.Status.CurrentRevision == sts.Status.UpdateRevision
	return status.IsClusterInUpgradeFailedState() && (!v.ClearsFailedUpgrade || !hasConverged)
}
