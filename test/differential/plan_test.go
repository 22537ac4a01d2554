package differential

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

var edits = flag.Int("edits", 24, "admitted edits whose plan is compared, for each tool")

// fleetSize is how many clusters are edited at once, and maxLife how many edits one of them gets.
const fleetSize, maxLife = 12, 12

// No ZooKeeper runs here, and the draws should shrink ensembles freely.
const admitHalving = "--rule=scale-down-loses-quorum=warn"

// Each round plans an edit of every cluster, applies it with a real tool, lets the real controllers act, and compares.
func TestPlansNameWhatHappens(t *testing.T) {
	plane := must(controlplane.Start(""))
	t.Cleanup(func() { _ = plane.Stop() })
	webhook := must(plane.StartLocalWebhook(admitHalving))
	t.Cleanup(func() { webhook.Stop() })
	err := errors.Join(operators.StartStatefulSetController(t.Context(), plane.Config),
		operators.StartCleanupControllers(t.Context(), plane.Config), operators.ReportPodsReady(t.Context(), plane.Config))
	if err != nil {
		t.Fatal(err)
	}
	f := &fleet{
		t: t, plane: plane, Client: must(operators.NewClient(plane.Config)),
		editor: newEditor(t, rand.New(rand.NewPCG(*seed, 0))), counts: map[string]int{},
	}
	for _, f.tool = range f.tools() {
		before := maps.Clone(f.counts)
		for f.counts["edits"] < before["edits"]+*edits && !t.Failed() {
			f.applyRound()
			f.retire(func(m *member) bool { return m.isSpent || m.edits >= maxLife })
		}
		f.retire(func(*member) bool { return true })
		t.Logf("%s: %d edits, and %d refusals with %d conflicts", f.tool.name,
			f.counts["edits"]-before["edits"], f.counts["denied"]-before["denied"], f.counts["conflicts"]-before["conflicts"])
	}
	t.Log(f.counts)
	if f.counts["conflicts"] == 0 {
		t.Error("no edit had a conflict: draw more")
	}
	for _, effect := range operator.EffectTypes() {
		if f.counts[string(effect)] == 0 {
			t.Errorf("no edit had the effect %s: draw more", effect)
		}
	}
}

type fleet struct {
	client.Client
	t       *testing.T
	plane   *controlplane.ControlPlane
	editor  *editor
	tool    tool
	members []*member
	counts  map[string]int
}

// member is one cluster of the fleet.
type member struct {
	// applied is nil until a manifest has been admitted.
	applied, next *unstructured.Unstructured
	seen          sighting
	edits         int
	// isHeld is set while the StatefulSet refuses the spec, and isSpent once the cluster is good only for deleting.
	isHeld, isSpent bool
}

func (m *member) key() client.ObjectKey { return client.ObjectKeyFromObject(m.next) }

func (f *fleet) applyRound() {
	for _, m := range f.members {
		m.next = f.editor.edited(m.applied)
		switch {
		case m.isHeld:
			f.editor.set(m.next, "storageType", "ephemeral")
		case f.editor.IntN(25) == 0:
			f.failUpgrade(m)
		case f.editor.IntN(5) == 0:
			f.editByHand(m)
		}
	}
	for len(f.members) < fleetSize {
		m := &member{next: f.editor.newManifest()}
		if err := f.Create(f.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.key().Namespace}}); err != nil {
			f.t.Fatal(err)
		}
		f.members = append(f.members, m)
	}
	folder := f.write(f.members, func(m *member) *unstructured.Unstructured { return m.next })
	plans, conflicts := f.plan(folder, admitHalving)
	var changed []*member
	for _, m := range f.members {
		plan, err := plans[m.key().Namespace], f.tool.apply(m.next, filepath.Join(folder, m.key().Namespace+".json"))
		isAdmitted, isConflict := err == nil, err != nil && strings.Contains(err.Error(), "Apply failed with")
		if plan.Denied == isAdmitted || isConflict != conflicts.Has(m.key().Namespace) || m.applied != nil && plan.Tool != f.tool.name {
			f.t.Errorf("%s got %v, but the plan is %+v\n%s", f.tool.name, err, plan, must(m.next.MarshalJSON()))
		}
		if isConflict {
			f.counts["conflicts"]++
		}
		if isAdmitted {
			changed = append(changed, m)
		} else {
			f.counts["denied"]++
		}
	}
	f.compare(changed, plans)
	f.members = slices.DeleteFunc(f.members, func(m *member) bool { return m.applied == nil })
}

// editByHand leaves the stored object different from its manifest, and gives a field another owner.
func (f *fleet) editByHand(m *member) {
	patch := pick(f.editor.mutator, []string{
		`{"spec":{"config":{"snapCount":30000}}}`, `{"spec":{"pod":{"annotations":{"revision":"by-hand"}}}}`,
		`{"spec":{"replicas":5}}`, `{"spec":{"persistence":{"reclaimPolicy":"Retain"}}}`,
	})
	if m.applied.Object["spec"].(map[string]any)["storageType"] == "ephemeral" && strings.Contains(patch, "persistence") {
		return
	}
	err := f.Patch(f.t.Context(), m.applied.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("kubectl-patch"))
	if err == nil {
		m.isHeld, err = settle(f.t.Context(), f, m.key())
	}
	if err != nil {
		f.t.Fatal(err)
	}
	m.seen = must(observe(f.t.Context(), f, m.key().Namespace))
	f.counts["by hand"]++
}

