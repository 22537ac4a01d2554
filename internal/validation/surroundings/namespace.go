package surroundings

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var namespaceField = fieldpath.Parse("metadata.namespace")

// No webhook sees the edit of a Namespace, so this speaks on each write that the annotation was meant for.
var namespaceAnnotation = &validation.Rule{
	ID: "namespace-annotation", Severity: validation.Warn,
	Consequence: "A setting in the namespace's annotations is misspelt, or lowers a rule that protects other tenants, so it does nothing. " +
		"The other settings hold.",
	Remedy: "Mend the annotation on the Namespace. " + api.RulesAnnotation + " takes entries of the form ID=deny, ID=warn or ID=off, and " +
		api.ModeAnnotation + " takes warn-only or enforce.",
	Example: example(`spec: {}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {`+api.RulesAnnotation+`: disk-shrank=warn}}}`),
	Around: func(u validation.Update, found *validation.Collector) {
		for _, fault := range u.NamespaceFaults() {
			found.Add(namespaceField, "%s", fault)
		}
	},
}
