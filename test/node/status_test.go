//go:build node

package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samuel/go-zookeeper/zk"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	checked "github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// status runs the command, whatever it exits with.
func (e *ensemble) status() (status fleet.Status, err error) {
	var parsed struct {
		Clusters []fleet.Status
		Findings []checked.Finding
	}
	said, _ := runTool("webhook", "status", e.name, "--namespace="+namespace, "--output=json")
	if err := json.NewDecoder(strings.NewReader(said)).Decode(&parsed); err != nil {
		return status, fmt.Errorf("%w in %s", err, said)
	}
	parsed.Clusters[0].Findings = parsed.Findings
	return parsed.Clusters[0], nil
}

// found waits for a rule's finding, and returns its message. Some rules let a minute and a half pass first.
func (e *ensemble) found(rule string) string {
	e.t.Helper()
	return e.foundSaying(rule, "")
}

// replaceStalledPods follows status once an edit has fixed what stalls a member.
func (e *ensemble) replaceStalledPods() {
	e.t.Helper()
	e.mendedBy(e.foundSaying("member-stalled", "kubectl delete"))
}

func (e *ensemble) foundSaying(rule, text string) string {
	e.t.Helper()
	isWanted := func(f checked.Finding) bool { return f.Rule == rule && strings.Contains(f.Message, text) }
	var status fleet.Status
	for end := time.Now().Add(5 * time.Minute); time.Now().Before(end); time.Sleep(3 * time.Second) {
		var err error
		status, err = e.status()
		check(e.t, err)
		if at := slices.IndexFunc(status.Findings, isWanted); at >= 0 {
			e.t.Log(status.Headline(), "\n", status.Findings[at].Message)
			return status.Findings[at].Message
		}
	}
	said, _ := runTool("webhook", "status", e.name, "--namespace="+namespace)
	e.t.Fatalf("status does not find %s:\n%s%s", rule, said, e.evidence(e.pods()))
	return ""
}

// mendedBy runs a message's command. Then status must call the ensemble sound, and be right.
func (e *ensemble) mendedBy(message string) {
	e.t.Helper()
	if said, err := e.paste(message); err != nil {
		e.t.Fatal(err, said)
	}
	e.isSound()
}

func (e *ensemble) isSound() {
	e.t.Helper()
	mustRunTool(e.t, "webhook", "status", e.name, "--namespace="+namespace, "--wait=8m")
	check(e.t, e.checkRollout(e.pods()))
	e.mustWork()
}

func TestStatusIsQuietWhileAllIsWell(t *testing.T) {
	t.Parallel()
	// These are the default probes, which promote a joining member only after some time.
	e := create(t, replicas(3), grace(90), deleteClaims)
	watching, stop := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	headlines := map[string]int{}
	watcher.Go(func() {
		for watching.Err() == nil {
			status, err := e.status()
			if err != nil || len(status.Findings) > 0 {
				t.Errorf("%v: %+v", err, status)
			}
			headlines[status.Summary]++
		}
	})
	defer func() { stop(); watcher.Wait(); t.Log(headlines) }()

	e.isSound()
	check(t, e.awaitMetadata())
	for _, edit := range []string{restartFor("first"), restartFor("second"), replicas(5), replicas(3)} {
		e.edit(edit)
		e.isSound()
	}
}

// splitBrain has member 0 start on an empty disk while no other member is Ready.
func (e *ensemble) splitBrain() {
	e.t.Helper()
	e.kubectl("delete", "--wait=false", "pvc/data-"+e.member(0), "pod/"+e.member(0), "pod/"+e.member(1), "pod/"+e.member(2))
	e.found("split-brain")
	check(e.t, e.await("every pod to be Ready", func() bool { return e.checkRollout(e.pods()) == nil }))
}

func TestStatusFindsASplitBrain(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.splitBrain()
	audited := mustRunTool(t, "webhook", "audit", "--namespace="+namespace, "--only-rule=split-brain")
	if !strings.Contains(audited, "/"+e.name+": warn") {
		t.Errorf("audit says %s", audited)
	}
	e.mendedBy(e.found("split-brain"))
}

