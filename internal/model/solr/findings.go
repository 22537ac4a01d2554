package solr

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Translate returns findings about the cluster as findings about the SolrCloud.
func (d *Cluster) Translate(findings validation.Findings) validation.Findings {
	type key struct{ rule, field, message string }
	seen := sets.New[key]()
	translated := make(validation.Findings, 0, len(findings))
	for _, f := range findings {
		original := d.messageOf(f)
		f.Field = d.Field(f.Field)
		f.Message = d.withPaths(original, false)
		if f.Severity == validation.Warn && f.Room() < 0 {
			f.Message = d.withPaths(original, true)
		}
		// Several fields of the cluster can come from one of the SolrCloud.
		if k := (key{f.Rule.ID, f.Field.String(), f.Message}); !seen.Has(k) {
			seen.Insert(k)
			translated = append(translated, f)
		}
	}
	return translated
}

// Text returns a sentence about the cluster with the SolrCloud's paths and remedies.
func (d *Cluster) Text(message string) string { return d.withPaths(reword(message), false) }

// A quoted text of the user's, which must stay as it is, or a path.
var quotedOrPath = regexp.MustCompile(quotedText + `|(?:^|[ (])spec(?:\.\w+)+`)

// withPaths translates the paths in a message. Short ones start within the provided block, to leave a warning room for its remedy.
func (d *Cluster) withPaths(message string, short bool) string {
	if !strings.Contains(message, "spec.") {
		return message
	}
	return quotedOrPath.ReplaceAllStringFunc(message, func(text string) string {
		if text[0] == '"' {
			return text
		}
		start := strings.Index(text, "spec")
		path := d.Field(fieldpath.Parse(text[start:]))
		if rest, ok := path.Cut(Provided); ok && short && len(rest) > 0 {
			path = rest
		}
		return text[:start] + path.String()
	})
}
