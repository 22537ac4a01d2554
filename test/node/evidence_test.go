//go:build node

package node

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// noise is the scripts' trace, the frames of stack traces, and ZooKeeper's running commentary.
var noise = regexp.MustCompile(`^(\++ |\s+at |\s+\.\.\. |\s*$)|\] - (INFO|DEBUG) |(Send|Recv)Worker|InterruptedException|Clobbering`)

func containerStatuses(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// describePods changes whenever an ensemble makes progress.
func describePods(pods []corev1.Pod) string {
	var text strings.Builder
	for _, pod := range pods {
		fmt.Fprintf(&text, "%s: %s %s ready=%t terminating=%t", pod.Name, pod.Status.Phase, pod.Status.Reason,
			podutils.IsPodReady(&pod), pod.DeletionTimestamp != nil)
		for _, container := range containerStatuses(pod) {
			if last := container.LastTerminationState.Terminated; last != nil {
				fmt.Fprintf(&text, ", %s ended with %d (%s), %d restarts", container.Name, last.ExitCode, last.Reason, container.RestartCount)
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

// evidence is what a person would look at: the pods, their warnings, and the logs of those in trouble.
func (e *ensemble) evidence(pods []corev1.Pod) string {
	var text strings.Builder
	text.WriteString(describePods(pods))
	for _, pod := range pods {
		var events corev1.EventList
		own := client.MatchingFields{"involvedObject.name": pod.Name, "type": corev1.EventTypeWarning}
		check(e.t, kube.List(e.t.Context(), &events, client.InNamespace(namespace), own))
		for _, event := range events.Items {
			// Every pod waits for its PVC at first. The scheduler's last word is in the conditions.
			if event.Reason != "FailedScheduling" {
				fmt.Fprintf(&text, "%s: %s: %s\n", pod.Name, event.Reason, digest(event.Message, 3))
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				fmt.Fprintf(&text, "%s: %s: %s\n", pod.Name, condition.Reason, condition.Message)
			}
		}
		for _, container := range containerStatuses(pod) {
			if container.State.Waiting != nil {
				fmt.Fprintf(&text, "%s: %s waits with %s\n", pod.Name, container.Name, container.State.Waiting.Reason)
			}
			fmt.Fprintf(&text, "log of %s in %s:\n  %s\n", container.Name, pod.Name, e.log(pod.Name, container))
		}
	}
	return text.String()
}

// log prefers a run that has ended, since the present one may not have come to its error yet.
func (e *ensemble) log(pod string, container corev1.ContainerStatus) string {
	previous := container.LastTerminationState.Terminated != nil && container.State.Terminated == nil
	log, err := e.fetchLog(pod, container.Name, previous)
	// The kubelet keeps one ended run, and may just have replaced the one that the status names.
	for attempt := 0; attempt < 6 && strings.HasPrefix(string(log), "unable to retrieve"); attempt++ {
		time.Sleep(time.Second)
		previous = !previous
		log, err = e.fetchLog(pod, container.Name, previous)
	}
	if err != nil {
		return err.Error()
	}
	return digest(string(log), 12)
}

func (e *ensemble) fetchLog(pod, container string, previous bool) ([]byte, error) {
	options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(2000))}
	return clientset.CoreV1().Pods(namespace).GetLogs(pod, options).DoRaw(e.t.Context())
}

// digest returns the last lines that say something.
func digest(text string, count int) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if !noise.MatchString(line) {
			lines = append(lines, fmt.Sprintf("%.500s", line))
		}
	}
	return strings.Join(lines[max(0, len(lines)-count):], "\n  ")
}
