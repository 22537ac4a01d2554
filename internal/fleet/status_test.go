package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble/ensembletest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

type memberList = ensembletest.Members

const formed = "status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}"

// scenario is a change to a sound ensemble of three.
type scenario struct {
	// cluster is a YAML fragment, and around has the other objects.
	cluster string
	around  []string
	change  func(m memberList)
	// later, if set, is a further change after which the members are looked at again.
	later func(m memberList)
	// want has the IDs of the findings.
	want string
}

func (s scenario) reviewer(t *testing.T) *admission.Reviewer {
	store, looks := state.NewStore(), ensembletest.Samples{ensembletest.Sound(3)}
	if s.later != nil {
		looks = append(looks, ensembletest.Sound(3))
	}
	for i, look := range looks {
		if s.change != nil {
			s.change(look)
		}
		if i > 0 {
			s.later(look)
		}
	}
	for _, object := range append(s.around, "{apiVersion: v1, kind: Pod, metadata: {name: zk-0, labels: {app: zk}}}") {
		encoded, err := yaml.YAMLToJSON([]byte(object))
		mustPass(t, err)
		mustPass(t, store.Add(encoded, "default"))
	}
	reviewer := admissiontest.WithState(admissiontest.Reviewer(t, rules.All()), store)
	reviewer.Members = looks
	return reviewer
}

func idsOf(findings []check.Finding) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return strings.Join(ids, " ")
}

// run compares the rules, and pins the wording in a golden file.
func run(t *testing.T, scenarios map[string]scenario) {
	var wording strings.Builder
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		s := scenarios[name]
		status, err := statusOf(t.Context(), s.reviewer(t), fixtures.Cluster(cmp.Or(s.cluster, formed)), false)
		mustPass(t, err)
		if got := idsOf(status.Findings); got != s.want {
			t.Errorf("%s: got %q, want %q", name, got, s.want)
		}
		fmt.Fprintf(&wording, "# %s\n%s\n", name, status.Headline())
		for _, f := range status.Findings {
			fmt.Fprintf(&wording, "%s: %s [%s]\n", f.Field, timestamp.ReplaceAllString(f.Message, "TIME"), f.Rule)
		}
	}
	if strings.Contains(wording.String(), "hunter2") {
		t.Error("a password is shown")
	}
	fixtures.Golden(t, "testdata/"+t.Name()+".txt", wording.String())
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

func withSpec(fields string) string { return "{spec: {" + fields + "}, " + formed + "}" }

var ephemeral = withSpec("storageType: ephemeral")

func all(changes ...func(memberList)) func(memberList) {
	return func(m memberList) {
		for _, change := range changes {
			change(m)
		}
	}
}

func role(role ensemble.Role, ordinals ...int) func(memberList) {
	return func(m memberList) {
		for _, ordinal := range ordinals {
			m[ordinal].Role = role
		}
	}
}

func following(count int) func(memberList) { return func(m memberList) { m[2].Following = count } }

func voting(ids ...int) func(memberList) { return func(m memberList) { m.Voting(ids...) } }

func znodes(counts ...int) func(memberList) {
	return func(m memberList) {
		for ordinal, count := range counts {
			m[ordinal].Znodes = count
		}
	}
}

func edits(pairs ...string) func(memberList) {
	return func(all memberList) {
		for _, m := range all {
			m.Edits = pairs
		}
	}
}

func terminating(ordinal int, in time.Duration) func(memberList) {
	return func(m memberList) { m[ordinal].Pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(in))) }
}

func startsAnew(m memberList) {
	m[0].Role, m[0].Voters, m[0].Zxid, m[0].Znodes, m[2].Following = ensemble.Leader, []int{1}, 0x100000002, 5, 1
}

