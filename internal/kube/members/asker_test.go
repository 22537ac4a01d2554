package members

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members/memberstest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble/ensembletest"
)

func always(members ensembletest.Members) func(int) ensembletest.Members {
	return func(int) ensembletest.Members { return members }
}

var target = ensemble.Target{Namespace: "default", Name: "zk", ClientPort: 2181, MaxClientCnxns: 60}

func askerOf(t *testing.T, server *memberstest.Server) *Asker {
	asker, err := NewAsker(&rest.Config{Host: server.Start(t), QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	asker.Timeout, asker.Pause = time.Minute, time.Millisecond
	return asker
}

func count(requests []string, request string) int {
	return len(slices.DeleteFunc(requests, func(other string) bool { return other != request }))
}

func TestAHealthyEnsembleIsSampledOnceAndOnlyRead(t *testing.T) {
	server := &memberstest.Server{Members: always(ensembletest.Sound(3))}
	e := askerOf(t, server).Ask(t.Context(), target)

	leader := e.Members[2]
	got := fmt.Sprintln(leader.Name, leader.Role, leader.Zxid, leader.Znodes, leader.Voters, leader.Clients, leader.DataBytes,
		leader.ZooKeeper, leader.Java, leader.Settings["tickTime"], leader.Pod.Node)
	if want := "zk-2 leader 0x300000023 4000 [1 2 3] [10.244.0.57] 67109442 3.8.0 21.0.10 2000 node-2\n"; got != want {
		t.Errorf("\ngot  %swant %s", got, want)
	}
	seen := server.Seen()
	if commands := fmt.Sprint(sets.List(seen.Commands)); commands != "[conf cons envi mntr srvr]" {
		t.Errorf("it sent %s", commands)
	}
	if requests := fmt.Sprint(sets.List(sets.New(seen.Requests...))); requests != "[GET pods GET portforward POST portforward]" {
		t.Errorf("it requested %s", requests)
	}
	if lists := count(seen.Requests, "GET pods"); lists != 1 || e.OtherSamples != nil {
		t.Errorf("it sampled %d times", lists)
	}
}

func TestItSamplesAgainWhileAProblemMayBeTemporary(t *testing.T) {
	for electionEnds, wantSamples := range map[int]int{2: 2, 3: 3, 9: maxSamples} {
		server := &memberstest.Server{Members: func(lists int) ensembletest.Members {
			members := ensembletest.Sound(3)
			for _, m := range members {
				if lists < electionEnds {
					m.Role = ensemble.NotServing
				}
			}
			return members
		}}
		e := askerOf(t, server).Ask(t.Context(), target)
		if samples := count(server.Seen().Requests, "GET pods"); samples != wantSamples || e.Works() != (electionEnds <= maxSamples) {
			t.Errorf("with an election until sample %d it sampled %d times, and Works is %t", electionEnds, samples, e.Works())
		}
	}
}

type misbehaviour = func(context.Context, ensemble.Command, io.Writer) (bool, error)

func says(text string) misbehaviour {
	return func(_ context.Context, _ ensemble.Command, to io.Writer) (bool, error) {
		_, err := io.WriteString(to, text)
		return true, err
	}
}

func fails(text string) misbehaviour {
	return func(context.Context, ensemble.Command, io.Writer) (bool, error) { return true, errors.New(text) }
}

func repeats(text string, pause time.Duration) misbehaviour {
	return func(ctx context.Context, _ ensemble.Command, to io.Writer) (_ bool, err error) {
		for ; err == nil && ctx.Err() == nil; time.Sleep(pause) {
			_, err = io.WriteString(to, text)
		}
		return true, err
	}
}

func hangs(ctx context.Context, _ ensemble.Command, _ io.Writer) (bool, error) {
	<-ctx.Done()
	return true, nil
}

var floods = repeats(strings.Repeat("Mode: leader\n", 1000), 0)

func TestAnEmptyAnswerMeansNoQuorumWithTheOldNetty(t *testing.T) {
	asker, withNetty := askerOf(t, &memberstest.Server{Members: always(ensembletest.Sound(3)), Misbehave: says("")}), target
	withNetty.IsSilentWithoutQuorum = true
	if m := asker.Ask(t.Context(), withNetty).Members[0]; m.Role != ensemble.NotServing {
		t.Errorf("it is %s: %q", m.Role, m.WhyUnknown)
	}
}

func TestAMemberThatMisbehavesIsUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		misbehave misbehaviour
		want      string
	}{
		"hangs":          {hangs, "no answer within 3s"},
		"drips":          {repeats("Z", 10*time.Millisecond), "no answer within 3s"},
		"floods":         {floods, "its answer to srvr is over 16 KiB"},
		"closes":         {says(""), "without an answer"},
		"resets":         {fails("read tcp4: connection reset by peer"), "without an answer"},
		"alerts":         {says("\x15\x03\x03\x00\x02\x02\x50"), "only TLS"},
		"speaks HTTP":    {says("HTTP/1.1 400 Bad Request\r\n\r\n"), "not from a member"},
		"stands alone":   {says("Zxid: 0x5\nMode: standalone\nNode count: 5\n"), "not from a member"},
		"lacks a zxid":   {says("Mode: leader\nNode count: 5\n"), "not from a member"},
		"refuses":        {says("srvr is not executed because it is not in the whitelist.\n"), "whitelist"},
		"does not hear":  {fails("dial tcp4 127.0.0.1:2181: connect: connection refused"), "nothing listens on port 2181"},
		"breaks its way": {fails("failed to find sandbox: \x1b[2Jgone"), `the port-forward failed: \x1b[2Jgone`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asker := askerOf(t, &memberstest.Server{Members: always(ensembletest.Sound(3)), Misbehave: c.misbehave})
			if strings.HasPrefix(c.want, "no answer") {
				asker.Timeout = 3 * time.Second
			}
			if m := asker.Ask(t.Context(), target).Members[0]; m.Role != ensemble.Unknown || !strings.Contains(m.WhyUnknown, c.want) {
				t.Errorf("it is %s: %q", m.Role, m.WhyUnknown)
			}
		})
	}
}

