package crd

import (
	"slices"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

func TestHazards(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*conversion.CRD)
		want   []string
	}{
		"as we leave it": {func(*conversion.CRD) {}, nil},
		"part-way through a migration": {
			func(crd *conversion.CRD) { crd.Status.StoredVersions = []string{"v1beta1", "v2alpha1"} },
			[]string{"stale-stored-version", "preferred-needs-webhook"},
		},
		"a second version that ranks higher": {
			func(crd *conversion.CRD) { crd.Spec.Versions[1].Name = "v1" },
			[]string{"preferred-needs-webhook"},
		},
		"no conversion": {
			func(crd *conversion.CRD) { crd.Spec.Conversion = nil },
			[]string{"none-with-differing-schemas"},
		},
		"no conversion of a version that nobody uses": {
			func(crd *conversion.CRD) { crd.Spec.Conversion, crd.Spec.Versions[1].Served = nil, false },
			nil,
		},
	} {
		crd := managedByFirst(t)
		test.change(crd)
		var got []string
		for _, hazard := range VersionsOf(crd).Hazards {
			got = append(got, hazard.ID)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
