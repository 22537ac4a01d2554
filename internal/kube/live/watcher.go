package live

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Deadline is how long one request's reads may take.
const Deadline = time.Second

// The webhook watches only the kinds that administrators write, since tenants could grow a cache without limit.
var mirrored = []*state.Kind{state.Nodes.Kind, state.PVs.Kind, state.StorageClasses.Kind, state.PriorityClasses.Kind}

// Watcher is the webhook's state.Source. It never asks for a Secret, and is a prometheus.Collector of its failed reads.
type Watcher struct {
	prometheus.Collector
	failures *prometheus.CounterVec
	client   *client
	limits   *tenantLimits
	mirrors  map[*state.Kind]*mirror
	domain   string
	// namespaces are those with cluster checks. Empty means all.
	namespaces []string
}

// NewWatcher makes no request before Run. domain is the DNS domain of Services, or empty. If namespaces are given,
// only those get cluster checks.
func NewWatcher(config *rest.Config, domain string, namespaces ...string) (*Watcher, error) {
	config = rest.CopyConfig(config)
	// A timeout for all requests would cut every watch.
	config.Timeout = 0
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	// A read of the latest version waits for etcd, and a list for up to 100 ms more.
	c.version = "0"
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "zookeeper_webhook_state_read_failures_total",
		Help: "Reads for the cluster checks that left a request without a fact, by resource and reason.",
	}, []string{"resource", "reason"})
	w := &Watcher{
		Collector: failures, failures: failures, client: c, limits: newTenantLimits(),
		mirrors: map[*state.Kind]*mirror{}, domain: domain, namespaces: namespaces,
	}
	for _, kind := range mirrored {
		w.mirrors[kind] = newMirror(kind, c)
	}
	// Series start at zero, so that an alert sees the first failure as a rise.
	for _, reason := range []string{"forbidden", "timeout", "error"} {
		failures.WithLabelValues(helm.FluxResource.Resource, reason)
		for _, kind := range withoutSecrets(state.Kinds()) {
			failures.WithLabelValues(kind.Resource.Resource, reason)
		}
	}
	return w, nil
}

func withoutSecrets(kinds []*state.Kind) []*state.Kind {
	return slices.DeleteFunc(kinds, func(kind *state.Kind) bool { return kind == state.Secrets.Kind })
}

// Run keeps the mirrors current until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var mirrors sync.WaitGroup
	for _, m := range w.mirrors {
		mirrors.Go(func() { m.run(ctx) })
	}
	mirrors.Wait()
}

// Read implements state.Source. It takes at most Deadline, and half of the time that the request has left.
// The snapshot counts towards its namespace's share of the memory until the request's context ends.
func (w *Watcher) Read(request context.Context, q state.Query) *state.Snapshot {
	q = q.Within(w.namespaces)
	limit := Deadline
	if end, ok := request.Deadline(); ok {
		limit = min(limit, time.Until(end)/2)
	}
	ctx, cancel := context.WithTimeout(request, limit)
	defer cancel()
	limited := *w.client
	limited.limits = requestLimits{w.limits, request}

	mayUninstall := make(chan bool, 1)
	go func() {
		may, err := limited.fluxMayUninstall(ctx, q)
		w.count(helm.FluxResource.Resource, err)
		mayUninstall <- may
	}()
	snapshot := inParallel(withoutSecrets(q.Kinds()), func(kind *state.Kind) state.Set {
		set, err := w.answer(ctx, &limited, kind, q)
		w.count(kind.Resource.Resource, err)
		return set
	})
	snapshot.Domain, snapshot.FluxMayUninstall, snapshot.AtAdmission = w.domain, <-mayUninstall, true
	return snapshot
}

func (w *Watcher) count(resource string, failure error) {
	if failure != nil {
		w.failures.WithLabelValues(resource, reasonOf(failure)).Inc()
		slog.Debug("a read for the cluster checks failed", "resource", resource, "error", failure.Error())
	}
}

func (w *Watcher) answer(ctx context.Context, c *client, kind *state.Kind, q state.Query) (state.Set, error) {
	m := w.mirrors[kind]
	if m == nil {
		return c.answer(ctx, kind, q)
	}
	if kind == state.Nodes.Kind || kind == state.PVs.Kind {
		// There are too many of these to list during one request.
		select {
		case <-m.tried:
		case <-ctx.Done():
		}
		return m.answer()
	}
	if set, err := m.answer(); err == nil {
		return set, nil
	}
	return c.answer(ctx, kind, q)
}

// DomainOf finds the DNS domain of Services in a pod's resolv.conf, where the kubelet puts NAMESPACE.svc.DOMAIN,
// svc.DOMAIN and DOMAIN first in the search list. It returns "" for any other file.
func DomainOf(resolvConf string) string {
	for line := range strings.Lines(resolvConf) {
		words := strings.Fields(line)
		if len(words) >= 4 && words[0] == "search" && words[2] == "svc."+words[3] &&
			strings.HasSuffix(words[1], "."+words[2]) {
			return strings.TrimSuffix(words[3], ".")
		}
	}
	return ""
}
