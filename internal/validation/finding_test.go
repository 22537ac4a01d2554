package validation

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

func TestPathsFollowTheVersionButQuotesDoNot(t *testing.T) {
	findings := Findings{{Field: fieldpath.Parse("spec.containers[0].name"), Message: `see spec.persistence.spec, not "spec.labels"`}}
	got := findings.In(api.V2alpha1)[0]
	if got.Field.String() != "spec.extraContainers[0].name" || got.Message != `see spec.persistence.volumeClaimSpec, not "spec.labels"` {
		t.Errorf("got %+v", got)
	}
}
