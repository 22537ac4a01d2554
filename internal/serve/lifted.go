package serve

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const (
	// Beyond this many series, further namespaces share one label value, which is not a valid namespace name.
	maxLiftedSeries = 2000
	otherNamespaces = "_other"

	// The API server allows this long for one write, including its retries.
	maxWrite        = 34 * time.Second
	maxRecentWrites = 1024
)

// liftedDenials logs and counts the writes that were admitted only because a denial was lifted, once for each rule.
type liftedDenials struct {
	total *prometheus.CounterVec

	mutex  sync.Mutex
	series sets.Set[liftedSeries]
	recent *cache.LRUExpireCache
}

type liftedSeries struct {
	namespace, rule string
	by              validation.Downgrade
}

func newLiftedDenials() *liftedDenials {
	return &liftedDenials{
		// Prometheus would rename a label "namespace", which it gives to the pod's own.
		total: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "would_deny_total",
			Help: "Writes that a rule would have denied, by what lifted the denial. No dry run counts.",
		}, []string{"resource_namespace", "rule", "lifted_by"}),
		series: sets.New[liftedSeries](),
		recent: cache.NewLRUExpireCache(maxRecentWrites),
	}
}

func (l *liftedDenials) report(review *admissionReview, findings validation.Findings) {
	for _, f := range findings.OnePerRule() {
		if f.DowngradedBy == "" || l.isRepeat(review, f.Rule) {
			continue
		}
		l.count(liftedSeries{review.object.Namespace(), f.Rule.ID, f.DowngradedBy})
		slog.Info("would be denied", "uid", review.uid, "user", review.user,
			"operation", review.operation, "kind", review.objectKind,
			"namespace", review.object.Namespace(), "name", review.name(),
			"rule", f.Rule.ID, "field", response.FieldText(f.Field, maxReason), "liftedBy", f.DowngradedBy)
	}
}

func (l *liftedDenials) count(s liftedSeries) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.series.Has(s) && (len(l.series) >= maxLiftedSeries || len(kubevalidation.IsDNS1123Label(s.namespace)) > 0) {
		s.namespace = otherNamespaces
	}
	l.series.Insert(s)
	l.total.WithLabelValues(s.namespace, s.rule, string(s.by)).Inc()
}

// isRepeat spots a write that is reviewed again: in a reinvocation, in the other phase, or after a conflict. Each call
// has a request UID of its own, so an update is known by the generation that it replaces, and a create by its name.
func (l *liftedDenials) isRepeat(review *admissionReview, rule *validation.Rule) bool {
	type write struct{ namespace, name, uid, generation, rule string }
	key := write{namespace: review.object.Namespace(), name: review.object.Name(), rule: rule.ID}
	if review.old != nil {
		key.uid, key.generation = rawjson.String(review.old.Metadata.Get("uid")), string(review.old.Metadata.Get("generation"))
	}
	// A create is validated once, so only the rules of the mutating phase can meet it again.
	canRepeat := key.generation != "" || rule.AsSent
	if !canRepeat || key.name == "" || len(key.namespace)+len(key.name)+len(key.uid)+len(key.generation) > maxReason {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if _, seen := l.recent.Get(key); seen {
		return true
	}
	l.recent.Add(key, struct{}{}, maxWrite)
	return false
}
