package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// These apply unless --request-timeout sets a limit.
const (
	queryTimeout = 10 * time.Second
	listTimeout  = 2 * time.Minute
)

// Reader is the state.Source of a command. It reads with its user's rights, and also reads policies and Secrets' keys.
type Reader struct {
	api    *kube.Client
	client *client
	// listsAll is set if each namespaced kind is listed once for all clusters, and not read again for each.
	listsAll  bool
	namespace string
	// checked are the namespaces with cluster checks. Empty means all.
	checked []string

	readPolicies sync.Once
	policies     *state.Policies

	mutex sync.Mutex
	lists map[listKey]*listing
	// unseen has the resources that could not be read, by reason.
	unseen map[string]sets.Set[string]
	// failures has an error for each of those resources.
	failures map[string]error
}

// listKey has an empty namespace for a list across all namespaces.
type listKey struct {
	kind      *state.Kind
	namespace string
}

// NewReader suits a few clusters: it asks for what each needs, and lists nodes, classes and volumes once.
func NewReader(api *kube.Client) (*Reader, error) {
	c, err := newClient(api.Config)
	if err != nil {
		return nil, err
	}
	return &Reader{
		api: api, client: c, lists: map[listKey]*listing{}, unseen: map[string]sets.Set[string]{}, failures: map[string]error{},
	}, nil
}

// NewLister suits all clusters of a namespace, or of every one if that is empty: it lists each kind at most once.
// If checked names namespaces, only those get cluster checks, and each is listed by itself.
func NewLister(api *kube.Client, namespace string, checked ...string) (*Reader, error) {
	r, err := NewReader(api)
	if err != nil {
		return nil, err
	}
	r.listsAll, r.namespace, r.checked = true, namespace, checked
	return r, nil
}

// Read implements state.Source.
func (r *Reader) Read(ctx context.Context, q state.Query) *state.Snapshot {
	q = q.Within(r.checked)
	answer := func(kind *state.Kind) state.Set { return r.answer(ctx, kind, q) }
	if q.NoPolicies {
		return inParallel(q.Kinds(), answer)
	}
	var policies sync.WaitGroup
	policies.Go(func() { r.readPolicies.Do(func() { r.policies = r.listPolicies(ctx) }) })
	snapshot := inParallel(q.Kinds(), answer)
	policies.Wait()
	snapshot.Policies = r.policiesIn(ctx, q.Namespace)
	return snapshot
}

func (r *Reader) limit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, max(limit, r.api.Config.Timeout))
}

func (r *Reader) answer(ctx context.Context, kind *state.Kind, q state.Query) state.Set {
	if !r.listsAll && (kind.Namespaced || kind == state.Namespaces.Kind) {
		ctx, cancel := r.limit(ctx, queryTimeout)
		defer cancel()
		set, err := r.client.answer(ctx, kind, q)
		r.note(kind.Resource.Resource, err)
		return set
	}
	key := listKey{kind, kind.Scope(r.namespace)}
	if len(r.checked) > 0 {
		key.namespace = kind.Scope(q.Namespace)
	}
	l := r.listingOf(key)
	l.once.Do(func() {
		l.objects = map[string]map[string][]byte{}
		if err := r.list(ctx, key, q, l.put); err != nil {
			r.note(kind.Resource.Resource, err)
			l.objects = nil
		}
	})
	return l.answer(kind, q)
}

func (r *Reader) listingOf(key listKey) *listing {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.lists[key] == nil {
		r.lists[key] = newListing()
	}
	return r.lists[key]
}

func (r *Reader) list(ctx context.Context, key listKey, q state.Query, put func(metav1.Object) error) error {
	kind := key.kind
	ctx, cancel := r.limit(ctx, listTimeout)
	defer cancel()
	if kind == state.Namespaces.Kind && r.namespace != "" {
		// A user who may read one namespace is often not allowed to list all namespaces.
		set, err := r.client.answer(ctx, kind, q)
		if err != nil || len(set.Objects) == 0 {
			return err
		}
		return put(set.Objects[0])
	}
	selector := ""
	if kind == state.Pods.Kind {
		selector = memberLabel
	}
	_, err := r.client.eachObject(ctx, kind.Resource, key.namespace, selector, func(object metav1.Object) error {
		if !matters(object) {
			return nil
		}
		return put(kind.Trim(object))
	})
	return err
}

// reasonOf sorts a failed read into forbidden, timeout or error.
func reasonOf(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "forbidden"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	default:
		return "error"
	}
}

func (r *Reader) note(resource string, err error) {
	if err == nil {
		return
	}
	reason := reasonOf(err)
	if reason == "error" {
		reason = kube.Reason(err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.unseen[reason] == nil {
		r.unseen[reason] = sets.New[string]()
	}
	r.unseen[reason].Insert(resource)
	// A missing right in one namespace must not hide an outage in another.
	if r.failures[resource] == nil || !apierrors.IsForbidden(err) {
		r.failures[resource] = err
	}
}

// Failures returns an error for each resource that could not be read.
func (r *Reader) Failures() map[string]error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return maps.Clone(r.failures)
}

// Unseen says what the reads so far wanted and did not get. Each note completes "could not see".
func (r *Reader) Unseen() (notes []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, reason := range slices.Sorted(maps.Keys(r.unseen)) {
		notes = append(notes, strings.Join(sets.List(r.unseen[reason]), ", ")+": "+reason)
	}
	return append(notes, r.policies.Unseen()...)
}
