package defaulting

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/pkg/zk"
	"k8s.io/apimachinery/pkg/api/equality"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	"pgregory.net/rapid"
	kubejson "sigs.k8s.io/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

type failer interface{ Fatalf(string, ...any) }

func patchFor(t failer, object, old []byte, image Image) []byte {
	parsed, err := rawjson.ParseResource(object)
	var parsedOld *rawjson.Resource
	if err == nil && old != nil {
		parsedOld, err = rawjson.ParseResource(old)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return Default(parsed, parsedOld, image).Patch
}

func defaulted(t failer, object []byte) []byte {
	patch := patchFor(t, object, nil, OperatorImage)
	result, err := Apply(object, patch)
	if err != nil {
		t.Fatalf("the patch %s does not apply to %s: %v", patch, object, err)
	}

	return result
}

func typed(t failer, object []byte) *v1beta1.ZookeeperCluster {
	var cluster v1beta1.ZookeeperCluster
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(object, &cluster); err != nil {
		t.Fatalf("%v", err)
	}
	return &cluster
}

// lost lists the scalars of want that got does not have, as spelled.
func lost(path string, want, got jsontext.Value) (paths []string) {
	switch want.Kind() {
	case '{':
		for _, member := range rawjson.Members(want) {
			paths = append(paths, lost(path+"."+string(member.Name), member.Value, rawjson.Members(got).Get(string(member.Name)))...)
		}
	case '[':
		have := rawjson.Elements(got)
		for i, element := range rawjson.Elements(want) {
			if i >= len(have) {
				return []string{path}
			}
			paths = append(paths, lost(path+"[]", element, have[i])...)
		}
	case 'n':
	default:
		if string(want) != string(got) && path != ".spec.maxUnavailableReplicas" {
			return []string{path}
		}
	}
	return paths
}

func TestCasesEndAsTheOperatorStoredThem(t *testing.T) {
	for _, c := range fixtures.DefaultsCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			ours := defaulted(t, c.Object)
			if paths := lost("", c.Object, ours); paths != nil {
				t.Errorf("the user's %q changed", paths)
			}
			// What the operator still changes must be only what the user wrote and it overwrites.
			cluster, stored := typed(t, ours), typed(t, fixtures.WithSpec(c.OperatorSpec))
			before := cluster.Spec.DeepCopy()
			cluster.WithDefaults()
			// The operator applies some defaults only in memory, and respells an unknown storage type.
			stored.WithDefaults()
			if c.ID == "storage-type-typo" {
				stored.Spec.StorageType = before.StorageType
			}
			if !equality.Semantic.DeepEqual(cluster.Spec, stored.Spec) {
				t.Errorf("-operator +ours:\n%s", cmp.Diff(stored.Spec, cluster.Spec))
			}
			if !overwritten[c.ID] && !equality.Semantic.DeepEqual(*before, cluster.Spec) {
				t.Errorf("defaults are missing:\n%s", cmp.Diff(*before, cluster.Spec))
			}
		})
	}
}

// overwritten names the cases in which the operator replaces a value of the user's.
var overwritten = map[string]bool{
	"image-empty-strings": true, "config-explicit-zeros": true, "persistence-access-rwx": true, "already-defaulted-but-access-mode": true,
}

var fragments = map[string][]string{
	"replicas":               {"1", "5", "null"},
	"maxUnavailableReplicas": {"0", "-2", "2", "null"},
	"image":                  {"{}", `{"tag":""}`, `{"repository":"own/zk","tag":null}`, `{"pullPolicy":"Never"}`},
	"labels":                 {"{}", `{"app":"other"}`, `{"release":"","a/b":"c"}`, "null"},
	"ports": {"[]", `[{"name":"client","containerPort":1}]`,
		`[{"containerPort":9,"protocol":"UDP"},{"name":"metrics","containerPort":2}]`},
	"pod":    {"{}", `{"affinity":{}}`, `{"labels":{"app":"x"},"terminationGracePeriodSeconds":0,"serviceAccountName":""}`},
	"probes": {"{}", `{"livenessProbe":{}}`, `{"readinessProbe":{"timeoutSeconds":3},"livenessProbe":null}`},
	"config": {"{}", `{"tickTime":0}`, `{"tickTime":500,"maxSessionTimeout":-1}`,
		`{"maxClientCnxns":0,"additionalConfig":{"a":"b"}}`},
	"storageType":    {`"ephemeral"`, `"EPHEMERAL"`, `"persistence"`, `"other"`, `""`},
	"ephemeral":      {"{}", `{"emptydirvolumesource":{"sizeLimit":"1.5Gi"}}`},
	"containers":     {"[]", `[{"name":"a","ports":[{"containerPort":1},{"containerPort":2,"protocol":"UDP"}]}]`},
	"initContainers": {`[{"name":"b","ports":[{"containerPort":3}]}]`},
	"persistence": {
		"{}", `{"reclaimPolicy":"Delete"}`, `{"spec":{"accessModes":["ReadWriteMany"],"resources":{"requests":{"storage":"0"}}}}`,
		`{"reclaimPolicy":"Retain","spec":{"resources":{"requests":{"storage":"1.5Gi"}}}}`, `{"spec":{"resources":{"requests":{"cpu":"1"}}}}`,
	},
}