func TestSplitBrain(t *testing.T) {
	const split = "split-brain"
	run(t, map[string]scenario{
		"member 0 is empty":         {change: startsAnew, want: split},
		"it has taken some writes":  {change: all(startsAnew, znodes(60)), want: split},
		"both sides have data":      {change: all(startsAnew, znodes(3000)), want: split},
		"the pair is empty":         {change: all(startsAnew, znodes(4000, 7, 7)), want: split},
		"on ephemeral storage":      {cluster: ephemeral, change: startsAnew, want: split},
		"one leader is unknown":     {change: all(startsAnew, role(ensemble.Unknown, 2)), want: split},
		"the data is not Ready":     {change: all(startsAnew, func(m memberList) { m[1].UnreadyFor(time.Second) }), want: split},
		"the old leader steps down": {change: role(ensemble.Leader, 0), later: role(ensemble.Follower, 0)},
		"a second leader appears":   {later: role(ensemble.Leader, 0)},
		"a member hears late":       {change: func(m memberList) { m[0].Voters = []int{1, 3} }},
		"the others lack a quorum":  {change: all(startsAnew, role(ensemble.NotServing, 1, 2)), want: "member-not-serving member-not-serving"},
	})
}

func statefulSet(replicas int) []string {
	return []string{fmt.Sprintf(
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk}, spec: {replicas: %d, template: {metadata: {labels: {kind: ZookeeperMember}}}, "+
			"volumeClaimTemplates: [{spec: {resources: {requests: {storage: 20Gi}}}}]}}", replicas)}
}

func TestVoters(t *testing.T) {
	const leftover, notVoting = "leftover-voter", "member-not-voting"
	elsewhere := edits("server.4=zk-3.", "server.4=old-host.")
	offset := func(all memberList) {
		for _, m := range all {
			m.Offset = 10
		}
	}
	observes := all(voting(2, 3), role(ensemble.Observer, 0), following(1))
	run(t, map[string]scenario{
		"sound":                      {},
		"one is left over":           {change: voting(1, 2, 3, 4), want: leftover},
		"two are left over":          {change: voting(1, 2, 3, 4, 5), want: leftover},
		"it has just left":           {change: voting(1, 2, 3, 4), later: voting(1, 2, 3)},
		"its pod is still leaving":   {cluster: withSpec("replicas: 2"), change: terminating(2, time.Minute)},
		"the scale-down is held":     {around: statefulSet(5), change: voting(1, 2, 3, 4, 5)},
		"a voter follows from afar":  {change: all(voting(1, 2, 3, 4), elsewhere, following(3))},
		"a voter afar is gone":       {change: all(voting(1, 2, 3, 4), elsewhere), want: leftover},
		"a pod is being replaced":    {change: all(func(m memberList) { m[0].Pod = nil }, following(1))},
		"a member is missing":        {change: all(voting(2, 3), following(1)), want: notVoting},
		"a member observes":          {change: observes, want: notVoting},
		"a member is joining":        {change: all(observes, func(m memberList) { m[0].UnreadyFor(time.Minute) })},
		"its probe never promotes":   {change: all(observes, func(m memberList) { m[0].UnreadyFor(time.Hour) }), want: notVoting},
		"the leader vouches":         {change: role(ensemble.Unknown, 0)},
		"the leader misses one":      {change: all(role(ensemble.Unknown, 0), following(1))},
		"only a follower answers":    {change: role(ensemble.Unknown, 0, 2)},
		"nobody answers":             {change: role(ensemble.Unknown, 0, 1, 2)},
		"with an offset":             {change: offset},
		"an offset, and one unknown": {change: all(offset, role(ensemble.Unknown, 0))},
		"an offset, and a leftover":  {change: all(offset, voting(1, 2, 3, 4)), want: leftover},
		"an offset, and an observer": {change: all(offset, observes), want: notVoting},
		"nobody tells the voters":    {change: voting()},
	})
}

