package operator

import (
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
)

const dataVolume = "data"

// IsEphemeral reports whether a storageType gives the members no claims. The operator ignores its case.
func IsEphemeral(storageType string) bool { return strings.EqualFold(storageType, "ephemeral") }

// DeletesClaims reports whether the operator deletes the claims of members that leave. It sets, and removes, its finalizer only then.
func DeletesClaims(spec *v1beta1.ZookeeperClusterSpec) bool {
	return spec.Persistence == nil || spec.Persistence.VolumeReclaimPolicy == v1beta1.VolumeReclaimPolicyDelete
}
