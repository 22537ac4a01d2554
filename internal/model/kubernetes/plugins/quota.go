package plugins

import (
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Ledger tracks a namespace's quotas while objects of one kind are created and deleted.
type Ledger struct {
	kind      *state.Kind
	evaluator quota.Evaluator
	quotas    []corev1.ResourceQuota
}

// NewLedger starts from the usage that the quotas record. If the caller cannot tell which of its own objects are in
// that usage, knowsOwn is false and the ledger starts from zero, so that it refuses only what can never fit.
func NewLedger(kind *state.Kind, snapshot *state.Snapshot, knowsOwn bool) *Ledger {
	l := &Ledger{kind: kind, evaluator: evaluatorOf(kind)}
	for stored := range state.Quotas.All(snapshot) {
		q := corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: stored.Name}, Spec: stored.Spec}
		// The status starts empty, and lags behind an edit of the limits.
		q.Status.Hard, q.Status.Used = stored.Spec.Hard, corev1.ResourceList{}
		counted := l.evaluator.MatchingResources(quota.ResourceNames(q.Status.Hard))
		if len(counted) == 0 {
			continue
		}
		for _, name := range counted {
			q.Status.Used[name] = resource.Quantity{}
		}
		if knowsOwn {
			if len(quota.Mask(stored.Status.Used, counted)) < len(counted) {
				q.Status.Used = quota.Add(q.Status.Used, l.usageInSnapshot(&q, snapshot))
			}
			maps.Copy(q.Status.Used, stored.Status.Used)
		}
		l.quotas = append(l.quotas, q)
	}
	return l
}

func evaluatorOf(kind *state.Kind) quota.Evaluator {
	switch kind {
	case state.Pods.Kind:
		return core.NewPodEvaluator(nil, clock.RealClock{})
	case state.PVCs.Kind:
		return core.NewPersistentVolumeClaimEvaluator(nil)
	case state.Services.Kind:
		return core.NewServiceEvaluator(nil)
	case state.ConfigMaps.Kind:
		return generic.NewObjectCountEvaluator(kind.Resource.GroupResource(), nil, corev1.ResourceConfigMaps)
	default:
		return generic.NewObjectCountEvaluator(kind.Resource.GroupResource(), nil, "")
	}
}

func (l *Ledger) usageInSnapshot(q *corev1.ResourceQuota, snapshot *state.Snapshot) (total corev1.ResourceList) {
	for _, object := range snapshot.Sets[l.kind].Objects {
		total = quota.Add(total, l.usage(q, object.(runtime.Object)))
	}
	return total
}

func (l *Ledger) usage(q *corev1.ResourceQuota, object runtime.Object) corev1.ResourceList {
	if matches, err := l.evaluator.Matches(q, object); err != nil || !matches {
		return nil
	}
	// Usage fails only on an object of another kind.
	usage, _ := l.evaluator.Usage(object)
	return quota.Mask(usage, quota.ResourceNames(q.Status.Hard))
}

// Release takes a deleted object off the quotas.
func (l *Ledger) Release(object runtime.Object) {
	for i := range l.quotas {
		q := &l.quotas[i]
		q.Status.Used = quota.SubtractWithNonNegativeResult(q.Status.Used, l.usage(q, object))
	}
}

// Refusal says why a quota refuses an object. If several resources are exceeded, it names the first.
type Refusal struct {
	Quota, Resource string
	// Requested, Used and Limit are set if the object asks for too much.
	Requested, Used, Limit string
	// Containers names those that do not set a resource which the quota requires.
	Containers []string
}

// The plugin gives its reasons only as text.
var (
	exceeded = regexp.MustCompile(`exceeded quota: (\S+), requested: ([^=]+)=([^,]+).*, used: [^=]+=([^,]+).*, limited: [^=]+=([^,]+)`)
	lacking  = regexp.MustCompile(`failed quota: (\S+): must specify (\S+) for: ([^;]+)`)
)

// refusalOf returns nil for an error that is about no limit, such as a quota's malformed selector.
func refusalOf(err error) *Refusal {
	if parts := exceeded.FindStringSubmatch(err.Error()); parts != nil {
		return &Refusal{Quota: parts[1], Resource: parts[2], Requested: parts[3], Used: parts[4], Limit: parts[5]}
	}
	if parts := lacking.FindStringSubmatch(err.Error()); parts != nil {
		return &Refusal{Quota: parts[1], Resource: parts[2], Containers: strings.Split(parts[3], ",")}
	}
	return nil
}

// Create charges a new object, or returns why the API server would refuse it.
func (l *Ledger) Create(object runtime.Object) *Refusal {
	return l.check(admission.Create, object, nil)
}

// UpdateService is Create for what an edit adds to a Service.
func (l *Ledger) UpdateService(service, old *corev1.Service) *Refusal {
	// The evaluator treats an object as already charged only if it has a resourceVersion.
	stored := *old
	stored.ResourceVersion = "1"
	return l.check(admission.Update, service, &stored)
}

func (l *Ledger) check(operation admission.Operation, object, old runtime.Object) *Refusal {
	if len(l.quotas) == 0 {
		return nil
	}
	request := admission.NewAttributesRecord(object, old, schema.GroupVersionKind{}, "", "child",
		l.kind.Resource, "", operation, nil, false, nil)
	charged, err := resourcequota.CheckRequest(l.quotas, request, l.evaluator, nil)
	if err != nil {
		return refusalOf(err)
	}
	l.quotas = charged
	return nil
}
