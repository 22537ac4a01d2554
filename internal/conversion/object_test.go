package conversion

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func TestEveryRenameAndNothingElse(t *testing.T) {
	const (
		before = `{"containers":[{"labels":1}],"labels":{"containers":"x"},"domainName":null,"kubernetesClusterDomain":1e400,` +
			`"ephemeral":{"emptydirvolumesource":{}},"persistence":{"spec":{"spec":"1.5Gi"}},"probes":{"readinessProbe":1,"livenessProbe":2},` +
			`"config":{"autoPurgePurgeInterval":0},"pod":{"labels":{}},"fork":true}`
		after = `{"extraContainers":[{"labels":1}],"commonLabels":{"containers":"x"},"externalDNSDomain":null,"clusterDomain":1e400,` +
			`"ephemeral":{"emptyDir":{}},"persistence":{"volumeClaimSpec":{"spec":"1.5Gi"}},"probes":{"readiness":1,"liveness":2},` +
			`"config":{"autoPurgeIntervalHours":0},"pod":{"labels":{}},"fork":true}`
	)
	got, err := Convert(fixtures.WithSpec([]byte(before)), api.V2alpha1)
	if want := strings.Replace(string(fixtures.WithSpec([]byte(after))), "v1beta1", "v2alpha1", 1); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func roundTrip(object []byte) (back []byte, err error) {
	if back, err = Convert(object, api.V2alpha1); err != nil {
		return nil, err
	}
	return Convert(back, api.V1beta1)
}

func TestConvertingTwiceGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := fixtures.WithSpec(fixtures.AnySpec().Draw(t, "spec"))
		if back, err := roundTrip(object); err != nil || !bytes.Equal(back, object) {
			t.Fatalf("got %s, %v", back, err)
		}
	})
}

func FuzzConvert(f *testing.F) {
	f.Add([]byte(`{"labels":1,"commonLabels":2,"labels":3,"persistence":{"sp\u0065c":null}}`))
	f.Add([]byte(` [ {"probes" : 1e999} ] `))
	f.Fuzz(func(t *testing.T, spec []byte) {
		lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
		object := jsontext.Value(fixtures.WithSpec(spec))
		back, err := roundTrip(object)
		if !jsontext.Value(spec).IsValid(lenient...) || !object.IsValid(lenient...) {
			return
		}
		// A renamed key comes back without needless escapes.
		got := jsontext.Value(back)
		if err != nil || got.Format(lenient...) != nil || object.Format(lenient...) != nil || !bytes.Equal(got, object) {
			t.Errorf("got %s, %v", back, err)
		}
	})
}

func TestOtherObjectsAreRefused(t *testing.T) {
	for object, want := range map[string]string{
		`{"apiVersion":"v1","kind":"Pod"}`:                                   `kind "Pod"`,
		`{"apiVersion":"zookeeper.pravega.io/v9","kind":"ZookeeperCluster"}`: "unknown apiVersion",
		`[]`: "must be an object",
	} {
		if _, err := Convert([]byte(object), api.V1beta1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", object, err, want)
		}
	}
}

func swapText(path string) string { return SwapPath(fieldpath.Parse(path)).String() }

func TestSwapPath(t *testing.T) {
	for path, want := range map[string]string{
		"spec.containers[0].name": "spec.extraContainers[0].name", "spec.labels[labels]": "spec.commonLabels[labels]",
		"spec.persistence.spec.selector": "spec.persistence.volumeClaimSpec.selector",
		"spec.pod.labels":                "spec.pod.labels", "metadata.labels": "metadata.labels", "": "",
	} {
		if got := swapText(path); got != want || swapText(got) != path {
			t.Errorf("%q became %q, want %q", path, got, want)
		}
	}
}

// Paths are compared, not their texts: printing one drops a leading dot.
func FuzzSwapPath(f *testing.F) {
	for _, seed := range []string{"spec.probes.liveness[x].y", "spec.containers[0].name", ".spec.labels", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := fieldpath.Parse(text)
		if back := SwapPath(SwapPath(path)); !back.Equal(path) {
			t.Errorf("%q came back as %q", path, back)
		}
	})
}
