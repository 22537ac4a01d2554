package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// patient is a cluster under the real operator and StatefulSet controller, with a label by which it is audited alone.
type patient struct {
	*cluster
	t   *testing.T
	key client.ObjectKey
}

func admitPatient(t *testing.T, c *cluster, name, spec string) *patient {
	check(t, c.Create(t.Context(), zk(name, "{metadata: {labels: {patient: "+name+"}}, spec: {"+spec+"}}")))
	return &patient{c, t, client.ObjectKey{Namespace: "default", Name: name}}
}

type troubleFinding struct {
	Name, Rule, Message string
	InTrouble           bool
}

func (p *patient) troubles() (troubles []troubleFinding) {
	p.t.Helper()
	// The exit status is 1 where a rule denies.
	printed, _ := p.Command("webhook", "audit", "-o=json", "-l=patient="+p.key.Name).Output()
	var parsed struct{ Findings []troubleFinding }
	check(p.t, json.Unmarshal(printed, &parsed))
	for _, f := range parsed.Findings {
		if f.InTrouble {
			troubles = append(troubles, f)
		}
	}
	return troubles
}

func (p *patient) expectWell() {
	p.t.Helper()
	if troubles := p.troubles(); len(troubles) > 0 {
		p.t.Fatalf("a false alarm: %+v", troubles)
	}
}

func (p *patient) expectTrouble(rule string) (message string) {
	p.t.Helper()
	troubles := p.troubles()
	if len(troubles) != 1 || troubles[0].Rule != rule || troubles[0].Name != p.key.Name {
		p.t.Fatalf("want %s, got %+v", rule, troubles)
	}
	return troubles[0].Message
}

var adviceCommand = regexp.MustCompile(`kubectl .*`)

// follow runs the command that a message ends in.
func (p *patient) follow(message string) {
	p.t.Helper()
	shell := exec.Command("sh", "-c", adviceCommand.FindString(message))
	shell.Env = append(p.Command("kubectl").Environ(), "PATH="+filepath.Dir(controlplane.Tool("kubectl"))+":"+os.Getenv("PATH"))
	runCommand(p.t, shell, "").expect(p.t, 0, p.key.Name)
}

func (p *patient) objects() (z v1beta1.ZookeeperCluster, set appsv1.StatefulSet, err error) {
	err = errors.Join(p.Get(p.t.Context(), p.key, &z), p.Get(p.t.Context(), p.key, &set))
	return z, set, err
}

// settle lets the controllers work until nothing is left to do. look is called once for each count of members on the way.
func (p *patient) settle(look func()) {
	p.t.Helper()
	seen := map[string]bool{}
	eventually(p.t, "the cluster has settled", func() error {
		reconcileErr := operators.Reconcile(p.t.Context(), p, p.key)
		z, set, err := p.objects()
		if counts := fmt.Sprint(set.Status.Replicas, set.Status.ReadyReplicas); !seen[counts] {
			seen[counts] = true
			look()
		}
		if err := errors.Join(reconcileErr, err, p.markPodsReady(p.t.Context())); err != nil {
			return err
		}
		rolledOut := set.Status.ObservedGeneration == set.Generation && set.Status.CurrentRevision == set.Status.UpdateRevision
		isReady := z.Status.IsClusterInReadyState() && z.Status.ReadyReplicas == z.Spec.Replicas && z.Status.Replicas == z.Spec.Replicas
		return unless(rolledOut && isReady && set.Labels["owner-rv"] == z.ResourceVersion, "status %+v", z.Status)
	})
}

// age dates every write to the cluster an hour back.
func (p *patient) age() {
	object := p.read(p.t, zk(p.key.Name, "{}"))
	writes := object.GetManagedFields()
	for i := range writes {
		writes[i].Time = new(metav1.NewTime(time.Now().Add(-time.Hour)))
		// The API server drops an update that changes only these times.
		writes[i].Manager += "-earlier"
	}
	object.SetManagedFields(writes)
	check(p.t, p.Update(p.t.Context(), object))
}

