package check

import (
	"context"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// oneCluster is a state with one stored cluster. It counts its reads.
type oneCluster struct {
	*state.Store
	stored *rawjson.Resource
	reads  int
}

func (s *oneCluster) Read(ctx context.Context, query state.Query) *state.Snapshot {
	s.reads++
	return s.Store.Read(ctx, query)
}

func (s *oneCluster) Stored(context.Context, string, string) (*rawjson.Resource, error) {
	return s.stored, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFindingsAndEffectsComeFromOneReadOfTheState(t *testing.T) {
	cluster := func(replicas string) []byte {
		return fixtures.Cluster("metadata: {name: zk, namespace: default}\nspec: {replicas: " + replicas + "}")
	}
	source := &oneCluster{Store: state.NewStore(), stored: admissiontest.Resource(t, cluster("3"))}
	crd := must(schema.New(must(schema.BuiltinCRD())))
	planner := NewPlanner(must(NewChecker(*admissiontest.Reviewer(t, rules.All()), crd, source, validation.Deny)))

	var results []Result
	for document, err := range manifest.New("zk.yaml", string(cluster("4"))).Documents() {
		results = append(results, planner.results(t.Context(), document, err, planner.Plan)...)
	}
	if len(results) != 1 || results[0].Plan == nil {
		t.Fatalf("got %+v", results)
	}
	if findings := results[0].Findings; len(findings) != 1 || findings[0].Rule != "even-ensemble" {
		t.Errorf("the findings are %+v", findings)
	}
	if effects := results[0].Plan.Effects; len(effects) != 1 || effects[0].Type != operator.AddMembers {
		t.Errorf("the effects are %+v", effects)
	}
	if source.reads != 1 {
		t.Errorf("the state was read %d times", source.reads)
	}
}
