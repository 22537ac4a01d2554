package differential

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	cases = flag.Int("cases", 200, "manifests for each Kubernetes release, half of them for each CRD")
	seed  = flag.Uint64("seed", 1, "seed of the manifests")
)

// Nothing collects the children, so a control plane is used only this long.
const casesPerPlane = 500

func TestVerdictsMatchTheRealSystem(t *testing.T) {
	settings := []struct {
		name, release string
		spec          specSchema
	}{
		{"native with the released CRD", "", releasedSpec()},
		{"native with today's fields", "", todaysSpec()},
		{"1.34 with the released CRD", "1.34", releasedSpec()},
		{"1.34 with today's fields", "1.34", todaysSpec()},
	}
	counts := newTally()
	for stream, setting := range settings {
		mutator := newMutator(t, rand.New(rand.NewPCG(*seed, uint64(stream))), setting.spec)
		for left := *cases / 2; left > 0; left -= casesPerPlane {
			t.Run(setting.name, func(t *testing.T) {
				system := startSystem(t, setting.release, setting.spec)
				goal := counts.judged + min(left, casesPerPlane)
				for counts.judged < goal {
					submit(t, system, mutator.next(), counts)
				}
			})
		}
	}
	t.Log(counts)
	if counts.admitted < counts.judged/5 || counts.confirmed["child-refused"] < counts.judged/5 {
		t.Error("the manifests are too one-sided to show anything")
	}
	for rule := range oracles {
		if counts.confirmed[rule] == 0 {
			t.Errorf("no denial by %s was compared: draw more manifests", rule)
		}
	}
}

func submit(t *testing.T, s *system, object *unstructured.Unstructured, counts *tally) {
	manifest := must(object.MarshalJSON())
	verdict := s.Create(t.Context(), object, strictly)
	if verdict != nil && !isDenial(verdict) {
		if !apierrors.IsInvalid(verdict) {
			t.Fatalf("%v\n%s", verdict, manifest)
		}
		counts.schemaInvalid++
		return
	}
	counts.compare(t, manifest, verdict, s.try(t, object, verdict != nil), s.isOlder())
	for _, cause := range causesOf(verdict) {
		// A cause at "spec" is one that could not be traced to the user's field.
		if cause.Field == "spec" || strings.Contains(cause.Field, "[-") {
			t.Errorf("a cause has no field of the user's: %+v\n%s", cause, manifest)
		}
	}
}