func TestStatusAndPlanFindALeftoverVoter(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(4), grace(1))
	e.shell(3, reliableTeardown)
	e.holdClients(3)
	address := e.pods()[3].Status.PodIP
	if plan := e.plan(e.manifestFile(quickProbes, replicas(3), grace(1))); !strings.Contains(plan.Effects[0].Message, "1 client, from "+address) {
		t.Errorf("%+v", plan)
	}
	e.edit(replicas(3))
	message := e.found("leftover-voter")

	planRoll := func() string {
		return mustRunTool(t, "webhook", "plan", e.manifestFile(quickProbes, replicas(3), grace(1), restartFor("plan")))
	}
	if plan := planRoll(); !strings.Contains(plan, "[edit-takes-quorum]") {
		t.Errorf("the plan is %s", plan)
	}
	e.mendedBy(message)
	if plan := planRoll(); strings.Contains(plan, "quorum") {
		t.Errorf("the plan is still %s", plan)
	}
}

func TestStatusFindsALostQuorum(t *testing.T) {
	t.Parallel()
	e := formedToLeaveSlowly(t, replicas(2), grace(1))
	e.holdClients(1)
	e.edit(replicas(1))
	if said, err := e.paste(e.found("no-quorum")); err != nil || !strings.Contains(said, e.member(1)) {
		t.Errorf("the log does not name the voter that is gone: %v %s", err, said)
	}
}

const killZooKeeper = `kill $(ps -e -o pid,args | awk '/[Q]uorumPeerMain/ {print $1}')`

func TestStatusFindsAMemberThatServesNobody(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	// The member gets a wrong address for its leader, again and again, since a new container gets a new /etc/hosts.
	pod := e.pods()[2]
	e.kubectl("debug", pod.Name, "--image="+image.Reference(), "--profile=general", "--", "sh", "-c",
		fmt.Sprintf("while :; do grep -q wrong /etc/hosts || echo '127.0.0.9 wrong %s.%s-headless.%s.svc.cluster.local' >>/etc/hosts; sleep 0.2; done",
			e.member(0), e.name, namespace))
	e.shell(2, killZooKeeper)
	e.mendedBy(e.found("member-not-serving"))
}

func TestStatusFindsAMemberThatDoesNotVote(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	// The probe would promote the member itself.
	e.shell(2, `sed -i "/^#!/a exit 0" /usr/local/bin/zookeeperReady.sh`)
	e.shell(0, "zkCli.sh reconfig -remove 3")
	e.mendedBy(e.found("member-not-voting"))

	e.shell(0, fmt.Sprintf(`zkCli.sh reconfig -remove 3; zkCli.sh reconfig -add 'server.3=%s.%s-headless.%s.svc.cluster.local:2888:3888:observer;2181'`,
		e.member(2), e.name, namespace))
	message := e.found("member-not-voting")
	if !strings.Contains(message, "observer") {
		t.Error("the member should be an observer")
	}
	e.mendedBy(message)
}

func TestStatusFindsDifferentData(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3), ephemeral)
	for _, ordinal := range []int{2, 1} {
		e.deletePod(ordinal)
		e.mustWork()
	}
	e.deletePod(0)
	e.mendedBy(e.found("data-differs"))
}

func TestStatusFindsOldSettings(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.edit("spec: {config: {maxClientCnxns: 77, syncLimit: 5}}")
	e.mendedBy(e.found("settings-not-running"))
	if !strings.Contains(e.settings(0), "maxClientCnxns=77") {
		t.Error("the old setting still runs")
	}
}

func TestStatusFindsAFullDisk(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1),
		"spec: {config: {snapCount: 4, autoPurgeSnapRetainCount: 100}, persistence: {spec: {resources: {requests: {storage: 1Gi}}}}}")
	for range 30 {
		e.mustWork()
	}
	if said, err := e.paste(e.found("disk-nearly-full")); err != nil {
		t.Error(err, said)
	}
	e.edit("spec: {config: {autoPurgeSnapRetainCount: 3, snapCount: 10000}, pod: {annotations: {config-revision: '2'}}}")
	e.isSound()
	e.mustHaveNoFindings()
}

