package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// Every renamed field, and some beside them. N becomes a small number.
var specFragments = []string{
	`containers: [{name: side, image: "side:N"}]`, `labels: {keyN: value}`, `labels: {shared: "N"}`, `domainName: dN.example.com`,
	`kubernetesClusterDomain: cN.local`, `ephemeral: {emptydirvolumesource: {sizeLimit: NGi}}`, `ephemeral: {}`,
	`persistence: {spec: {resources: {requests: {storage: N.5Gi}}}}`, `persistence: {spec: {storageClassName: cN}, annotations: {a: "N"}}`,
	`probes: {readinessProbe: {timeoutSeconds: N}}`, `probes: {livenessProbe: {periodSeconds: N}}`,
	`config: {autoPurgePurgeInterval: N}`, `config: {initLimit: N}`, `replicas: N`,
}

// write is one apply or merge patch.
type write struct {
	manager, spec string
	apply, force  bool
	version       api.Version
}

func randomWrite(random *rand.Rand) write {
	fields := map[string]string{}
	for range random.IntN(5) {
		fragment := specFragments[random.IntN(len(specFragments))]
		name, _, _ := strings.Cut(fragment, ":")
		fields[name] = strings.ReplaceAll(strings.ReplaceAll(fragment, "Name", "\x00"), "N", fmt.Sprint(1+random.IntN(3)))
	}
	var spec []string
	for _, fragment := range fields {
		spec = append(spec, strings.ReplaceAll(fragment, "\x00", "Name"))
	}
	return write{
		manager: fmt.Sprint("manager-", random.IntN(3)), spec: "spec: {" + strings.Join(spec, ", ") + "}",
		apply: random.IntN(4) > 0, force: random.IntN(2) == 0, version: []api.Version{api.V1beta1, api.V2alpha1}[random.IntN(2)],
	}
}

func (w write) send(t *testing.T, c *cluster, name string, version api.Version) string {
	object := inVersion(zk(name, w.spec), version)
	kind := types.MergePatchType
	options := []client.PatchOption{client.FieldOwner(w.manager)}
	if w.apply {
		kind = types.ApplyPatchType
	}
	if w.apply && w.force {
		options = append(options, client.ForceOwnership)
	}
	err := c.Patch(t.Context(), object, client.RawPatch(kind, must(object.MarshalJSON())), options...)
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsInvalid(err) {
		t.Fatalf("%+v: %v", w, err)
	}
	return string(apierrors.ReasonForError(err))
}

// state is the spec and its owners, in v1beta1, without what depends on the name.
func state(t *testing.T, c *cluster, name string) (lines []string) {
	object := c.read(t, zk(name, "{}"))
	for _, entry := range must(conversion.ManagedFieldsInV1beta1(object.GetManagedFields())) {
		lines = append(lines, fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.FieldsV1.GetRawString()))
	}
	slices.Sort(lines)
	spec := &unstructured.Unstructured{Object: map[string]any{"spec": object.Object["spec"]}}
	return append(lines, strings.ReplaceAll(text(spec), name, "NAME"))
}

func TestManagersInMixedVersions(t *testing.T) {
	t.Parallel()
	const sequences, length = 20, 12
	c := startCluster(t, "")
	c.serve(t, "--manage-crd", "--warn-only")
	random := rand.New(rand.NewPCG(4, 0))
	play := func(steps int, retired bool) {
		for sequence := range sequences {
			mixed, plain := fmt.Sprint("mixed-", sequence), fmt.Sprint("plain-", sequence)
			for step := range steps {
				w := randomWrite(random)
				w.apply = w.apply || step == 0
				if retired {
					w.version = api.V1beta1
				}
				got := w.send(t, c, mixed, w.version)
				want := w.send(t, c, plain, api.V1beta1)
				if got != want {
					t.Fatalf("%s, %+v: got %q, and %q in v1beta1 alone", mixed, w, got, want)
				}
				if diff := cmp.Diff(state(t, c, plain), state(t, c, mixed)); diff != "" {
					t.Fatalf("%s, %+v (-v1beta1 alone +mixed):\n%s", mixed, w, diff)
				}
			}
		}
	}
	play(length, false)
	c.webhook(t, "migrate", "--to=v2alpha1", "--settle=1s").expect(t, 0)
	play(2, false)

	c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=1s").expect(t, 0, "Translated the managedFields")
	play(3, true)
	if crd := c.crd(t); len(crd.Spec.Versions) != 1 || crd.Spec.Conversion.Webhook != nil {
		t.Fatalf("the running webhook has brought v2alpha1 back: %+v", crd.Spec.Conversion)
	}
	c.kubectl(t, "", "annotate", "crd", api.CRDName, "webhook.zookeeper.pravega.io/retired-").expect(t, 0)
	eventually(t, "v2alpha1 is back", func() error {
		return c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "mixed-0"}, inVersion(zk("", "{}"), api.V2alpha1))
	})
}
