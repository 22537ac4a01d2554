// Package events writes the findings on a write as Events, for those whose tools show no warning.
package events

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The reasons of our Events, which "kubectl get events --field-selector" can pick.
const (
	reasonDenied        = "Denied"
	reasonWouldBeDenied = "WouldBeDenied"
	reasonExempted      = "Exempted"
	reasonWarned        = "Warned"
)

const (
	component = "zookeeper-webhook"
	// From ten Events of one reason on, the recorder folds them into one.
	mostPerWrite   = 8
	longestMessage = 1000
	mostAwaited    = 256
)

// Write is a create or an update that was no dry run.
type Write struct {
	Namespace, Name string
	// UID is empty for a create that was denied, or that has not passed the mutating phase.
	UID      types.UID
	Findings validation.Findings
}

// Recorder is client-go's, which queues, counts repeats and limits each cluster's rate. It is a prometheus.Collector of its failures.
type Recorder struct {
	prometheus.Collector
	recorder record.EventRecorder
	clusters metadata.Getter
	awaited  *semaphore.Weighted
	running  context.Context
}

// NewRecorder writes in the background until ctx ends.
func NewRecorder(ctx context.Context, client *kube.Client) (*Recorder, error) {
	to, err := newSink(ctx, client.Config)
	if err != nil {
		return nil, err
	}
	// The library would log each failure, and with it a message that may quote the spec. The sink logs instead.
	quiet := logr.NewContext(ctx, logr.Discard())
	limits := record.CorrelatorOptions{SpamKeyFunc: rateKey}
	broadcaster := record.NewBroadcaster(record.WithContext(quiet), record.WithCorrelatorOptions(limits))
	broadcaster.StartRecordingToSink(to)
	return &Recorder{
		Collector: to.failures,
		recorder:  broadcaster.NewRecorder(nil, corev1.EventSource{Component: component}).WithLogger(logr.Discard()),
		clusters:  client.Metadata.Resource(kube.Clusters(api.V1beta1)),
		awaited:   semaphore.NewWeighted(mostAwaited),
		running:   ctx,
	}, nil
}

// rateKey leaves out the UID, which is new on each try of a create. With the reason, warnings never crowd out a denial.
func rateKey(event *corev1.Event) string {
	return event.InvolvedObject.Namespace + "/" + event.InvolvedObject.Name + "/" + event.Reason
}

// Record never waits. What finds no room is dropped.
func (r *Recorder) Record(w Write) {
	const mayBePrefix = true
	if len(apivalidation.NameIsDNSSubdomain(w.Name, mayBePrefix)) > 0 {
		// The API server is yet to make up the name, or to refuse it.
		return
	}
	cluster := &corev1.ObjectReference{
		APIVersion: api.V1beta1.APIVersion(), Kind: api.Kind, Namespace: w.Namespace, Name: w.Name, UID: w.UID,
	}
	notes := notesOn(w.Findings)
	if w.UID != "" || w.Findings.Denied() || !r.awaited.TryAcquire(1) {
		r.emit(cluster, notes)
		return
	}
	go func() {
		defer r.awaited.Release(1)
		if r.awaitUID(cluster) {
			r.emit(cluster, notes)
		}
	}()
}

// awaitUID looks up what "kubectl describe" finds Events by. It is false if the create came to nothing.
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

func (r *Recorder) emit(cluster *corev1.ObjectReference, notes []note) {
	for _, n := range notes {
		r.recorder.Event(cluster, corev1.EventTypeWarning, n.reason, n.message)
	}
}

type note struct{ reason, message string }

// notesOn gives the first finding of each rule, most serious first. Of a write that was denied, only the denials matter.
func notesOn(findings validation.Findings) (notes []note) {
	if findings.Denied() {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f validation.Finding) bool { return f.Severity != validation.Deny })
	}
	firsts := findings.OnePerRule()
	for _, f := range firsts[:min(len(firsts), mostPerWrite)] {
		notes = append(notes, note{reasonFor(f), admission.Line(f, longestMessage)})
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
	case f.LiftedBy == validation.LiftedByWarnOnly:
		return reasonWouldBeDenied
	case f.LiftedBy != "":
		return reasonExempted
	default:
		return reasonWarned
	}
}
