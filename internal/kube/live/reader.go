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
	lists     map[*state.Kind]*listing

	readPolicies sync.Once
	policies     *state.Policies

	mutex sync.Mutex
	// unseen has the resources that could not be read, by reason.
	unseen map[string]sets.Set[string]
	// failures has the last error for each of those resources.
	failures map[string]error
}

// listing is one kind, listed when it is first needed. The index is nil if that failed.
type listing struct {
	once  sync.Once
	index state.Index
}

// NewReader suits a few clusters: it asks for what each needs, and lists nodes, classes and volumes once.
func NewReader(api *kube.Client) (*Reader, error) {
	c, err := newClient(api.Config)
	if err != nil {
		return nil, err
	}
	r := &Reader{
		api: api, client: c, lists: map[*state.Kind]*listing{}, unseen: map[string]sets.Set[string]{}, failures: map[string]error{},
	}
	for _, kind := range state.Kinds() {
		r.lists[kind] = &listing{}
	}
	return r, nil
}

// NewLister suits all clusters of a namespace, or of every one if that is empty: it lists each kind at most once.
func NewLister(api *kube.Client, namespace string) (*Reader, error) {
	r, err := NewReader(api)
	if err != nil {
		return nil, err
	}
	r.listsAll, r.namespace = true, namespace
	return r, nil
}

// Read implements state.Source.
func (r *Reader) Read(ctx context.Context, q state.Query) *state.Snapshot {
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
	l := r.lists[kind]
	l.once.Do(func() {
		index, err := r.list(ctx, kind, q)
		r.note(kind.Resource.Resource, err)
		if err == nil {
			l.index = index
		}
	})
	if l.index == nil {
		return state.Set{Failed: true}
	}
	return l.index.Answer(kind, q)
}

func (r *Reader) list(ctx context.Context, kind *state.Kind, q state.Query) (state.Index, error) {
	ctx, cancel := r.limit(ctx, listTimeout)
	defer cancel()
	if kind == state.Namespaces.Kind && r.namespace != "" {
		// A user who may read one namespace is often not allowed to list all namespaces.
		set, err := r.client.answer(ctx, kind, q)
		return state.Index{"": set.Objects}, err
	}
	selector := ""
	if kind == state.Pods.Kind {
		selector = memberLabel
	}
	index := state.Index{}
	_, err := r.client.eachObject(ctx, kind.Resource, kind.Scope(r.namespace), selector, func(object metav1.Object) error {
		if matters(object) {
			index.Put(kind.Trim(object))
		}
		return nil
	})
	return index, err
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
	r.failures[resource] = err
}

// Failure returns the last error in reading a kind, or nil.
func (r *Reader) Failure(kind *state.Kind) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.failures[kind.Resource.Resource]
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
