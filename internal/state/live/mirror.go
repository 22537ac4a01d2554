package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state"
)

const (
	// Kubernetes supports this many nodes. The limit bounds the memory of every mirror.
	mostMirrored = 5000

	firstPause, longestPause = time.Second, 10 * time.Second
	pauseWhenTooMany         = time.Hour
	// A connection that died in silence leaves a mirror stale for no longer than this.
	watchLifetime = 5 * time.Minute
)

var (
	errTooMany   = fmt.Errorf("there are more than %d", mostMirrored)
	errNotListed = fmt.Errorf("the first list has not come yet: %w", context.DeadlineExceeded)
)

// mirror is a trimmed copy of one kind without namespaces, which a watch keeps current. An informer would not do: it goes
// on answering from its copy while its watch fails, and holds a whole untrimmed list while it starts.
type mirror struct {
	kind   *state.Kind
	client *client
	// tried is closed once the first list has come or failed.
	tried     chan struct{}
	markTried func()

	mutex sync.Mutex
	// objects has them by name. It is nil, and failure says why, unless the copy is current.
	objects map[string]metav1.Object
	failure error
	// sorted is the last answer, until the next change.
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
	if m.objects == nil {
		return state.Set{Failed: true}, m.failure
	}
	if m.sorted == nil {
		m.sorted = new(state.WholeSet(slices.Collect(maps.Values(m.objects))))
	}
	return *m.sorted, nil
}

func (m *mirror) run(ctx context.Context) {
	pause, logged := firstPause, ""
	for {
		began := time.Now()
		err := m.follow(ctx)
		m.replace(nil, err)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestPause {
			pause, logged = firstPause, ""
		}
		if reason := reasonOf(err); reason != logged && !apierrors.IsResourceExpired(err) {
			logged = reason
			slog.Warn("cannot watch for the cluster checks", "resource", m.kind.Resource.Resource, "error", err.Error())
		}
		if errors.Is(err, errTooMany) {
			pause = pauseWhenTooMany
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
		pause = min(2*pause, longestPause)
	}
}

// follow lists and then watches, until either fails.
func (m *mirror) follow(ctx context.Context) error {
	listing, cancel := context.WithTimeout(ctx, longestList)
	defer cancel()
	objects := map[string]metav1.Object{}
	version, err := m.client.eachObject(listing, m.kind.Resource, "", "", func(object metav1.Object) error {
		if !matters(object) {
			return nil
		}
		objects[object.GetName()] = m.kind.Trim(object)
		return checkSize(len(objects))
	})
	if err != nil {
		return err
	}
	m.replace(objects, nil)
	for err == nil {
		version, err = m.watch(ctx, version)
	}
	return err
}

func checkSize(size int) error {
	if size > mostMirrored {
		return errTooMany
	}
	return nil
}

// matters leaves out bound volumes, which are nearly all, and which no new claim can get.
func matters(object metav1.Object) bool {
	volume, ok := object.(*corev1.PersistentVolume)
	return !ok || volume.Status.Phase != corev1.VolumeBound
}

func (m *mirror) replace(objects map[string]metav1.Object, failure error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.objects, m.failure, m.sorted = objects, failure, nil
	m.markTried()
}

// watch applies events until the API server ends the watch, and returns the version to go on from.
func (m *mirror) watch(ctx context.Context, version string) (string, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+longestPause)
	defer cancel()
	events, err := withOptions(m.client.request(m.kind.Resource, ""), metav1.ListOptions{
		Watch: true, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLifetime.Seconds())),
	}).Watch(ctx)
	if err != nil {
		return "", err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, isObject := event.Object.(metav1.Object)
		if event.Type == watch.Error || !isObject {
			return "", apierrors.FromObject(event.Object)
		}
		version = object.GetResourceVersion()
		if event.Type == watch.Bookmark {
			continue
		}
		if err := m.apply(object, event.Type != watch.Deleted && matters(object)); err != nil {
			return "", err
		}
	}
	if time.Since(began) < firstPause {
		return "", errors.New("the watch ended at once")
	}
	return version, ctx.Err()
}

func (m *mirror) apply(object metav1.Object, keep bool) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.sorted = nil
	if keep {
		m.objects[object.GetName()] = m.kind.Trim(object)
	} else {
		delete(m.objects, object.GetName())
	}
	return checkSize(len(m.objects))
}
