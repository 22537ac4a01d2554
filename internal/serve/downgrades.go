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
	maxDowngradeSeries = 2000
	otherNamespaces    = "_other"

	// The API server allows this long for one write, including its retries.
	maxWrite        = 34 * time.Second
	maxRecentWrites = 1024
)

// downgrades logs and counts the writes that were allowed only because a denial was downgraded, once for each rule.
type downgrades struct {
	total *prometheus.CounterVec

	mutex  sync.Mutex
	series sets.Set[downgradeSeries]
	recent *cache.LRUExpireCache
}

type downgradeSeries struct {
	namespace, rule string
	by              validation.Downgrade
}

func newDowngrades() *downgrades {
	return &downgrades{
		// The label is not "namespace", because Prometheus uses that name for the pod's own namespace.
		total: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: metricPrefix + "would_deny_total",
			Help: "Writes that a rule would have denied, by what downgraded the denial. Dry runs are not counted.",
		}, []string{"resource_namespace", "rule", "lifted_by"}),
		series: sets.New[downgradeSeries](),
		recent: cache.NewLRUExpireCache(maxRecentWrites),
	}
}

func (d *downgrades) report(review *admissionReview, findings validation.Findings) {
	for _, f := range findings.OnePerRule() {
		if f.DowngradedBy == "" || d.isRepeat(review, f.Rule) {
			continue
		}
		d.count(downgradeSeries{review.object.Namespace(), f.Rule.ID, f.DowngradedBy})
		slog.Info("would be denied", "uid", review.uid, "user", review.user,
			"operation", review.operation, "kind", review.objectKind,
			"namespace", review.object.Namespace(), "name", review.name(),
			"rule", f.Rule.ID, "field", response.FieldText(f.Field, maxReason), "liftedBy", f.DowngradedBy)
	}
}

func (d *downgrades) count(s downgradeSeries) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.series.Has(s) && (len(d.series) >= maxDowngradeSeries || len(kubevalidation.IsDNS1123Label(s.namespace)) > 0) {
		s.namespace = otherNamespaces
	}
	d.series.Insert(s)
	d.total.WithLabelValues(s.namespace, s.rule, string(s.by)).Inc()
}

// isRepeat detects a write that is reviewed again: in a reinvocation, in the other phase, or after a conflict. Each call has
// its own request UID, so an update is identified by the generation that it replaces, and a create by its name.
func (d *downgrades) isRepeat(review *admissionReview, rule *validation.Rule) bool {
	type write struct{ namespace, name, uid, generation, rule string }
	key := write{namespace: review.object.Namespace(), name: review.object.Name(), rule: rule.ID}
	if review.old != nil {
		key.uid, key.generation = rawjson.String(review.old.Metadata.Get("uid")), string(review.old.Metadata.Get("generation"))
	}
	// A create is validated once, so only the rules of the mutating phase can see it again.
	canRepeat := key.generation != "" || rule.AsSent
	if !canRepeat || key.name == "" || len(key.namespace)+len(key.name)+len(key.uid)+len(key.generation) > maxReason {
		return false
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if _, seen := d.recent.Get(key); seen {
		return true
	}
	d.recent.Add(key, struct{}{}, maxWrite)
	return false
}
