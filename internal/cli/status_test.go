package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members/memberstest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble/ensembletest"
)

// serveMembers returns the flag for an API server with a formed cluster zk.
func serveMembers(t testing.TB, server *memberstest.Server) string {
	server.Cluster = cmp.Or(server.Cluster, "status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}")
	return "--kubeconfig=" + kubeconfigFor(t, server.Start(t))
}

func membersThat(change func(ensembletest.Members)) func(int) ensembletest.Members {
	return func(int) ensembletest.Members {
		members := ensembletest.Sound(3)
		change(members)
		return members
	}
}

var (
	areSound     = membersThat(func(ensembletest.Members) {})
	keepAVoter   = membersThat(func(m ensembletest.Members) { m.Voting(1, 2, 3, 4) })
	haveOldTicks = membersThat(func(m ensembletest.Members) { m[0].Edits = []string{"tickTime=2000", "tickTime=1000"} })
)

func TestStatusOutput(t *testing.T) {
	t.Parallel()
	server := serveMembers(t, &memberstest.Server{Members: membersThat(func(m ensembletest.Members) {
		m[0].Role = ensemble.Unknown
		m[1].Edits = []string{"tickTime=2000", "tickTime=1000", "java.version=", "java.version=\x1b[2J", "user.name=root", "password=hunter2"}
	})})
	fixtures.Golden(t, "testdata/status.text", webhook(t, "", "status", "zk", server).expect(t, exitDenied).stdout)
	fixtures.Golden(t, "testdata/status.json", webhook(t, "", "status", "-o=json", server).expect(t, exitDenied).stdout)
}

const ownedAndProtected = "metadata: {labels: {" + api.ProtectLabel + ": 'true'}, ownerReferences: [{kind: App, name: a}]}\n" +
	"status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}"

func TestStatusExits(t *testing.T) {
	t.Parallel()
	const turnsReadyAtList = 4
	starts := func(lists int) ensembletest.Members {
		members := ensembletest.Sound(3)
		if lists < turnsReadyAtList {
			members[0].UnreadyFor(time.Second)
		}
		return members
	}
	for name, c := range map[string]struct {
		server         *memberstest.Server
		args           string
		exit           int
		stdout, stderr string
	}{
		"sound":         {&memberstest.Server{Members: areSound}, "zk", 0, "default/zk works, and survives 1 more loss\n", ""},
		"trouble":       {&memberstest.Server{Members: haveOldTicks}, "-A", exitDenied, "[settings-not-running]", ""},
		"a rule is off": {&memberstest.Server{Members: haveOldTicks}, "--rule=settings-not-running=off", 0, "works", ""},
		"starting":      {&memberstest.Server{Members: starts}, "zk", 0, "; zk-0 is not Ready", ""},
		"awaited":       {&memberstest.Server{Members: starts}, "zk --wait=10m", 0, "", "waiting: default/zk works, and survives 1 more loss; zk-0 is not Ready"},
		"in vain":       {&memberstest.Server{Members: areSound, Cluster: "spec: {replicas: 5}"}, "zk --wait=1ms", exitDenied, "", "gave up waiting"},
		"no forwarding": {&memberstest.Server{Members: areSound, Forbidden: "/portforward"}, "zk --wait=10m", exitFailed, "pods/portforward is forbidden", "pods/portforward is forbidden"},
		"no listing":    {&memberstest.Server{Members: areSound, Forbidden: "/pods"}, "zk --wait=10m", exitFailed, "its pods cannot be listed", "its pods cannot be listed"},
		"no pods":       {&memberstest.Server{Members: func(int) ensembletest.Members { return nil }}, "zk", exitFailed, "has no pods", ""},
		"undecodable":   {&memberstest.Server{Members: areSound, Cluster: "spec: {replicas: 3000000000}"}, "zk", exitFailed, "cannot read its spec", ""},
		"only a risk": {
			&memberstest.Server{Members: areSound, Cluster: ownedAndProtected}, "zk --rule=protection-incomplete=deny", 0, "deny: metadata.labels", "",
		},
		"a risk, and no pods": {
			&memberstest.Server{Members: func(int) ensembletest.Members { return nil }, Cluster: ownedAndProtected}, "zk", exitFailed, "[protection-incomplete]", "",
		},
		"no CRD to read": {&memberstest.Server{Members: areSound}, "zk", 0, "", "could not see the CRD, so the operator was taken to be Pravega's: forbidden"},
		"no such name":   {&memberstest.Server{Members: areSound}, "other", exitFailed, "", "in the namespace default"},
		"no clusters":    {&memberstest.Server{Members: areSound}, "-n=empty", exitFailed, "", "The namespace empty has no clusters"},
		"a name and -A":  {&memberstest.Server{}, "zk -A", exitFailed, "", "neither -A nor -l"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			webhook(t, "", append([]string{"status", serveMembers(t, c.server)}, strings.Fields(c.args)...)...).expect(t, c.exit).
				stdoutHas(t, c.stdout).stderrHas(t, c.stderr)
		})
	}
}

