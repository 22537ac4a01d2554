package solr

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var pvcField = fieldpath.Parse("spec.persistence.spec")

// Translate returns findings about the cluster as findings about the SolrCloud.
func (d *Cluster) Translate(findings validation.Findings) (translated validation.Findings) {
	type key struct{ rule, field, message string }
	seen := sets.New[key]()
	for _, f := range findings {
		switch {
		case f.Rule.ID == "claim-change-ignored" && f.Field.Equal(pvcField) && d.withholdsPVCEdit:
			f.Problem = phrase.Of("Solr does not pass this edit on, so no PVC follows it, not even a new one")
			f.Fix("undo it, or create a new SolrCloud").Run("")
		case f.LiftedBy == validation.LiftedByAnnotation && f.Rule.Change == nil && !strings.Contains(d.ownAllow, f.Rule.ID):
			// A change rule only warns on a cluster that has an owner. Any other rule would deny Solr's own write.
			f.Problem = phrase.Of("not on the %s, to which Solr copies no annotation: %s", api.Kind, f.Problem)
		}
		f = f.WithPhrases(phrase.Phrase.ForSolrCloud).WithPaths(d.Field)
		// Several fields of the cluster can come from one field of the SolrCloud.
		if k := (key{f.Rule.ID, f.Field.String(), f.Message()}); !seen.Has(k) {
			seen.Insert(k)
			translated = append(translated, f)
		}
	}
	return translated
}

// WithinProvided shortens a path below the provided block to start there. It leaves any other path alone.
func WithinProvided(path fieldpath.Path) fieldpath.Path {
	if rest, ok := path.Cut(Provided); ok && len(rest) > 0 {
		return rest
	}
	return path
}