func TestServing(t *testing.T) {
	idle := all(role(ensemble.NotServing, 0), following(1))
	noLeader := role(ensemble.NotServing, 0, 1, 2)
	justReady := func(m memberList) { m[0].ReadyFor(10 * time.Second) }
	run(t, map[string]scenario{
		"one is idle":              {change: idle, want: "member-not-serving"},
		"on ephemeral storage":     {cluster: ephemeral, change: idle, want: "member-not-serving"},
		"it cannot take a znode":   {change: all(idle, func(m memberList) { m[0].Log = "Unreasonable length = 4194400" }), want: "member-not-serving"},
		"it has just started":      {change: all(idle, justReady)},
		"nobody leads":             {change: noLeader, want: "no-quorum"},
		"nobody leads in a roll":   {change: all(noLeader, justReady)},
		"an election ends":         {change: noLeader, later: all(role(ensemble.Follower, 0, 1), role(ensemble.Leader, 2))},
		"an election begins":       {later: noLeader},
		"two are unknown":          {change: all(noLeader, role(ensemble.Unknown, 1, 2))},
		"the status is stale":      {cluster: "status: {replicas: 3, readyReplicas: 1, metaRootCreated: true}"},
		"the status never ends":    {cluster: "status: {replicas: 3, readyReplicas: 2}", want: "status-unfinished"},
		"the status is on its way": {cluster: "status: {replicas: 3, readyReplicas: 2}", change: justReady},
	})
}

func TestData(t *testing.T) {
	const differs = "data-differs"
	at := func(zxid ensemble.Zxid) func(memberList) { return func(m memberList) { m[0].Zxid = zxid } }
	busy := func(m memberList) { m[1].Zxid, m[2].Zxid = 0x300100000, 0x300100000 }
	run(t, map[string]scenario{
		"one lacks a znode":      {change: znodes(3999), want: differs},
		"two lack znodes":        {change: znodes(4000, 5, 5), want: differs + " " + differs},
		"the others are unknown": {change: all(znodes(5), role(ensemble.Unknown, 1)), want: differs},
		"it is a write behind":   {change: all(znodes(3990), at(0x300000022))},
		"it is nearly empty":     {change: all(znodes(5), at(0x300000022)), want: differs},
		"a write was under way":  {change: znodes(3999), later: znodes(4000)},
		"after an election":      {change: all(at(0x2000000ab), znodes(3999))},
		"it catches up":          {change: busy, later: at(0x300000900)},
		"it stands still":        {change: busy, later: func(memberList) {}, want: differs},
	})
}

func TestSettings(t *testing.T) {
	const old = "settings-not-running"
	ticks := "config: {maxClientCnxns: 77}"
	run(t, map[string]scenario{
		"edited":               {cluster: withSpec(ticks), want: old},
		"one is restarted":     {cluster: withSpec(ticks), change: func(m memberList) { m[2].Edits = []string{"Cnxns=60", "Cnxns=77"} }, want: old},
		"on ephemeral storage": {cluster: withSpec("storageType: ephemeral, " + ticks), want: old},
		"with a leftover":      {cluster: withSpec(ticks), change: voting(1, 2, 3, 4), want: "leftover-voter " + old},
		"a restart is coming":  {cluster: withSpec("triggerRollingRestart: true, " + ticks)},
		"ZooKeeper's default":  {cluster: withSpec("config: {minSessionTimeout: -1}")},
	})
}