func TestWaitingOutlastsAServerError(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		resource string
		nth      int32
		says     string
	}{
		"the version":          {"version", 1, "waiting: cannot reach"},
		"the clusters":         {"zookeeperclusters", 1, "waiting: "},
		"the pods":             {"pods", 1, "waiting: default/zk is unknown"},
		"the pods, for asking": {"pods", 2, "waiting: default/zk is unknown"},
		"the StatefulSets":     {"statefulsets", 1, "waiting: the StatefulSets cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var count atomic.Int32
			server := &memberstest.Server{Members: areSound, Fails: func(resource string) bool { return resource == c.resource && count.Add(1) == c.nth }}
			webhook(t, "", "status", "--wait=10m", serveMembers(t, server)).expect(t, 0).stdoutHas(t, "default/zk works").stderrHas(t, c.says).neitherStreamHas(t, "what the members say")
		})
	}
}

func TestAuditSaysThatItCannotReadTheCRD(t *testing.T) {
	t.Parallel()
	webhook(t, "", "audit", serveMembers(t, &memberstest.Server{Members: areSound})).expect(t, 0).
		stderrHas(t, "could not see the CRD")
}

func namespaces(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("team-", i))
	}
	return names
}

func TestAuditNamesTheEnsemblesThatDoNotAnswer(t *testing.T) {
	t.Parallel()
	server := &memberstest.Server{Members: membersThat(func(m ensembletest.Members) {
		for _, member := range m {
			member.Role = ensemble.Unknown
		}
	})}
	webhook(t, "", "audit", serveMembers(t, server)).expect(t, 0).stderrHas(t, "could not see enough members of default/zk")
}

func TestAuditAsksOnlyInTheListedNamespaces(t *testing.T) {
	t.Parallel()
	for listed, want := range map[string][]string{"": nil, "team-0,team-2": {"team-0", "team-2"}} {
		var got []string
		server := serveMembers(t, &memberstest.Server{Namespaces: namespaces(3), Members: haveOldTicks})
		for _, f := range webhook(t, "", "audit", "-A", "-o=json", "--ask-members-in="+listed, server).expect(t, 0).findings(t) {
			got = append(got, f.Namespace)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %q, the members in %v have answered", listed, got)
		}
	}
}

func TestThoseThatDoNotAskWorkAsBefore(t *testing.T) {
	t.Parallel()
	roll := head + "spec: {pod: {annotations: {a: b}}}"
	for command, finding := range map[string]string{"audit -A": "[leftover-voter]", "plan -n=team-1 -": "[edit-takes-quorum]"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			runOn := func(server *memberstest.Server, flags ...string) result {
				server.Namespaces, server.Members = namespaces(3), keepAVoter
				return webhook(t, roll, slices.Concat(strings.Fields(command), flags, []string{serveMembers(t, server)})...).expect(t, 0)
			}
			runOn(&memberstest.Server{}).expect(t, 0).stdoutHas(t, finding)

			unasked := &memberstest.Server{}
			before := runOn(unasked, "--ask-members=false")
			if strings.Contains(before.stdout, finding) || strings.Contains(before.stderr, "members") || unasked.Seen().MostTunnels > 0 {
				t.Errorf("with the flag: %+v", before)
			}
			refused := runOn(&memberstest.Server{Forbidden: "/portforward"})
			if refused.stdout != before.stdout || strings.Count(refused.stderr, "portforward") != 1 {
				t.Errorf("without the right: %+v", refused)
			}
		})
	}
}
