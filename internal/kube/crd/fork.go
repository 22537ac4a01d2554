package crd

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// Pravega's releases before v0.2.14 had this field.
const formerField = "spec.volumes.ephemeral.readOnly"

// AddedFields returns the fields of a CRD that no Pravega release has had, which show that the CRD is from a fork.
// Descriptions, metadata and v2alpha1 are ignored.
func AddedFields(crd, pravega *conversion.CRD) []string {
	own, ownErr := conversion.OwnSchema(crd)
	known, knownErr := conversion.OwnSchema(pravega)
	if ownErr != nil || knownErr != nil {
		// Without a schema there is no such field.
		return nil
	}
	return slices.Concat(
		addedFields("spec", own.Properties["spec"], known.Properties["spec"]),
		addedFields("status", own.Properties["status"], known.Properties["status"]))
}

func addedFields(path string, own, known apiextensionsv1.JSONSchemaProps) (added []string) {
	if own.Items != nil && own.Items.Schema != nil && known.Items != nil && known.Items.Schema != nil {
		return addedFields(path, *own.Items.Schema, *known.Items.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(own.Properties)) {
		below := path + "." + name
		if counterpart, isKnown := known.Properties[name]; isKnown {
			added = append(added, addedFields(below, own.Properties[name], counterpart)...)
		} else if below != formerField {
			added = append(added, below)
		}
	}
	return added
}