func TestRisks(t *testing.T) {
	pvc := func(requested, capacity string) []string {
		return []string{fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-zk-1}, "+
			"spec: {resources: {requests: {storage: %s}}}, status: {capacity: {storage: %s}}}", requested, capacity)}
	}
	nodes := func(specs ...string) (objects []string) {
		for i, spec := range specs {
			objects = append(objects, fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: node-%d}, spec: {%s}}", i, spec))
		}
		return objects
	}
	on := func(nodes ...string) func(memberList) {
		return func(m memberList) {
			for ordinal, node := range nodes {
				m[ordinal].Pod.Spec.NodeName = "node-" + node
			}
		}
	}
	large := edits("67109442", "1000000000")
	const full, crowded = "disk-nearly-full", "quorum-on-one-node"
	run(t, map[string]scenario{
		"nearly full":             {around: pvc("1Gi", "1Gi"), change: large, want: full},
		"a larger volume":         {around: pvc("1Gi", "2Gi"), change: large},
		"with snapshots to spare": {cluster: withSpec("config: {autoPurgeSnapRetainCount: 9}"), around: pvc("1Gi", "1Gi"), change: large, want: full},
		"clients at the limit":    {cluster: withSpec("config: {maxClientCnxns: 1}"), change: edits("Cnxns=60", "Cnxns=1"), want: "clients-at-limit"},
		"clients below the limit": {cluster: withSpec("config: {maxClientCnxns: 2}"), change: edits("Cnxns=60", "Cnxns=2")},
		"only reserved space":     {around: pvc("64Mi", "64Mi")},
		"a limited emptyDir":      {cluster: withSpec("storageType: ephemeral, ephemeral: {emptydirvolumesource: {sizeLimit: 1Gi}}"), change: large, want: full},
		"an unlimited one":        {cluster: ephemeral, change: large},
		"spread":                  {around: nodes("", "", "")},
		"two on one node":         {around: nodes("", "", ""), change: on("0", "0"), want: crowded},
		"the only node":           {around: nodes(""), change: on("0", "0", "0")},
		"both nodes are used":     {around: nodes("", ""), change: on("0", "0", "1")},
		"one of two nodes":        {around: nodes("", ""), change: on("0", "0", "0"), want: crowded},
		"the others are closed":   {around: nodes("", "unschedulable: true", "taints: [{key: a, effect: NoSchedule}]"), change: on("0", "0", "0")},
	})
}