func TestTheOperatorRendersTheSameChildren(t *testing.T) {
	render := func(t *rapid.T, object []byte) []any {
		z := typed(t, object)
		z.WithDefaults()
		set := zk.MakeStatefulSet(z)
		appsdefaults.SetObjectDefaults_StatefulSet(set)
		return []any{set, zk.MakeConfigMap(z), zk.MakeClientService(z), zk.MakeHeadlessService(z),
			zk.MakeAdminServerService(z), zk.MakePodDisruptionBudget(z), zk.MakeServiceAccount(z)}
	}
	names := slices.Sorted(maps.Keys(fragments))
	rapid.Check(t, func(t *rapid.T) {
		var members []string
		for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom(names), rapid.ID).Draw(t, "fields") {
			members = append(members, `"`+name+`":`+rapid.SampledFrom(fragments[name]).Draw(t, name))
		}
		object := fixtures.WithSpec([]byte("{" + strings.Join(members, ",") + "}"))
		if without, with := render(t, object), render(t, defaulted(t, object)); !equality.Semantic.DeepEqual(without, with) {
			t.Fatalf("-without +with our patch:\n%s", cmp.Diff(without, with))
		}
	})
}

func checkIdempotentAndLossless(t failer, object []byte) {
	once := defaulted(t, object)
	if again := patchFor(t, once, nil, OperatorImage); again != nil {
		t.Fatalf("a second pass over %s adds %s", once, again)
	}
	if paths := lost("", object, once); paths != nil {
		t.Fatalf("%q changed from %s to %s", paths, object, once)
	}
}

func TestDefaultingIsIdempotentAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkIdempotentAndLossless(t, fixtures.WithSpec(fixtures.AnySpec().Draw(t, "spec"))) })
}

func FuzzPatch(f *testing.F) {
	for name, values := range fragments {
		for _, value := range values {
			f.Add([]byte(`{"` + name + `":` + value + `}`))
		}
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		// The API server sends compact JSON with no duplicate names.
		value := jsontext.Value(bytes.Clone(spec))
		if value.IsValid() && value.Compact() == nil && bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) < 1000 {
			checkIdempotentAndLossless(t, fixtures.WithSpec(value))
		}
	})
}

func TestWhatIsLeftAlone(t *testing.T) {
	running := `spec: {image: {repository: own/zk, tag: "1"}}`
	for name, c := range map[string]struct {
		object, old string
		image       Image
		has, lacks  string
	}{
		"an update leaves the image to the operator": {
			object: "spec: {replicas: 5}", old: running, image: OperatorImage, has: `"/spec/image","value":{"pullPolicy":"Always"}`, lacks: "tag",
		},
		"an unchanged spec gets no patch": {object: running, old: running, image: OperatorImage, lacks: "op"},
		"generateName has no name yet": {
			object: "metadata: {name: null, generateName: zk-}", image: OperatorImage, has: "replicas", lacks: "app",
		},
		"a fork's operator picks the image": {object: "spec: {}", has: `{"pullPolicy":"Always"}`, lacks: "tag"},
		"the schema reports zero replicas":  {object: "spec: {replicas: 0}", image: OperatorImage, lacks: "/replicas"},
		"the schema reports a wrong type":   {object: "spec: {image: zk}", image: OperatorImage, has: "/replicas", lacks: "/image"},
		"a maxUnavailableReplicas below 1 is raised": {
			object: "spec: {maxUnavailableReplicas: 0}", has: `"replace","path":"/spec/maxUnavailableReplicas","value":1`,
		},
		"a missing spec is one operation": {object: "{}", image: OperatorImage, has: `"path":"/spec",`, lacks: "/spec/"},
	} {
		t.Run(name, func(t *testing.T) {
			var old []byte
			if c.old != "" {
				old = fixtures.Cluster(c.old)
			}
			patch := string(patchFor(t, fixtures.Cluster(c.object), old, c.image))
			if !strings.Contains(patch, c.has) || c.lacks != "" && strings.Contains(patch, c.lacks) {
				t.Errorf("want %q and not %q in %s", c.has, c.lacks, patch)
			}
		})
	}
}

func TestApplyRemovesAndAppends(t *testing.T) {
	object := fixtures.Cluster(`{metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}, spec: {ports: [{name: client}], pod: null}}`)
	if got := defaulted(t, object); bytes.Contains(got, []byte("deletion")) || !bytes.Contains(got, []byte("quorum")) {
		t.Errorf("got %s", got)
	}
}
