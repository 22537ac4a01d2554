package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Suggestions cost time, and an annotation can be long.
const mostUnknownRules = 10

var allowField = fieldpath.Parse("metadata.annotations").Key(api.AllowAnnotation)

var unknownRule = &validation.Rule{
	ID: "unknown-rule", Severity: validation.Warn,
	Consequence: "The allow annotation names a rule that does not exist or is about files, so that entry does nothing.",
	Remedy:      "Use the ID in square brackets at the end of the message.",
	Example:     `metadata: {annotations: {` + api.AllowAnnotation + `: disk-shrank}}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		unknown := 0
		for id := range c.AllowedIDs() {
			rule, err := found.Registry.Lookup(id)
			switch {
			case err != nil:
				found.Add(allowField, "%v", err).RestsOn(id)
				unknown++
			case rule.AboutFiles:
				found.Add(allowField, "%s is about files, so no annotation can allow it: remove it here", rule.ID).RestsOn(id)
				unknown++
			}
			if unknown == mostUnknownRules {
				return
			}
		}
	},
}
