package decoding

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"
	kubejson "sigs.k8s.io/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

type fataler interface{ Fatalf(string, ...any) }

func decode(t fataler, object []byte) *Object {
	raw, err := rawjson.ParseResource(object)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return Decode(raw)
}

// checkAgainstKubernetes uses the operator's own decoder as the oracle.
func checkAgainstKubernetes(t fataler, spec jsontext.Value) {
	// A short spec is screened only if it fails to decode.
	for _, padding := range []int{0, alwaysCheap} {
		object := fixtures.WithSpec(slices.Concat(spec[:1], bytes.Repeat([]byte{' '}, padding), spec[1:]))
		ours := decode(t, object)
		if slices.ContainsFunc(ours.Gaps, func(gap Gap) bool { return gap.Cause != Undecodable }) {
			// The oracle would hang, or read what we leave out.
			return
		}
		var theirs v1beta1.ZookeeperCluster
		err := kubejson.UnmarshalCaseSensitivePreserveInts(object, &theirs)
		if (err != nil) != (len(ours.Gaps) > 0) || err == nil && !equality.Semantic.DeepEqual(theirs.Spec, ours.Spec) {
			t.Fatalf("Kubernetes says %v, and we say %+v", err, ours.Gaps)
		}
		if len(ours.Gaps) > 0 && len(ours.Gaps[0].Field) == 1 && spec.Kind() == '{' {
			t.Fatalf("the screen missed what does not decode: %v", err)
		}
	}
}

func TestDecodingAgreesWithKubernetes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAgainstKubernetes(t, fixtures.AnySpec().Draw(t, "spec")) })
}

func FuzzDecode(f *testing.F) {
	for _, c := range fixtures.ValidationCases(f) {
		f.Add([]byte(rawjson.Lookup(c.Object, "spec")))
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		// The API server sends no duplicate names, and no review is nested deeper than JSON may be.
		if bytes.HasPrefix(spec, []byte("{")) && jsontext.Value(fixtures.WithSpec(spec)).IsValid() {
			checkAgainstKubernetes(t, spec)
		}
	})
}

func TestWhatIsLeftOut(t *testing.T) {
	object := decode(t, fixtures.Cluster(`spec: {replicas: 5, pod: {
  resources: {limits: {cpu: "1e1.5", memory: 1Gi, x: "1e-999999999"}},
  env: [`+fixtures.Repeated(maxItems+5, "{name: A%d}")+`]},
  containers: [`+fixtures.Repeated(maxItems, "{}")+`, {ports: [{containerPort: 2147483648}]}]}`))
	var got []string
	for _, gap := range object.Gaps {
		got = append(got, fmt.Sprint(gap.Field, " ", gap.Cause))
	}
	want := []string{
		fmt.Sprint("spec.containers ", TooLarge), fmt.Sprint("spec.containers[2000].ports[0].containerPort ", Undecodable),
		fmt.Sprint("spec.pod.env ", TooLarge),
		fmt.Sprint("spec.pod.resources.limits[cpu] ", Undecodable), fmt.Sprint("spec.pod.resources.limits[x] ", EndlessQuantity),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if spec := object.Spec; spec.Replicas != 5 || spec.Containers != nil || len(spec.Pod.Env) != maxItems || len(spec.Pod.Resources.Limits) != 1 {
		t.Errorf("the rest was not kept: %.500v", spec)
	}
}

func TestMetadata(t *testing.T) {
	got := decode(t, fixtures.Cluster(`metadata: {name: null, generateName: zk-, resourceVersion: "1", finalizers: [a, `+OperatorFinalizer+`],
  ownerReferences: [{controller: false}, {controller: true}], annotations: {a: b, `+api.AllowAnnotation+`: "x,y"}}`))
	want := Metadata{NameIsGenerated: true, IsStored: true, HasOperatorFinalizer: true, HasController: true, Allow: "x,y", ResourceVersion: 1}
	if got.Name != "zk-xxxxx" || got.Namespace != "default" || got.Metadata != want {
		t.Errorf("got %s/%s, %+v", got.Namespace, got.Name, got.Metadata)
	}
}
