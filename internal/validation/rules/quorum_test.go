package rules

import (
	"fmt"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestEnsembleSizes(t *testing.T) {
	const even, large = "warn even-ensemble spec.replicas", "warn large-ensemble spec.replicas"
	all := cases{}
	for members, want := range map[int]string{1: "", 2: even, 3: "", 6: even, 7: "", 8: large} {
		all[fmt.Sprint(members)] = admissiontest.Case{Object: fmt.Sprintf("spec: {replicas: %d}", members), Want: want}
	}
	all.Check(t, reviewer(t))
}
