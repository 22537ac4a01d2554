// Package events records the findings of a write as Events, for users whose tools show no warnings.
package events

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record/util"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/fairshare"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The reasons of our Events, for use with "kubectl get events --field-selector".
const (
	reasonDenied        = "Denied"
	reasonWouldBeDenied = "WouldBeDenied"
	reasonExempted      = "Exempted"
	reasonWarned        = "Warned"
)

const (
	component = "zookeeper-webhook"
	// The correlator combines ten or more Events with the same reason into one.
	maxEventsPerWrite = 8
	maxMessageLength  = 1000
	// One namespace can fill half of the queue.
	maxQueuedEvents = 1024
)

// Write is a create or an update that is not a dry run.
type Write struct {
	Namespace, Name string
	// UID is empty for a create that was denied, or that is still in the mutating phase.
	UID      types.UID
	Findings validation.Findings
}

// Recorder queues Events by namespace, and writes them in turns. It is a prometheus.Collector of the Events that were
// lost.
type Recorder struct {
	*sink
	clusters metadata.Getter
	room     *fairshare.Budget
	queue    *fairshare.Queue[queuedEvent]
}

// queuedEvent counts against the queue's limit until release is called.
type queuedEvent struct {
	*corev1.Event
	release func()
}

// NewRecorder writes in the background until ctx ends.
func NewRecorder(ctx context.Context, client *kube.Client) (*Recorder, error) {
	to, err := newSink(ctx, client.Config)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		sink: to, clusters: client.Metadata.Resource(kube.Clusters(api.V1beta1)),
		room: fairshare.NewBudget(maxQueuedEvents), queue: fairshare.NewQueue[queuedEvent](),
	}
	go r.queue.Consume(ctx, func(event queuedEvent) {
		defer event.release()
		r.write(event.Event)
	})
	return r, nil
}

// Record never waits. If the queue is full, the Events are dropped and counted.
func (r *Recorder) Record(w Write) {
	const mayBePrefix = true
	if len(apivalidation.NameIsDNSSubdomain(w.Name, mayBePrefix)) > 0 {
		// The API server has not generated the name yet, or will refuse it.
		return
	}
	cluster := corev1.ObjectReference{
		APIVersion: api.V1beta1.APIVersion(), Kind: api.Kind, Namespace: w.Namespace, Name: w.Name, UID: w.UID,
	}
	notes := notesOn(w.Findings)
	if w.UID != "" || w.Findings.Denied() {
		r.enqueue(cluster, notes)
		return
	}
	release, hasRoom := r.room.Reserve(w.Namespace, len(notes))
	if !hasRoom {
		r.dropped.WithLabelValues(queueFull).Add(float64(len(notes)))
		return
	}
	go func() {
		mayExist := r.awaitUID(&cluster)
		release()
		if mayExist {
			r.enqueue(cluster, notes)
		}
	}()
}

func (r *Recorder) enqueue(cluster corev1.ObjectReference, notes []note) {
	for _, n := range notes {
		if release, hasRoom := r.room.Reserve(cluster.Namespace, 1); hasRoom {
			r.queue.Push(cluster.Namespace, queuedEvent{n.event(cluster), release})
		} else {
			r.dropped.WithLabelValues(queueFull).Inc()
		}
	}
}

// awaitUID waits for a new object's UID, which "kubectl describe" uses to find Events. It returns false if the object is
// never stored.
func (r *Recorder) awaitUID(cluster *corev1.ObjectReference) (mayExist bool) {
	// These pauses add up to the longest that a write can take.
	tries := wait.Backoff{Duration: 150 * time.Millisecond, Factor: 3, Steps: 7}
	ctx, cancel := context.WithTimeout(r.running, time.Minute)
	defer cancel()
	err := wait.ExponentialBackoffWithContext(ctx, tries, func(ctx context.Context) (bool, error) {
		stored, err := r.clusters.Namespace(cluster.Namespace).Get(ctx, cluster.Name, metav1.GetOptions{})
		if err == nil {
			cluster.UID = stored.UID
		}
		return !apierrors.IsNotFound(err), nil
	})
	return err == nil
}

type note struct{ reason, message string }

func (n note) event(cluster corev1.ObjectReference) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: cluster.Namespace, Name: util.GenerateEventName(cluster.Name, now.UnixNano())},
		InvolvedObject: cluster, Source: corev1.EventSource{Component: component}, ReportingController: component,
		Type: corev1.EventTypeWarning, Reason: n.reason, Message: n.message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}

// notesOn returns the first finding of each rule, most serious first. For a denied write it returns only the denials.
func notesOn(findings validation.Findings) (notes []note) {
	if findings.Denied() {
		findings = findings.Denials()
	}
	firsts := findings.OnePerRule()
	for _, f := range firsts[:min(len(firsts), maxEventsPerWrite)] {
		notes = append(notes, note{reasonFor(f), response.Line(f, maxMessageLength)})
	}
	if rest := firsts[len(notes):]; len(rest) > 0 {
		message := fmt.Sprintf(`spec: %d more rules have findings: "webhook check" lists them all [more-findings]`, len(rest))
		notes = append(notes, note{reasonFor(rest[0]), message})
	}
	return notes
}

func reasonFor(f validation.Finding) string {
	switch {
	case f.Severity == validation.Deny:
		return reasonDenied
	case f.DowngradedBy == validation.DowngradedByWarnOnly:
		return reasonWouldBeDenied
	case f.DowngradedBy != "":
		return reasonExempted
	default:
		return reasonWarned
	}
}