func TestStalls(t *testing.T) {
	const stalled = "member-stalled"
	waits := func(age time.Duration, reason string, restarts int32, log string) func(memberList) {
		return func(m memberList) { m[0].UnreadyFor(age).Waits(reason, restarts).Log, m[2].Following = log, 1 }
	}
	unschedulable := func(age time.Duration) func(memberList) {
		return func(m memberList) {
			m[0].Role, m[0].Pod.Status, m[2].Following = ensemble.NotServing, corev1.PodStatus{Phase: corev1.PodPending}, 1
			m[0].Pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/3 nodes are available\x1b[2J",
				LastTransitionTime: metav1.NewTime(time.Now().Add(-age)),
			}}
		}
	}
	stuck := func(ordinal int) func(memberList) {
		return func(m memberList) {
			m[ordinal].UnreadyFor(time.Hour).Waits("ImagePullBackOff", 0)
			m[1].Role, m[1].Following = ensemble.Leader, 1
			m[2-ordinal].Role = ensemble.Follower
		}
	}
	fullStop := all(waits(time.Minute, "CrashLoopBackOff", 3, ""), func(m memberList) { m[1].Pod, m[2].Pod = nil, nil })
	killed := func(restarts int32, reason string, ago time.Duration, log string) func(memberList) {
		return func(m memberList) { m[0].Killed(restarts, reason, ago).Log = log }
	}
	rolling := []string{strings.TrimSuffix(statefulSet(3)[0], "}") + ", status: {currentRevision: a, updateRevision: b}}"}
	revisions := func(names ...string) func(memberList) {
		return func(m memberList) {
			for ordinal, name := range names {
				m[ordinal].Pod.Labels[appsv1.StatefulSetRevisionLabel] = name
			}
		}
	}
	removed := all(waits(time.Second, "CrashLoopBackOff", 1, "+ PASSWORD=hunter2\nMy id 1 not in the peer list"), voting(2, 3))
	atRest := `{metadata: {managedFields: [{time: "2020-01-01T00:00:00Z"}]}, ` + formed + "}"
	run(t, map[string]scenario{
		"an old member's disk":       {change: removed, want: stalled},
		"and the others unknown":     {change: all(removed, role(ensemble.Unknown, 1)), want: stalled},
		"one exit at a start":        {change: waits(20*time.Second, "CrashLoopBackOff", 1, "")},
		"a crash loop":               {change: waits(time.Minute, "CrashLoopBackOff", 3, "hunter2: No space left on device"), want: stalled},
		"a large znode":              {change: waits(time.Minute, "CrashLoopBackOff", 3, "Unreasonable length = 4194400"), want: stalled},
		"a new kernel":               {change: waits(time.Minute, "CrashLoopBackOff", 3, "at jdk.internal.platform.cgroupv2.CgroupV2Subsystem.getInstance"), want: stalled},
		"a full stop with Netty":     {cluster: withSpec("config: {additionalConfig: {serverCnxnFactory: " + zookeeper.NettyFactory + "}}"), change: fullStop, want: stalled},
		"the fix has come":           {around: rolling, change: all(revisions("a", "a", "bad"), stuck(2)), want: stalled},
		"the fix would not reach it": {around: rolling, change: all(revisions("a", "a", "a"), stuck(0)), want: stalled},
		"the fix after a full stop":  {around: rolling, change: all(revisions("a", "a", "a"), fullStop), want: stalled},
		"killed for its memory":      {change: killed(14, "OOMKilled", time.Minute, ""), want: "member-killed"},
		"killed for its heap":        {change: killed(3, "Error", time.Minute, "java.lang.OutOfMemoryError: hunter2"), want: "member-killed"},
		"killed by its probe":        {change: killed(3, "Error", time.Minute, ""), want: "member-killed"},
		"killed once":                {change: killed(1, "OOMKilled", time.Minute, "")},
		"killed long ago":            {change: killed(14, "OOMKilled", time.Hour, "")},
		"a first failed pull":        {change: waits(time.Minute, "ImagePullBackOff", 0, "")},
		"no image":                   {change: waits(3*time.Minute, "ImagePullBackOff", 0, ""), want: stalled},
		"a slow pull":                {change: waits(3*time.Minute, "ContainerCreating", 0, "")},
		"an autoscaler has time":     {change: unschedulable(5 * time.Minute)},
		"no node":                    {change: unschedulable(time.Hour), want: stalled},
		"a probe that fails":         {change: func(m memberList) { m[0].UnreadyFor(time.Hour) }, want: stalled},
		"a pod stops":                {change: terminating(0, time.Second)},
		"a pod never stops":          {change: terminating(0, -time.Hour), want: stalled},
		"a pod is refused":           {cluster: atRest, around: statefulSet(3), change: func(m memberList) { m[0].Pod = nil }, want: stalled},
		"a pod is about to return":   {around: statefulSet(3), change: func(m memberList) { m[0].Pod = nil }},
	})
}

