// Package helm describes an update that Helm sends, by itself or inside Flux, and what follows if that update is refused.
package helm

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Update is a write of a ZookeeperCluster or a SolrCloud that is part of a Helm operation.
type Update struct {
	// Adopts is set if the object is new to the release. Helm deletes such objects when it undoes a failed operation.
	Adopts bool
	// HelmRelease names the Flux object that runs the operation. It is zero unless Flux sends the update.
	HelmRelease types.NamespacedName

	object, release types.NamespacedName
}

// UpdateBy returns the update that a field manager sends. It returns nil for any other request, and if the manager is not Helm.
func UpdateBy(manager string, object, old *rawjson.Resource) *Update {
	if object == nil || old == nil || !isHelm(manager, object) {
		return nil
	}
	u := &Update{object: types.NamespacedName{Namespace: object.Namespace(), Name: object.Name()}, release: releaseOf(object)}
	u.Adopts = u.release != releaseOf(old) || isMarkedForAdoption(old, manager)
	if manager == tools.FluxHelmManager {
		u.HelmRelease = helmReleaseOf(object)
	}
	return u
}

// These tools do not run Helm, though their users may copy its annotations into a manifest. Helm always names its manager.
var otherTools = regexp.MustCompile(`^(kubectl|kustomize-controller|argocd|$)`)

// A program that embeds Helm gives the field manager its own name, such as terraform-provider-helm.
func isNamedHelm(manager string) bool { return strings.Contains(strings.ToLower(manager), "helm") }

// isHelm recognises any other program that embeds Helm, such as Rancher's Fleet, by the annotation that it sets.
func isHelm(manager string, object *rawjson.Resource) bool {
	if isNamedHelm(manager) {
		return true
	}
	return !otherTools.MatchString(manager) && releaseOf(object).Name != "" &&
		slices.ContainsFunc(decoding.Managers(object), func(m decoding.Manager) bool {
			return m.Name == manager && m.Owns("metadata", "annotations", tools.HelmReleaseName)
		})
}

// isMarkedForAdoption reports whether someone else has set a release's annotations, and Helm has not written since.
// Helm 3 never comes to own a value that is there already, so only the order of the writes shows when it has adopted.
func isMarkedForAdoption(stored *rawjson.Resource, manager string) bool {
	managers := decoding.Managers(stored)
	for i := range managers {
		// Each lookup would otherwise scan the manager's fields of the whole spec.
		managers[i].Fields = rawjson.Lookup(managers[i].Fields, "f:metadata", "f:annotations")
	}
	for _, key := range []string{tools.HelmReleaseName, tools.HelmReleaseNamespace} {
		for _, owner := range managers {
			hasTakenOver := func(m decoding.Manager) bool {
				return (m.Name == manager || isNamedHelm(m.Name)) && (m.Owns(key) || m.Time.After(owner.Time))
			}
			if owner.Owns(key) && !slices.ContainsFunc(managers, hasTakenOver) {
				return true
			}
		}
	}
	return false
}

func releaseOf(object *rawjson.Resource) types.NamespacedName {
	return nameIn(object, "annotations", tools.HelmReleaseNamespace, tools.HelmReleaseName)
}

// helmReleaseOf returns zero for a name that no request could ask for.
func helmReleaseOf(object *rawjson.Resource) types.NamespacedName {
	name := nameIn(object, "labels", tools.FluxReleaseNamespace, tools.FluxReleaseName)
	if len(validation.IsDNS1123Subdomain(name.Name))+len(validation.IsDNS1123Label(name.Namespace)) > 0 {
		return types.NamespacedName{}
	}
	return name
}

func nameIn(object *rawjson.Resource, section, namespaceKey, nameKey string) types.NamespacedName {
	return types.NamespacedName{
		Namespace: rawjson.String(object.Metadata.Get(section, namespaceKey)),
		Name:      rawjson.String(object.Metadata.Get(section, nameKey)),
	}
}