// No kubelet stands behind the two other nodes, so the remedy cannot be tried. They would show in the other tests.
func TestStatusFindsAQuorumOnOneNode(t *testing.T) {
	e := formed(t, quickProbes, replicas(3))
	for _, name := range []string{"spare-a", "spare-b"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		check(t, kube.Create(t.Context(), node))
		t.Cleanup(func() { check(t, kube.Delete(context.Background(), node)) })
	}
	e.found("quorum-on-one-node")
}

func TestStatusFindsAMemberOnAnOldDisk(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(2), grace(60))
	e.edit(replicas(1))
	e.isSound()
	e.edit(replicas(2))
	e.mendedBy(e.found("member-stalled"))
}

func TestStatusFindsAStalledRoll(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(3))
	e.edit("spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: -Dpassword=hunter2 -XX:+NoSuchOption}]}}")
	if message := e.found("member-stalled"); !strings.Contains(message, "Unrecognized VM option") || strings.Contains(message, "hunter2") {
		t.Error("the message should give the cause, and no more")
	}
	e.edit("spec: {pod: {env: null}}")
	e.replaceStalledPods()
}

// The young generation is larger than the limit, so requests fill the memory, and a restart empties it.
func TestStatusFindsAMemberThatIsKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	limit := func(memory string) string {
		return "spec: {pod: {resources: {requests: {memory: 32Mi}, limits: {memory: " + memory + "}}}}"
	}
	e := formed(t, quickProbes, replicas(1), limit("256Mi"), variable("SERVER_JVMFLAGS", "-Xmx600m -Xms600m -Xmn500m"))
	load := func() (err error) {
		session := e.session(0)
		for i := 0; i < 4000 && err == nil; i++ {
			// A write that is refused leaves nothing to load at the next start.
			if _, err = session.Set("/none", make([]byte, 1e5), -1); errors.Is(err, zk.ErrNoNode) {
				err = nil
			}
		}
		return err
	}
	for restarts := range int32(3) {
		if load() == nil {
			t.Fatal("the member has survived")
		}
		check(t, e.await("a restart", func() bool { return e.pods()[0].Status.ContainerStatuses[0].RestartCount > restarts }))
		e.mustWork()
	}
	e.foundSaying("member-killed", "OOMKilled")
	e.edit(limit("1Gi"))
	e.isSound()
	if err := load(); err != nil {
		t.Fatal(err, e.evidence(e.pods()))
	}
}

func TestStatusFindsClientsAtTheLimit(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1), grace(1), "spec: {config: {maxClientCnxns: 4}}")
	e.holdClients(0, 0, 0, 0)
	if _, err := openSession(t.Context(), e.pods()[0], 2181); err == nil {
		t.Error("a fifth client gets a session")
	}
	e.found("clients-at-limit")
	e.edit("spec: {config: {maxClientCnxns: 8}, pod: {annotations: {config-revision: '2'}}}")
	e.isSound()
	e.holdClients(0, 0, 0, 0, 0)
	e.mustHaveNoFindings()
}

func (e *ensemble) mustHaveNoFindings() {
	e.t.Helper()
	if status, err := e.status(); err != nil || len(status.Findings) > 0 {
		e.t.Errorf("%v: %+v", err, status)
	}
}

func TestStatusTakesTheIDsFromTheMembers(t *testing.T) {
	t.Parallel()
	e := create(t, quickProbes, replicas(3), standins.Adobe.Fragment(), variable("OFFSET", "11"))
	e.firstID = 11
	e.isSound()
	e.mustHaveNoFindings()
	e.shell(2, `sed -i "/^#!/a exit 0" /usr/local/bin/zookeeperReady.sh`)
	e.shell(0, "zkCli.sh reconfig -remove 13")
	e.mendedBy(e.found("member-not-voting"))
}

func TestStatusFindsAnUnfinishedStatus(t *testing.T) {
	t.Parallel()
	e := formed(t, quickProbes, replicas(1))
	e.kubectl("delete", "zk", e.name)
	check(t, e.await("the pods to go", func() bool { return len(e.pods()) == 0 }))
	e.kubectl("create", "-f", e.manifestFile(quickProbes, replicas(1)))
	e.mendedBy(e.found("status-unfinished"))
	if !e.cluster().Status.MetaRootCreated {
		t.Error("the status is still unfinished")
	}
}
