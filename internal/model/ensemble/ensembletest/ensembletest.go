// Package ensembletest describes members for tests. Their answers are those that a real leader gave on the test node,
// with the described values put in.
package ensembletest

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

//go:embed recorded
var recorded embed.FS

// Member is one pod of the cluster zk, and what it says.
type Member struct {
	ID                int
	Role              ensemble.Role
	Zxid              ensemble.Zxid
	Znodes            int
	Voters, Observers []int
	// Offset is what OFFSET adds to every ID.
	Offset int
	// Following is a leader's count of its followers.
	Following int
	// Edits has pairs of a text in the answers and its replacement.
	Edits []string
	// Pod is nil if there is none.
	Pod *corev1.Pod
	Log string
}

// Members is indexed by ordinal.
type Members []*Member

// Sound returns a healthy ensemble that has run for an hour, each member on its own node. The last member is the leader.
func Sound(size int) (members Members) {
	var voters []int
	for ordinal := range size {
		voters = append(voters, ordinal+1)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: state.MemberName("zk", ordinal), Labels: map[string]string{"app": "zk"},
		}}
		pod.Spec.NodeName, pod.Status.Phase = fmt.Sprint("node-", ordinal), corev1.PodRunning
		m := &Member{ID: ordinal + 1, Role: ensemble.Follower, Zxid: 0x300000023, Znodes: 4000, Pod: pod}
		members = append(members, m.ReadyFor(time.Hour))
	}
	members[size-1].Role, members[size-1].Following = ensemble.Leader, size-1
	return members.Voting(voters...)
}

// Voting gives every member the same voters.
func (all Members) Voting(ids ...int) Members {
	for _, m := range all {
		m.Voters = ids
	}
	return all
}

// ReadyFor makes the pod Ready since some time ago.
func (m *Member) ReadyFor(age time.Duration) *Member {
	return m.withReadiness(corev1.ConditionTrue, age)
}

// UnreadyFor makes the pod not Ready since some time ago.
func (m *Member) UnreadyFor(age time.Duration) *Member {
	return m.withReadiness(corev1.ConditionFalse, age)
}

func (m *Member) withReadiness(status corev1.ConditionStatus, age time.Duration) *Member {
	m.Pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(time.Now().Add(-age))},
	}
	return m
}

// Waits stops ZooKeeper's container, which has exited with 1 as often as it has restarted.
func (m *Member) Waits(reason string, restarts int32) *Member {
	status := corev1.ContainerStatus{Name: ensemble.Container, RestartCount: restarts}
	status.State.Waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: "user:hunter2@registry"}
	if restarts > 0 {
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Message: "hunter2"}
	}
	m.Role, m.Pod.Status.ContainerStatuses = ensemble.NotServing, []corev1.ContainerStatus{status}
	return m
}

// Killed says that ZooKeeper's container runs again, having last been killed some time ago, after a minute.
func (m *Member) Killed(restarts int32, reason string, ago time.Duration) *Member {
	end := metav1.NewTime(time.Now().Add(-ago))
	status := corev1.ContainerStatus{Name: ensemble.Container, RestartCount: restarts, Ready: true}
	status.State.Running = &corev1.ContainerStateRunning{StartedAt: end}
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		ExitCode: 137, Reason: reason, StartedAt: metav1.NewTime(end.Add(-time.Minute)), FinishedAt: end,
	}
	m.Pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	return m
}

// Answer returns the member's reply to a command. A member whose role is Unknown replies with nothing.
func (m *Member) Answer(command ensemble.Command) string {
	answer, err := recorded.ReadFile("recorded/" + string(command) + ".txt")
	switch {
	case err != nil:
		panic(err)
	case m.Role == ensemble.Unknown:
		return ""
	case m.Role == ensemble.NotServing && command != ensemble.Envi:
		return "This ZooKeeper instance is not currently serving requests\n"
	}
	var membership strings.Builder
	for role, ids := range map[string][]int{"participant": m.Voters, "observer": m.Observers} {
		for _, id := range ids {
			fmt.Fprintf(&membership, "server.%d=zk-%d.zk-headless.default.svc.cluster.local:2888:3888:%s;0.0.0.0:2181\n", id+m.Offset, id-1, role)
		}
	}
	described := strings.NewReplacer(
		"Mode: leader", "Mode: "+string(m.Role), "Zxid: 0x100000023", "Zxid: "+m.Zxid.String(),
		"serverId=1", fmt.Sprint("serverId=", m.ID+m.Offset),
		"Node count: 11", fmt.Sprint("Node count: ", m.Znodes), "zk_synced_followers\t2", fmt.Sprint("zk_synced_followers\t", m.Following),
	).Replace(serverLines.ReplaceAllLiteralString(string(answer), membership.String()))
	return strings.NewReplacer(m.Edits...).Replace(described)
}

var serverLines = regexp.MustCompile(`(?m)(^server\..*\n)+`)

// Samples is an ensemble.Source that has seen the members in each of these states.
type Samples []Members

// Ask implements ensemble.Source.
func (all Samples) Ask(context.Context, ensemble.Target) *ensemble.Ensemble {
	var samples []*ensemble.Ensemble
	for i, members := range all {
		var asked []*ensemble.Member
		for ordinal, m := range members {
			if m.Pod != nil {
				asked = append(asked, m.asked(ordinal))
			}
		}
		samples = append(samples, ensemble.New("zk", time.Now().Add(time.Duration(i)*time.Second), asked))
	}
	return ensemble.Best(samples)
}

func (m *Member) asked(ordinal int) *ensemble.Member {
	answers := ensemble.Answers{}
	for _, command := range ensemble.Commands() {
		answers[command] = m.Answer(command)
	}
	asked := &ensemble.Member{Name: m.Pod.Name, Ordinal: ordinal, Pod: ensemble.PodOf(m.Pod)}
	var err error
	if asked.Report, err = answers.Read(); err != nil {
		asked.WhyUnknown = err.Error()
	}
	if ensemble.LogToRead(m.Pod, asked.Role) != nil {
		asked.Pod.Log = ensemble.ReadLog(m.Log)
	}
	return asked
}
