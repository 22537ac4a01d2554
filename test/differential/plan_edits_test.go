package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// editor makes the edits of a manifest, most of which are admitted.
type editor struct {
	*mutator
	values   map[string][]any
	settings []string
}

func newEditor(t *testing.T, random *rand.Rand) *editor {
	e := &editor{mutator: newMutator(t, random, releasedSpec())}
	if err := utilyaml.Unmarshal(must(os.ReadFile("testdata/edits.yaml")), &e.values); err != nil {
		t.Fatal(err)
	}
	// The fate of disks rests on these two.
	e.settings = slices.Concat(slices.Sorted(maps.Keys(e.values)), slices.Repeat([]string{"replicas", "replicas", "persistence.reclaimPolicy"}, 4))
	return e
}

// The edits that these rules deny have effects too.
const liftedRules = "disk-shrunk,storage-class-changed,storage-type-changed,client-port-changed"

// newManifest has a namespace of its own, so that it shares no ServiceAccount.
func (e *editor) newManifest() *unstructured.Unstructured {
	e.count++
	manifest := &unstructured.Unstructured{Object: map[string]any{"apiVersion": api.V1beta1.APIVersion(), "kind": api.Kind, "spec": map[string]any{}}}
	manifest.SetNamespace(fmt.Sprint("team", e.count))
	manifest.SetName(fmt.Sprint("zk", e.count))
	manifest.SetAnnotations(map[string]string{api.AllowAnnotation: liftedRules})
	if e.IntN(4) == 0 {
		e.set(manifest, "storageType", "ephemeral")
	}
	for range e.IntN(20) {
		e.editSetting(manifest)
	}
	return manifest
}

func (e *editor) edited(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	manifest = manifest.DeepCopy()
	spec := manifest.Object["spec"].(map[string]any)
	// Left in, it would restart the members with every later edit, and hide what that does.
	delete(spec, "triggerRollingRestart")
	if e.IntN(6) == 0 {
		section := pick(e.mutator, weighted)
		spec[section] = e.mutate(spec[section], e.spec.Properties[section], section)
		return manifest
	}
	for range 1 + e.IntN(3) {
		e.editSetting(manifest)
	}
	return manifest
}

func (e *editor) editSetting(manifest *unstructured.Unstructured) {
	setting := pick(e.mutator, e.settings)
	path := strings.Split("spec."+setting, ".")
	if _, isSet, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...); isSet && e.IntN(4) == 0 {
		unstructured.RemoveNestedField(manifest.Object, path...)
		return
	}
	e.set(manifest, setting, pick(e.mutator, e.values[setting]))
}

func (e *editor) set(manifest *unstructured.Unstructured, setting string, value any) {
	if err := unstructured.SetNestedField(manifest.Object, runtime.DeepCopyJSONValue(value), strings.Split("spec."+setting, ".")...); err != nil {
		panic(err)
	}
}
