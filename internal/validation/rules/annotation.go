package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Only this many typos get a suggestion, since each costs time and an annotation can be long.
const maxUnknownRules = 10

var allowField = fieldpath.Parse("metadata.annotations").Key(api.AllowAnnotation)

var unknownRule = &validation.Rule{
	ID: "unknown-rule", Severity: validation.Warn,
	Consequence: "The allow annotation names a rule that does not exist or is about files, so that entry does nothing.",
	Remedy:      "Use the ID in square brackets at the end of the message.",
	Example:     `metadata: {annotations: {` + api.AllowAnnotation + `: disk-shrank}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		unknown := 0
		for id := range api.AnnotationEntries(c.Metadata.Allow) {
			rule, err := found.Registry.Lookup(id)
			switch {
			case err != nil:
				found.Add(allowField, "%s", err.Error()).DependsOn(id)
				unknown++
			case rule.AboutFiles:
				found.Add(allowField, "%s is about files, so no annotation can allow it", rule.ID).
					Fix("remove it here").DependsOn(id)
				unknown++
			}
			if unknown == maxUnknownRules {
				return
			}
		}
	},
}

var namespaceField = fieldpath.Parse("metadata.namespace")

// The webhook never sees an edit of the Namespace, so it reports a faulty annotation on each write in it.
var namespaceAnnotation = &validation.Rule{
	ID: "namespace-annotation", Severity: validation.Warn,
	Consequence: "A setting in the namespace's annotations is misspelt, or lowers a rule that protects other tenants, " +
		"so it does nothing. The other settings hold.",
	Remedy: "Fix the annotation on the Namespace. " + api.RulesAnnotation +
		" takes entries of the form ID=deny, ID=warn or ID=off, and " +
		api.ModeAnnotation + " takes warn-only or enforce.",
	Example: example(`spec: {}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {`+api.RulesAnnotation+`: disk-shrank=warn}}}`),
	State: func(_ cluster.Update, found *validation.Collector) {
		for _, fault := range found.NamespaceFaults {
			found.Add(namespaceField, "%s", fault)
		}
	},
}