func TestAuditFindsTrouble(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, operators.StartStatefulSetController(t.Context(), c.Config))
	well := func(t *testing.T, name, spec string) *patient {
		p := admitPatient(t, c, name, spec)
		p.settle(func() {})
		return p
	}

	t.Run("none while it starts, rolls and scales", func(t *testing.T) {
		p := admitPatient(t, c, "busy", "replicas: 1")
		p.settle(p.expectWell)
		for _, edit := range []string{`{"image":{"tag":"0.2.15"}}`, `{"replicas":3}`, `{"triggerRollingRestart":true}`, `{"replicas":1}`} {
			c.patchSpec(t, "busy", edit)
			p.expectWell()
			p.settle(p.expectWell)
		}
		p.age()
		p.expectWell()
	})

	t.Run("no quorum", func(t *testing.T) {
		p := well(t, "down", "")
		for down, name := range []string{"down-0", "down-2"} {
			p.expectWell()
			var pod corev1.Pod
			check(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &pod))
			pod.Status.Conditions[0].Status = corev1.ConditionFalse
			check(t, c.Status().Update(t.Context(), &pod))
			eventually(t, "the StatefulSet shows it", func() error {
				_, set, err := p.objects()
				return errors.Join(err, unless(int(set.Status.ReadyReplicas) == 2-down, "status %+v", set.Status))
			})
		}
		p.follow(p.expectTrouble("no-quorum"))
	})

	t.Run("a failed upgrade", func(t *testing.T) {
		p := well(t, "failed", "replicas: 1")
		c.patchSpec(t, "failed", `{"image":{"tag":"absent"}}`)
		eventually(t, "the operator gives up", func() error {
			_ = operators.Reconcile(t.Context(), p, p.key)
			z, _, err := p.objects()
			if index, _ := z.Status.GetClusterCondition(v1beta1.ClusterConditionUpgrading); z.Status.IsClusterInUpgradingState() {
				// Its deadline is ten minutes after this time.
				z.Status.Conditions[index].LastUpdateTime = time.Now().Add(-time.Hour).Format(time.RFC3339)
				err = c.Status().Update(t.Context(), &z)
			} else if z.Status.CurrentVersion != "absent" && !z.Status.IsClusterInReadyState() {
				// The operator notes an upgrade only if it last saw every member ready, which is a race with the roll.
				z.Status.SetPodsReadyConditionTrue()
				err = c.Status().Update(t.Context(), &z)
			}
			return errors.Join(err, unless(z.Status.IsClusterInUpgradeFailedState(), "status %+v", z.Status))
		})
		c.patchSpec(t, "failed", `{"image":{"tag":"0.2.14"}}`)
		p.follow(p.expectTrouble("upgrade-failed"))
		p.settle(func() {})
		p.expectWell()
	})

	t.Run("a stranded finalizer", func(t *testing.T) {
		p := well(t, "stranded", "replicas: 1, persistence: {reclaimPolicy: Delete}")
		p.expectWell()
		c.patchSpec(t, "stranded", `{"persistence":{"reclaimPolicy":"Retain"}}`)
		expectPhrases(t, p.expectTrouble("finalizer-stranded"), "would hang")
		check(t, c.Delete(t.Context(), zk("stranded", "{}")))
		check(t, operators.Reconcile(t.Context(), p, p.key))
		expectPhrases(t, p.expectTrouble("finalizer-stranded"), "the deletion hangs")
		c.kubectl(t, "", "patch", "zk", "stranded", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).expect(t, 0)
		if err := c.Get(t.Context(), p.key, zk("stranded", "{}")); !apierrors.IsNotFound(err) {
			t.Errorf("it is still there: %v", err)
		}
	})

	t.Run("an undecodable status", func(t *testing.T) {
		p := well(t, "poison", "replicas: 1")
		// Older API servers ignore this format.
		const format = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/replicas/format"
		c.kubectl(t, "", "patch", "crd", api.CRDName, "--type=json", "-p", `[{"op":"remove","path":"`+format+`"}]`).expect(t, 0)
		overflow := client.RawPatch(types.MergePatchType, []byte(`{"status":{"replicas":3000000000}}`))
		eventually(t, "the status is stored", func() error { return c.Status().Patch(t.Context(), zk("poison", "{}"), overflow) })
		if operators.Reconcile(t.Context(), p, p.key) == nil {
			t.Error("the operator can decode it")
		}
		p.follow(p.expectTrouble("undecodable"))
		p.settle(func() {})
		p.expectWell()
	})

	t.Run("a spec that never arrived", func(t *testing.T) {
		p := well(t, "behind", "")
		c.patchSpec(t, "behind", `{"persistence":{"spec":{"resources":{"requests":{"storage":"50Gi"}}}}}`)
		p.settle(func() {})
		expectPhrases(t, p.expectTrouble("spec-not-applied"), "disks of 20Gi, not 50Gi")

		c.patchSpec(t, "behind", `{"maxUnavailableReplicas":2,"persistence":{"spec":{"resources":{"requests":{"storage":"20Gi"}}}}}`)
		p.settle(func() {})
		if message := p.expectTrouble("spec-not-applied"); strings.Contains(message, "kubectl") {
			t.Errorf("this would let a drain evict two of three members: %s", message)
		}

		c.patchSpec(t, "behind", `{"maxUnavailableReplicas":1}`)
		c.kubectl(t, "", "patch", "pdb", "behind", "--type=merge", `-p={"spec":{"maxUnavailable":2}}`).expect(t, 0)
		p.settle(func() {})
		p.follow(p.expectTrouble("spec-not-applied"))
		p.settle(func() {})
		p.expectWell()

		// A restore brings back the label of another API server.
		c.kubectl(t, "", "label", "sts", "behind", "--overwrite", "owner-rv=99999999").expect(t, 0)
		c.patchSpec(t, "behind", `{"image":{"tag":"0.2.15"}}`)
		if operators.Reconcile(t.Context(), p, p.key) == nil {
			t.Error("the operator takes a StatefulSet that is ahead")
		}
		p.expectWell()
		p.age()
		p.follow(p.expectTrouble("spec-not-applied"))
		p.settle(func() {})
		p.age()
		p.expectWell()
	})
}

func TestAuditOfManyPages(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range *objectCount {
		fragment := fmt.Sprintf("{metadata: {labels: {half: h%d}}, spec: {replicas: 8, maxUnavailableReplicas: 5}}", i%2)
		creates.Go(func() error { return c.Create(t.Context(), zk(fmt.Sprint("zk-", i), fragment)) })
	}
	check(t, creates.Wait())
	c.webhook(t, "audit", "-l=half=h1").expect(t, 0, fmt.Sprintf("\n%d clusters checked", *objectCount/2))

	command := c.Command("webhook", "audit")
	printed := bufio.NewReader(must(command.StdoutPipe()))
	check(t, command.Start())
	// By its first line it holds every finding, and it cannot end while the pipe is full.
	expectPhrases(t, must(printed.ReadString('\n')), "RULE")
	if runtime.GOOS == "linux" {
		const maxMiB = 150
		peak := must(controlplane.PeakMemory(command.Process.Pid))
		if t.Logf("peak: %.0f MiB", peak); peak > maxMiB {
			t.Errorf("that is more than %d MiB", maxMiB)
		}
	}
	expectPhrases(t, string(must(io.ReadAll(printed))), fmt.Sprintf("\n%d clusters checked", *objectCount))
	check(t, command.Wait())
}
