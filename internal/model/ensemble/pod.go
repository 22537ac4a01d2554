package ensemble

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
	// Started is when ZooKeeper's container last did, or else Since.
	Started time.Time
	// Deadline is when a terminating pod should be gone, and zero for any other.
	Deadline time.Time
	// Runs is set unless ZooKeeper's container is known not to.
	Runs bool
	// Obstacle says what keeps a pod from being Ready, if its status tells.
	Obstacle string
	// HasFailed is set if the obstacle is an error, which waiting is unlikely to end.
	HasFailed bool
	// CrashLoops is set if a container keeps exiting.
	CrashLoops bool
	// LogCause is the error that the end of ZooKeeper's log names, in words that this package knows.
	LogCause string
}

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
			p.Obstacle = "no node takes it (" + plaintext.Clip(cmp.Or(condition.Message, condition.Reason), longest) + ")"
		}
	}
	p.Started = p.Since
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

// readContainer takes no message from the status, since that may repeat an image's credentials or a command line.
func (p *Pod) readContainer(status corev1.ContainerStatus) {
	// A member exits once or twice in an ordinary start, if it asks to join while another does.
	const ordinaryRestarts = 2
	var waiting string
	if status.State.Waiting != nil {
		waiting = status.State.Waiting.Reason
	}
	isBackingOff := waiting == "CrashLoopBackOff"
	p.CrashLoops = isBackingOff && status.RestartCount > ordinaryRestarts
	switch exit := p.lastExit(status); {
	case exit != nil && (waiting == "" || isBackingOff):
		p.Obstacle, p.HasFailed = fmt.Sprintf("the container %s exits with %d", status.Name, exit.ExitCode), true
		if exit.Reason == "OOMKilled" {
			p.Obstacle = fmt.Sprintf("the container %s is killed for its memory (OOMKilled)", status.Name)
		}
	case waiting != "" && waiting != "PodInitializing":
		p.Obstacle = fmt.Sprintf("the container %s waits with %s", status.Name, plaintext.Quote(waiting))
		p.HasFailed = waiting != "ContainerCreating"
	}
}

// LogToRead returns the options for the log that may say why a pod is not Ready, or nil if there is none.
func LogToRead(pod *corev1.Pod) *corev1.PodLogOptions {
	const lines, bytes = 200, 256 << 10
	p, status := PodOf(pod), statusOf(pod)
	hasExited := p.lastExit(status) != nil
	if p.IsReady || p.IsTerminating() || !p.Runs && !hasExited && status.RestartCount == 0 {
		return nil
	}
	return &corev1.PodLogOptions{
		Container: Container, Previous: hasExited && status.State.Terminated == nil,
		TailLines: new(int64(lines)), LimitBytes: new(int64(bytes)),
	}
}

// NotInPeerList is the cause when a member starts on the disk of one that has left the ensemble.
const NotInPeerList = "not in the peer list"

// The start script traces its commands, so a log can hold a password. Only these words are ever taken from it.
var knownCauses = []string{
	NotInPeerList,
	"No space left on device",
	"Permission denied",
	"Read-only file system",
	"Address already in use",
	"Snapshot directory has log files",
	"No snapshot found, but there are log entries",
	"Unable to load database on disk",
	"Invalid config",
	"Unrecognized VM option",
	"Could not create the Java Virtual Machine",
	"Error occurred during initialization of VM",
	"OutOfMemoryError",
	"Node failed to register",
}

var javaException = regexp.MustCompile(
	`(?m)^(?:Exception in thread "main" |Caused by: )(?:[a-z]+\.)+([A-Z][A-Za-z$]{0,80}(?:Exception|Error))\b`)

// CauseIn returns a known error that a log names, or else the class of the exception that ended the JVM, or "".
func CauseIn(log string) string {
	for _, cause := range knownCauses {
		if strings.Contains(log, cause) {
			return cause
		}
	}
	if all := javaException.FindAllStringSubmatch(log, -1); all != nil {
		return strings.Clone(all[len(all)-1][1])
	}
	return ""
}