func TestAFloodCostsOnlyItsOwnAnswer(t *testing.T) {
	server := &memberstest.Server{Members: always(ensembletest.Sound(3))}
	server.Misbehave = func(ctx context.Context, command ensemble.Command, to io.Writer) (bool, error) {
		if command == ensemble.Cons {
			return floods(ctx, command, to)
		}
		return false, nil
	}
	if m := askerOf(t, server).Ask(t.Context(), target).Members[0]; m.Role != ensemble.Follower || m.Voters == nil || m.Clients != nil {
		t.Errorf("%+v", m)
	}
}

func TestItLeavesConnectionsForTheProbes(t *testing.T) {
	server := &memberstest.Server{Members: always(ensembletest.Sound(1)), Delay: 20 * time.Millisecond}
	limited := target
	limited.MaxClientCnxns = 3
	e := askerOf(t, server).Ask(t.Context(), limited)
	if most := server.Seen().MostConnections; most != 1 || e.Members[0].Java == "" {
		t.Errorf("%d connections at once gave %+v", most, e.Members[0])
	}
}

func TestItUsesThePortThatThePodRunsWith(t *testing.T) {
	members := ensembletest.Sound(2)
	members[1].Pod.Spec.Containers = []corev1.Container{{Name: "zookeeper", Ports: []corev1.ContainerPort{{Name: "client", ContainerPort: 2181}}}}
	edited := target
	edited.ClientPort = 12181
	e := askerOf(t, &memberstest.Server{Members: always(members)}).Ask(t.Context(), edited)
	if e.Members[0].WhyUnknown != "nothing listens on port 12181" || !e.Members[1].Serves() {
		t.Errorf("%+v\n%+v", e.Members[0], e.Members[1])
	}
}

func TestItAsksOnlyMembersThatRun(t *testing.T) {
	members := ensembletest.Sound(3)
	members[0].Pod.Name = "zk-backup-1"
	members[1].UnreadyFor(time.Minute).Waits("CrashLoopBackOff", 1).Log = "+ export PASSWORD=hunter2\nMy id 2 not in the peer list\n"
	server := &memberstest.Server{Members: always(members.Voting(2, 3))}
	e := askerOf(t, server).Ask(t.Context(), target)
	if tunnels := count(server.Seen().Requests, "POST portforward"); tunnels != 1 || len(e.Members) != 2 {
		t.Errorf("%d tunnels for %v", tunnels, ensemble.Names(e.Members))
	}
	if m := e.Members[0]; m.Role != ensemble.NotServing || m.Pod.Log.Cause != ensemble.NotInPeerList {
		t.Errorf("%+v", m)
	}
}

func TestAForbiddenNamespaceIsTriedOnce(t *testing.T) {
	server := &memberstest.Server{Members: always(ensembletest.Sound(1)), Forbidden: "/portforward"}
	asker := askerOf(t, server)
	for range 3 {
		if e := asker.Ask(t.Context(), target); e.HasAnswered() || e.ServesNobody() {
			t.Errorf("%+v", e.Members[0])
		}
	}
	tries, notes := count(server.Seen().Requests, "POST portforward"), fmt.Sprint(asker.Unseen())
	if tries != 1 || notes != "[what the members say: pods/portforward is forbidden]" {
		t.Errorf("%d tries, and the notes %s", tries, notes)
	}
}
