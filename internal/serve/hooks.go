package serve

import (
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
)

// Hook is one of the routes, without its slash.
type Hook string

// The hooks that the API server calls.
const (
	Mutate   Hook = "mutate"
	Validate Hook = "validate"
	Convert  Hook = "convert"
	// ValidateSolr validates the cluster that the Solr operator would create for a SolrCloud.
	ValidateSolr Hook = "validate-solrcloud"
)

// Hooks is the HTTP handler for all hooks. controller-runtime's own handler parses each body twice, and sets no read deadline.
type Hooks struct {
	*http.ServeMux
	reviewer   admission.Reviewer
	capacity   *capacity
	workers    *workers
	metrics    *metrics
	downgrades *downgrades
	// events is nil unless findings become Events.
	events Recorder

	draining atomic.Bool
	routes   map[Hook]*route
}

type answerFunc func(from caller, w http.ResponseWriter, body []byte) (result, *refusal)

// route is how one hook answers, and how it refuses.
type route struct {
	maxBody int64
	answer  answerFunc
	// refuse gets the part of the body that was read, so that it can echo the request's UID.
	refuse func(w http.ResponseWriter, body []byte, why *refusal)
	served atomic.Int64
}

// refusal is a request that got no verdict.
type refusal struct {
	code    int
	message string
}

func refuse(code int, format string, args ...any) *refusal {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// NewHooks returns handlers that answer with a reviewer's verdicts.
func NewHooks(reviewer *admission.Reviewer) *Hooks {
	h := &Hooks{ServeMux: http.NewServeMux(), reviewer: *reviewer, capacity: newCapacity(),
		workers: newWorkers(), metrics: newMetrics()}
	h.downgrades = newDowngrades()
	h.metrics.registry.MustRegister(h.downgrades.total)
	if collector, ok := reviewer.State.(prometheus.Collector); ok {
		h.metrics.registry.MustRegister(collector)
	}
	h.routes = map[Hook]*route{
		Mutate:       h.admissionRoute(Mutate, clusterKind, mutate),
		Validate:     h.admissionRoute(Validate, clusterKind, validate),
		ValidateSolr: h.admissionRoute(ValidateSolr, solrCloudKind, validate),
		Convert:      {maxBody: maxConversionBody, answer: convert, refuse: refuseConversion},
	}
	for hook, route := range h.routes {
		observe := h.metrics.observer(hook)
		h.HandleFunc("POST /"+string(hook), func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			outcome := h.serve(hook, route, w, r)
			observe(outcome, time.Since(began))
		})
	}
	return h
}

// Served counts the requests that a hook has answered.
func (h *Hooks) Served(hook Hook) int64 { return h.routes[hook].served.Load() }

func (h *Hooks) serve(hook Hook, route *route, w http.ResponseWriter, r *http.Request) result {
	from := caller{r, time.Now()}
	control := http.NewResponseController(w)
	body, why := h.capacity.read(from, control, route.maxBody)
	defer body.release()
	_ = control.SetWriteDeadline(time.Now().Add(maxQueueWait + writeTimeout))
	w.Header().Set("Content-Type", "application/json")
	if why != nil || h.draining.Load() {
		// A client that reconnects now reaches a replica that will stay.
		w.Header().Set("Connection", "close")
	}
	if contentType := r.Header.Get("Content-Type"); why == nil && !isJSON(contentType) {
		why = refuse(http.StatusUnsupportedMediaType, "the content type is %.80q: send application/json", contentType)
	}
	outcome := failed
	if why == nil {
		route.served.Add(1)
		outcome, why = answerSafely(from, route, w, body.data)
	}
	if why != nil {
		slog.Warn("request refused", "hook", hook, "code", why.code, "reason", why.message)
		route.refuse(w, body.data, why)
		return failed
	}
	return outcome
}

func isJSON(contentType string) bool {
	if contentType != "application/json" {
		contentType, _, _ = mime.ParseMediaType(contentType)
	}
	return contentType == "application/json"
}

func answerSafely(from caller, route *route, w http.ResponseWriter, body []byte) (outcome result, why *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			// The cause could quote the object, so only its type is logged.
			slog.Error("panic in a request", "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
			why = refuse(http.StatusInternalServerError, "the webhook hit a bug on this request: its log has the stack")
		}
	}()
	return route.answer(from, w, body)
}

// httpStatus returns 200 for a malformed review, so that the API server reads the answer and shows it to the user. The
// webhook's own failures keep their error status, so that failurePolicy decides.
func (r *refusal) httpStatus(uid string) int {
	if r.code == http.StatusBadRequest && uid != "" {
		return http.StatusOK
	}
	return r.code
}
