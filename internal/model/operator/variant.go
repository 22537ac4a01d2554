package operator

import (
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

// Variant says how the installed operator differs from Pravega's v0.2.15. The zero value is v0.2.15.
type Variant struct {
	// IsFork is set if the operator's default image is not Pravega's.
	IsFork bool
	// Images is the publisher of a fork's default image, or nil if unknown.
	Images *images.Publisher
	// Tag is the tag of the default image, or empty if unknown.
	Tag string
	// ClearsFailedUpgrade is set if the operator ends UpgradeFailed by itself, once every pod is ready and up to date.
	ClearsFailedUpgrade bool
	// UpdatesPDB is set if the operator keeps the PodDisruptionBudget in step with the spec.
	UpdatesPDB bool
	// HasLogging is set if the operator has the field spec.logging, an edit of which restarts every member.
	HasLogging bool
}

// Nothing in a CRD names its maker, so Adobe's releases are identified by these fields.
const (
	// Every release has the fields of Kubernetes 1.34.
	kubernetes134Field = "spec.pod.env.valueFrom.fileKeyRef"
	// Releases after September 2025 have a schema for embedded metadata.
	embeddedMetadataField = "spec.volumes.ephemeral.volumeClaimTemplate.metadata.labels"
	// The latest releases have a field of their own.
	adobesOwnField = "spec.logging"
)

// VariantWith identifies the operator by the fields that its CRD adds to Pravega's.
func VariantWith(addedFields []string) Variant {
	isAnotherForksOwn := func(field string) bool {
		parent := field[:strings.LastIndexByte(field, '.')]
		return field != adobesOwnField && slices.Contains([]string{"spec", "spec.pod", "spec.config", "status"}, parent)
	}
	if !slices.Contains(addedFields, kubernetes134Field) || slices.ContainsFunc(addedFields, isAnotherForksOwn) {
		return Variant{IsFork: len(addedFields) > 0}
	}
	isLatest := slices.Contains(addedFields, adobesOwnField)
	if !isLatest && !slices.Contains(addedFields, embeddedMetadataField) {
		return Variant{IsFork: true, Images: images.Pravega, Tag: "0.2.15"}
	}
	return Variant{IsFork: true, Images: images.Adobe, ClearsFailedUpgrade: true, UpdatesPDB: isLatest, HasLogging: isLatest}
}

// HoldsAfterFailedUpgrade reports whether the operator leaves the StatefulSet alone. sts is nil if unknown.
func (v Variant) HoldsAfterFailedUpgrade(status *v1beta1.ZookeeperClusterStatus, sts *appsv1.StatefulSet) bool {
	hasConverged := sts != nil && sts.Status.Replicas > 0 && sts.Status.ReadyReplicas == sts.Status.Replicas &&
		sts.Status.CurrentRevision == sts.Status.UpdateRevision
	return status.IsClusterInUpgradeFailedState() && (!v.ClearsFailedUpgrade || !hasConverged)
}
