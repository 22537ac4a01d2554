package crd

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// Pravega's releases before v0.2.14 had this field.
const formerField = "spec.volumes.ephemeral.readOnly"

// ForkField returns a field that marks a CRD as a fork's, or "". Nothing in a CRD names its maker, but a fork
// has fields that no release of Pravega's had. Descriptions, metadata and our own version don't count.
func ForkField(crd, pravega *conversion.CRD) string {
	own, ownErr := conversion.OwnSchema(crd)
	known, knownErr := conversion.OwnSchema(pravega)
	if ownErr != nil || knownErr != nil {
		// Without a schema there is no such field.
		return ""
	}
	for _, section := range []string{"spec", "status"} {
		if field := addedField(section, own.Properties[section], known.Properties[section]); field != "" {
			return field
		}
	}
	return ""
}

func addedField(path string, own, known apiextensionsv1.JSONSchemaProps) string {
	if own.Items != nil && own.Items.Schema != nil && known.Items != nil && known.Items.Schema != nil {
		return addedField(path, *own.Items.Schema, *known.Items.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(own.Properties)) {
		below := path + "." + name
		counterpart, isKnown := known.Properties[name]
		if !isKnown && below != formerField {
			return below
		}
		if field := addedField(below, own.Properties[name], counterpart); field != "" {
			return field
		}
	}
	return ""
}