// The operator would say so itself after ten minutes.
func (f *fleet) failUpgrade(m *member) {
	const failed = `{"status":{"conditions":[{"type":"Error","status":"True","reason":"UpgradeFailed"}]}}`
	if err := f.Status().Patch(f.t.Context(), m.applied.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(failed))); err != nil {
		f.t.Fatal(err)
	}
	m.isSpent = true
	f.counts["after UpgradeFailed"]++
}

// retire plans the deletion of some clusters from their manifests and the live children, and carries it out.
func (f *fleet) retire(isDue func(*member) bool) {
	var due []*member
	f.members = slices.DeleteFunc(f.members, func(m *member) bool {
		if isDue(m) {
			due = append(due, m)
		}
		return isDue(m)
	})
	if len(due) == 0 {
		return
	}
	stored := f.write(due, func(m *member) *unstructured.Unstructured {
		object := m.applied.DeepCopy()
		if err := f.Get(f.t.Context(), m.key(), object); err != nil {
			f.t.Fatal(err)
		}
		return object
	})
	plans, _ := f.plan("--live", "--old", stored, f.t.TempDir())
	for _, m := range due {
		f.delete(m, plans[m.key().Namespace])
	}
	f.compare(due, plans)
}

func (f *fleet) delete(m *member, plan check.Plan) {
	cluster := &v1beta1.ZookeeperCluster{}
	cluster.Namespace, cluster.Name = m.key().Namespace, m.key().Name
	if err := f.Delete(f.t.Context(), cluster); err != nil {
		f.t.Fatal(err)
	}
	// Where the plan does not say so, a deletion that hangs fails the test.
	if slices.ContainsFunc(plan.Effects, func(e check.Effect) bool { return strings.Contains(e.Message, "finalizer") }) {
		_ = operators.Reconcile(f.t.Context(), f, m.key())
		if err := f.Patch(f.t.Context(), cluster, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))); err != nil {
			f.t.Errorf("the plan says that the deletion of %s waits: %v", m.key(), err)
		}
		f.counts["stranded"]++
	}
}

func (f *fleet) write(members []*member, object func(*member) *unstructured.Unstructured) (folder string) {
	folder = f.t.TempDir()
	for _, m := range members {
		if err := os.WriteFile(filepath.Join(folder, m.key().Namespace+".json"), must(object(m).MarshalJSON()), 0o600); err != nil {
			f.t.Fatal(err)
		}
	}
	return folder
}

// run allows the exit status 1, which stands for a denial.
func (f *fleet) run(tool string, args ...string) []byte {
	stdout, err := f.plane.Command(tool, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 1 {
		f.t.Fatalf("%s: %v\n%s%s", tool, err, stdout, exit.Stderr)
	}
	return stdout
}

// plan returns the plans by namespace, and the namespaces in which it foretells a conflict.
func (f *fleet) plan(args ...string) (map[string]check.Plan, sets.Set[string]) {
	var parsed struct {
		Plans    []check.Plan
		Findings []check.Finding
	}
	if err := json.Unmarshal(f.run("webhook", append([]string{"plan", "--output=json"}, args...)...), &parsed); err != nil {
		f.t.Fatal(err)
	}
	plans, conflicts := map[string]check.Plan{}, sets.New[string]()
	for _, plan := range parsed.Plans {
		plans[plan.Namespace] = plan
	}
	for _, finding := range parsed.Findings {
		if finding.Rule == "apply-conflict" {
			conflicts.Insert(finding.Namespace)
		}
	}
	return plans, conflicts
}

func (f *fleet) compare(members []*member, plans map[string]check.Plan) {
	after, held := make([]sighting, len(members)), make([]bool, len(members))
	var all sync.WaitGroup
	for i, m := range members {
		all.Go(func() {
			var err error
			held[i], err = settle(f.t.Context(), f, m.key())
			if err == nil {
				after[i], err = observe(f.t.Context(), f, m.key().Namespace)
			}
			if err != nil {
				f.t.Errorf("%v\nplan %+v\n%s", err, plans[m.key().Namespace], must(m.next.MarshalJSON()))
			}
		})
	}
	all.Wait()
	for i, m := range members {
		f.compareOne(m, plans[m.key().Namespace], after[i])
		m.applied, m.seen, m.isHeld = m.next, after[i], held[i]
	}
}

func (f *fleet) compareOne(m *member, plan check.Plan, after sighting) {
	planned, happened := sets.New[string](), effectsBetween(m.seen, after, m.key().Name)
	kinds := sets.New[string]()
	for _, effect := range plan.Effects {
		kinds.Insert(string(effect.Type))
		for _, object := range effect.Objects {
			planned.Insert(string(effect.Type) + " " + object)
		}
	}
	if m.isHeld {
		f.counts["released"]++
	}
	if !planned.Equal(happened) {
		was := []byte("nothing")
		if m.applied != nil {
			was = must(m.applied.MarshalJSON())
		}
		f.t.Errorf("%s: only planned: %v\nonly happened: %v\nplan %+v\nfrom %s\nto %s", f.tool.name,
			sets.List(planned.Difference(happened)), sets.List(happened.Difference(planned)), plan, was, must(m.next.MarshalJSON()))
	}
	f.counts["action "+string(plan.Action)]++
	if plan.Action == check.Update || plan.Action == check.None {
		m.edits++
		f.counts["edits"]++
		for kind := range kinds {
			f.counts[kind]++
		}
	}
}
