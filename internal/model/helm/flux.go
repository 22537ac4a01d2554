package helm

import (
	"errors"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/json"
)

// FluxResource is the resource of Flux's HelmReleases.
var FluxResource = helmv2.GroupVersion.WithResource("helmreleases")

// FluxUninstalls reports whether Flux would uninstall the release if the update is denied. It takes the JSON of the update's
// HelmRelease. The error quotes no input, since the chart's values may hold a password.
func (u *Update) FluxUninstalls(helmRelease []byte) (bool, error) {
	var hr helmv2.HelmRelease
	if json.Unmarshal(helmRelease, &hr) != nil || hr.Kind != helmv2.HelmReleaseKind {
		return false, errors.New("the answer is not a HelmRelease")
	}
	// Flux's feature gate DefaultToRetryOnFailure cannot be seen from here, and is off unless someone turns it on.
	const retriesByDefault = false
	upgrade, install := hr.GetUpgrade(), hr.GetInstall()
	// If Flux has made an attempt and has recorded no release, it installs one, unless it finds one to upgrade.
	mayInstall := len(hr.Status.History) == 0 && hr.Status.LastAttemptedGeneration > 0
	return u.isManagedBy(&hr) && (uninstalls(upgrade.GetRemediation(), upgrade.GetRetry(retriesByDefault)) ||
		mayInstall && uninstalls(install.GetRemediation(), install.GetRetry(retriesByDefault))), nil
}

// uninstalls follows helm-controller, which remediates a failure only if it would then try again, or is told to
// remediate the last failure too. The strategy RetryOnFailure never remediates.
func uninstalls(remediation helmv2.Remediation, retry helmv2.Retry) bool {
	return retry == nil && remediation.GetStrategy() == helmv2.UninstallRemediationStrategy &&
		(remediation.GetRetries() != 0 || remediation.MustRemediateLastFailure())
}

// isManagedBy does not trust the object's labels, which can name any namespace's HelmRelease. A chart can put an object
// outside its release's namespace, and the HelmRelease's status must then confirm that.
func (u *Update) isManagedBy(hr *helmv2.HelmRelease) bool {
	if hr.GetReleaseNamespace() == u.object.Namespace {
		return true
	}
	if inventory := hr.Status.Inventory; inventory != nil {
		return slices.ContainsFunc(inventory.Entries, func(entry helmv2.ResourceRef) bool {
			return strings.HasPrefix(entry.ID, u.object.Namespace+"_"+u.object.Name+"_")
		})
	}
	// Older releases of Flux keep no inventory.
	return slices.ContainsFunc(hr.Status.History, func(release *helmv2.Snapshot) bool {
		return release != nil && release.Namespace == u.release.Namespace && release.Name == u.release.Name
	})
}