func TestPlansCountTheRealVoters(t *testing.T) {
	const roll, patient = "pod: {annotations: {a: b}}", "pod: {terminationGracePeriodSeconds: 60}"
	var wording strings.Builder
	for _, c := range []struct {
		name, before, after string
		change              func(memberList)
		isWarned            bool
	}{
		{"a sound roll", "", roll, nil, false},
		{"a roll with a leftover", "", roll, voting(1, 2, 3, 4), true},
		{"a roll with a non-voter", "", roll, all(voting(2, 3), following(1)), true},
		{"a roll with an idle member", "", roll, all(role(ensemble.NotServing, 0), following(1)), true},
		{"the repair of a member that is down", "", roll, all(func(m memberList) { m[0].UnreadyFor(time.Hour).Waits("ErrImagePull", 0) }, following(1)), false},
		{"a roll with unknown members", "", roll, role(ensemble.Unknown, 0, 2), false},
		{"no roll with a leftover", "", "clientService: {annotations: {a: b}}", voting(1, 2, 3, 4), false},
		{"a roll after the leftover's pod returns", "", "replicas: 5, " + roll, voting(1, 2, 3, 4), false},
		{"a sound scale-down", patient, "replicas: 1, " + patient, nil, false},
		{"a scale-down with a leftover", patient, "replicas: 1, " + patient, voting(1, 2, 3, 4), true},
		{"a small one with a leftover", patient, "replicas: 2, " + patient, voting(1, 2, 3, 4), false},
		{"a hasty one with a leftover", "", "replicas: 2", voting(1, 2, 3, 4), true},
		{"a hasty one that is denied anyway", "", "replicas: 1", nil, false},
	} {
		verdict := admissiontest.Verdict(t, scenario{change: c.change, around: statefulSetOf(t, c.before)}.reviewer(t), &admission.Write{
			Old: admissiontest.Resource(t, fixtures.Cluster(withSpec(c.before))), Request: cluster.Request{IsManifest: true}, WantsEffects: true,
			Object: admissiontest.Resource(t, fixtures.Cluster("spec: {"+c.after+"}")),
		})
		fmt.Fprintf(&wording, "# %s\n", c.name)
		for _, effect := range verdict.Effects {
			fmt.Fprintf(&wording, "%s %s\n", effect.Type, effect.Message)
		}
		at := slices.IndexFunc(verdict.Findings, func(f validation.Finding) bool { return f.Rule.ID == "edit-takes-quorum" })
		if at >= 0 {
			fmt.Fprintf(&wording, "%s: %s\n", verdict.Findings[at].Field, verdict.Findings[at].Message())
		}
		if at >= 0 != c.isWarned {
			t.Errorf("%s gets %q", c.name, admissiontest.Brief(verdict.Findings))
		}
	}
	fixtures.Golden(t, "testdata/plans.txt", wording.String())
}

func statefulSetOf(t *testing.T, spec string) []string {
	encoded, err := json.Marshal(cluster.New(admissiontest.Resource(t, fixtures.Cluster(withSpec(spec)))).StoredStatefulSet())
	mustPass(t, err)
	return []string{string(encoded)}
}

func TestAnEditIsPendingUntilEveryChildHasIt(t *testing.T) {
	const spec = "pod: {serviceAccountName: own}"
	childrenOf := func(spec, passedOn string) (objects map[string]string) {
		c := cluster.New(admissiontest.Resource(t, fixtures.Cluster(withSpec(spec))))
		objects, c.Children().StatefulSet.Labels = map[string]string{}, map[string]string{"owner-rv": passedOn}
		c.Children().ServiceAccount.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}
		for _, child := range c.Children().All() {
			child.Object.SetOwnerReferences([]metav1.OwnerReference{{Kind: "ZookeeperCluster", Name: "zk", Controller: new(true)}})
			encoded, err := json.Marshal(child.Object)
			mustPass(t, err)
			objects[child.Kind+" "+child.Object.GetName()] = string(encoded)
		}
		return objects
	}
	const snapCount, annotated = spec + ", config: {snapCount: 7}", spec + ", clientService: {annotations: {a: b}}"
	for _, c := range []struct{ was, now, passedOn, want string }{
		{spec, spec, "1", ""},
		{spec, snapCount, "1", "ConfigMap zk-configmap"},
		{spec, "pod: {serviceAccountName: own, imagePullSecrets: [{name: a}]}", "1", "ServiceAccount own"},
		{annotated, spec, "1", "Service zk-client"},
		{spec, annotated, "2", "Service zk-client"},
		{spec, spec + ", adminServerService: {external: true}", "2", "Service zk-admin-server"},
		// These differences come from a fork or a mutating webhook.
		{spec, snapCount, "2", ""},
		{annotated, spec, "2", ""},
	} {
		around := scenario{around: slices.Collect(maps.Values(childrenOf(c.was, c.passedOn)))}
		status, err := statusOf(t.Context(), around.reviewer(t), fixtures.Cluster(`{metadata: {resourceVersion: "2"}, `+withSpec(c.now)[1:]), false)
		mustPass(t, err)
		if got := strings.TrimPrefix(status.Pending, "the spec has yet to reach the "); got != c.want {
			t.Errorf("%+v: got %q", c, status.Pending)
		}
	}
}
