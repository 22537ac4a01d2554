package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

const (
	// maxMirrored bounds the memory of every mirror. Kubernetes supports this many nodes.
	maxMirrored      = 5000
	pauseWhenTooMany = time.Hour
)

var (
	errTooMany    = fmt.Errorf("there are more than %d", maxMirrored)
	errNotListed  = fmt.Errorf("the first list has not come yet: %w", context.DeadlineExceeded)
	errWatchEnded = errors.New("the watch has ended")
)

// mirror is a trimmed copy of one cluster-scoped kind, and the store of the reflector that keeps it current.
// Unlike an informer's store, it has a size limit, and it stops answering while its watch is down.
type mirror struct {
	kind   *state.Kind
	client *client
	// tried is closed once the first list has come or failed.
	tried     chan struct{}
	markTried func()
	// stop ends the reflector's current run.
	stop context.CancelCauseFunc

	mutex   sync.Mutex
	objects map[string]metav1.Object
	// failure is nil while the objects are current.
	failure error
	// sorted caches the last answer until the next change.
	sorted *state.Set
}

func newMirror(kind *state.Kind, c *client) *mirror {
	m := &mirror{kind: kind, client: c, tried: make(chan struct{}), failure: errNotListed}
	m.markTried = sync.OnceFunc(func() { close(m.tried) })
	return m
}

func (m *mirror) answer() (state.Set, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.failure != nil {
		return state.Set{Failed: true}, m.failure
	}
	if m.sorted == nil {
		m.sorted = new(state.WholeSet(slices.Collect(maps.Values(m.objects))))
	}
	return *m.sorted, nil
}

func (m *mirror) run(ctx context.Context) {
	failures := kube.FailureLog{Activity: "watching " + m.kind.Resource.Resource, Level: slog.LevelWarn}
	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.2, Steps: 5, Cap: 10 * time.Second}
	_ = backoff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(context.Context) (bool, error) {
		attempt, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		m.stop = stop
		err := kube.ListAndWatch(attempt, m.list, m.watch, m, func(err error) {
			failures.Record(ctx, err)
			m.change(func() { m.failure = err })
		})
		err = cmp.Or(context.Cause(attempt), err, errWatchEnded)
		m.change(func() { m.objects, m.failure = nil, err })
		if errors.Is(err, errTooMany) {
			failures.Record(ctx, err)
			select {
			case <-ctx.Done():
			case <-time.After(pauseWhenTooMany):
			}
		}
		return false, nil
	})
}

// list trims each page as it comes. The reflector's own pager would hold the whole list untrimmed.
func (m *mirror) list(ctx context.Context, _ metav1.ListOptions) (_ runtime.Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var list metav1.List
	list.ResourceVersion, err = m.client.eachObject(ctx, m.kind.Resource, "", "", func(object metav1.Object) error {
		if matters(object) {
			list.Items = append(list.Items, runtime.RawExtension{Object: m.kind.Trim(object).(runtime.Object)})
		}
		if len(list.Items) > maxMirrored {
			return errTooMany
		}
		return nil
	})
	return &list, err
}

func (m *mirror) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return withOptions(m.client.request(m.kind.Resource, ""), options).Watch(ctx)
}

// matters leaves out the volumes that a PVC has taken. They are nearly all, and no new PVC can get one.
func matters(object metav1.Object) bool {
	volume, isVolume := object.(*corev1.PersistentVolume)
	return !isVolume || !state.IsTaken(volume)
}

func (m *mirror) change(apply func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	apply()
	m.sorted = nil
	m.markTried()
}

// The remaining methods implement cache.ReflectorStore.

func (m *mirror) Replace(items []any, _ string) error {
	objects := make(map[string]metav1.Object, len(items))
	for _, item := range items {
		object := item.(metav1.Object)
		objects[object.GetName()] = object
	}
	m.change(func() { m.objects, m.failure = objects, nil })
	return nil
}

func (m *mirror) Update(item any) error {
	object := item.(metav1.Object)
	if !matters(object) {
		return m.Delete(item)
	}
	m.change(func() {
		m.objects[object.GetName()] = m.kind.Trim(object)
		if len(m.objects) > maxMirrored {
			m.stop(errTooMany)
		}
	})
	return nil
}

func (m *mirror) Delete(item any) error {
	m.change(func() { delete(m.objects, item.(metav1.Object).GetName()) })
	return nil
}

func (m *mirror) Add(item any) error { return m.Update(item) }
func (*mirror) Resync() error        { return nil }
