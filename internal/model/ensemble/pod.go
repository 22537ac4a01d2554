package ensemble

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Container is the name that the operator gives ZooKeeper's container.
const Container = "zookeeper"

// Pod is what Kubernetes says about a member.
type Pod struct {
	Node string
	// Revision names the StatefulSet's template from which the pod was made.
	Revision string
	IsReady  bool
	// Since is when IsReady last changed.
	Since time.Time
	// Started is when ZooKeeper's container last started, or else Since.
	Started time.Time
	// Deadline is when a terminating pod should be gone, and zero for any other.
	Deadline time.Time
	// Runs is set unless ZooKeeper's container is known not to be running.
	Runs bool
	// Obstacle says why the pod is not Ready, if the pod's status gives a reason.
	Obstacle string
	// HasFailed is set if the obstacle is an error, which waiting is unlikely to end.
	HasFailed bool
	// CrashLoops is set if a container keeps exiting.
	CrashLoops bool
	// Kills is zero unless ZooKeeper's container last ended by a signal.
	Kills Kills
	// Log is what the end of ZooKeeper's log says.
	Log Log
}

// Kills describes a container that has been killed.
type Kills struct {
	// Restarts counts the container's restarts, whatever their cause.
	Restarts int32
	// Last is when the container was killed, after running for Lifetime.
	Last     time.Time
	Lifetime time.Duration
	// ForMemory is set if the container exceeded its memory limit.
	ForMemory bool
}

// Recur reports whether the container keeps being killed: it has restarted several times, its last run was shorter than a
// day, and its current run is not yet much longer than the last.
func (k Kills) Recur(now time.Time) bool {
	const atLeast = 5 * time.Minute
	return k.Restarts > ordinaryRestarts && k.Lifetime < 24*time.Hour && now.Sub(k.Last) < max(atLeast, 3*k.Lifetime)
}

// A member exits once or twice in an ordinary start, if it asks to join while another does.
const ordinaryRestarts = 2

// A pod's status keeps only its last exit, so killsOf counts the earlier restarts as kills too.
func killsOf(status corev1.ContainerStatus) Kills {
	const bySIGKILL, bySIGTERM = 137, 143
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if exit == nil || exit.ExitCode != bySIGKILL && exit.ExitCode != bySIGTERM && exit.Reason != oomKilled {
		return Kills{}
	}
	return Kills{
		Restarts: status.RestartCount, Last: exit.FinishedAt.Time, Lifetime: exit.FinishedAt.Sub(exit.StartedAt.Time),
		ForMemory: exit.Reason == oomKilled,
	}
}

const oomKilled = "OOMKilled"

// IsTerminating reports whether the pod has been deleted.
func (p *Pod) IsTerminating() bool { return !p.Deadline.IsZero() }

// PodOf reads a pod's status.
func PodOf(pod *corev1.Pod) Pod {
	p := Pod{
		Node: pod.Spec.NodeName, Revision: pod.Labels[appsv1.StatefulSetRevisionLabel], Since: pod.CreationTimestamp.Time,
		Runs: pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodUnknown,
	}
	if pod.DeletionTimestamp != nil {
		p.Deadline = pod.DeletionTimestamp.Time
	}
	if status := statusOf(pod); status.State.Waiting != nil || status.State.Terminated != nil {
		p.Runs = false
	}
	for _, condition := range pod.Status.Conditions {
		// A condition with no time would otherwise seem to have lasted for ever.
		since := cmp.Or(condition.LastTransitionTime.Time, pod.CreationTimestamp.Time)
		switch {
		case condition.Type == corev1.PodReady:
			p.IsReady, p.Since = condition.Status == corev1.ConditionTrue, since
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			const longest = 200
			p.Since = since
			p.Obstacle = "it cannot be scheduled (" + plaintext.Clip(cmp.Or(condition.Message, condition.Reason), longest) + ")"
		}
	}
	p.Started, p.Kills = p.Since, killsOf(statusOf(pod))
	if running := statusOf(pod).State.Running; running != nil {
		p.Started = running.StartedAt.Time
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !p.IsReady && !status.Ready && !p.HasFailed {
			p.readContainer(status)
		}
	}
	return p
}

func statusOf(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == Container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// lastExit returns how a container ended while its pod was not Ready, or nil.
func (p *Pod) lastExit(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	// The exit that ends a pod's readiness comes a moment before the condition changes.
	if exit == nil || status.State.Running != nil && exit.FinishedAt.Time.Before(p.Since.Add(-time.Minute)) {
		return nil
	}
	return exit
}

// readContainer copies no message from the status, since a message may contain an image's credentials or a command line.
func (p *Pod) readContainer(status corev1.ContainerStatus) {
	var waiting string
	if status.State.Waiting != nil {
		waiting = status.State.Waiting.Reason
	}
	isBackingOff := waiting == "CrashLoopBackOff"
	p.CrashLoops = isBackingOff && status.RestartCount > ordinaryRestarts
	switch exit := p.lastExit(status); {
	case exit != nil && (waiting == "" || isBackingOff):
		p.Obstacle, p.HasFailed = fmt.Sprintf("the container %s exits with %d", status.Name, exit.ExitCode), true
		if exit.Reason == oomKilled {
			p.Obstacle = fmt.Sprintf("the container %s runs out of memory (OOMKilled)", status.Name)
		}
	case waiting != "" && waiting != "PodInitializing":
		p.Obstacle = fmt.Sprintf("the container %s waits with %s", status.Name, plaintext.Quote(waiting))
		p.HasFailed = waiting != "ContainerCreating"
	}
}
