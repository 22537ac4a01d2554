package validation

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

// denialRisksUninstall reports whether Flux may answer a rule's denial by uninstalling the Helm release, and so deleting the cluster.
// Where the HelmRelease cannot be seen, that counts only if the data would go too and admitting the edit does no harm.
func (u Update) denialRisksUninstall(rule *Rule) bool {
	if u.Old == nil || u.HelmRelease().Name == "" {
		return false
	}
	if u.State == nil || u.State.HelmRelease == nil {
		return rule.HarmsNoMember && (u.Old.IsEphemeral() || operator.DeletesClaims(&u.Old.Spec))
	}
	// An install takes over a cluster that it finds, by an update that adds Flux's labels.
	isInstall := u.Old.Metadata.HelmRelease != u.HelmRelease()
	return u.State.HelmRelease.UninstallsAfterFailedUpgrade || isInstall && u.State.HelmRelease.UninstallsAfterFailedInstall
}

// HelmRelease names the Flux object that makes an update, or is zero. A manifest lacks the labels that tell, so the old object's count too.
func (u Update) HelmRelease() types.NamespacedName {
	return cmp.Or(u.Metadata.HelmRelease, u.Old.Metadata.HelmRelease)
}
