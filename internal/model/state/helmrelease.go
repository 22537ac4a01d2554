package state

import (
	"errors"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// HelmReleases is the resource of Flux's HelmReleases.
var HelmReleases = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}

// HelmRelease says how Flux answers a Helm operation that fails, as one does when we deny its write.
type HelmRelease struct {
	types.NamespacedName
	UninstallsAfterFailedUpgrade, UninstallsAfterFailedInstall bool
}

// DecodeHelmRelease reads the JSON of one. Its error quotes nothing, since a HelmRelease holds a chart's values.
func DecodeHelmRelease(object []byte) (*HelmRelease, error) {
	type operation struct {
		Remediation struct {
			Strategy             string `json:"strategy"`
			Retries              int    `json:"retries"`
			RemediateLastFailure bool   `json:"remediateLastFailure"`
		} `json:"remediation"`
	}
	var release struct {
		Metadata struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Install operation `json:"install"`
			Upgrade operation `json:"upgrade"`
		} `json:"spec"`
	}
	if json.Unmarshal(object, &release, lenient) != nil || release.Metadata.Name == "" {
		return nil, errors.New("the answer is no HelmRelease")
	}
	install := release.Spec.Install.Remediation
	return &HelmRelease{
		NamespacedName:               types.NamespacedName(release.Metadata),
		UninstallsAfterFailedUpgrade: release.Spec.Upgrade.Remediation.Strategy == "uninstall",
		UninstallsAfterFailedInstall: install.Retries != 0 || install.RemediateLastFailure,
	}, nil
}
