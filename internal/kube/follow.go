package kube

import (
	"context"
	"log/slog"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// A replica follows at most five objects, so short pauses do not burden a recovering API server. An informer backs off
// for up to a minute, during which v2alpha1 or a caBundle could be missing.
const (
	rewatchPause  = time.Second
	firstRetry    = 100 * time.Millisecond
	maxRetryPause = 5 * time.Second
	taskTimeout   = 30 * time.Second
)

// Object names one object to watch. A watch by name needs RBAC rights on that name only.
type Object struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// NewWatcher returns a client for a Follower. It has no request timeout, which would cut every watch.
func NewWatcher(config *rest.Config) (metadata.Interface, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 0
	return metadata.NewForConfig(config)
}

// Follower repeats a task whenever one of a few objects changes.
type Follower struct {
	// Name says in the log what the task does.
	Name    string
	Watcher metadata.Interface
	Objects []Object
	// Wake, if set, signals a change outside the API server.
	Wake <-chan struct{}
	// Task does the work, and says how soon it must run again even if nothing changes.
	Task func(context.Context) (again time.Duration, err error)
}

// Run runs the task until ctx ends. A failure is logged and retried.
func (f Follower) Run(ctx context.Context) {
	changed := make(chan struct{}, 1)
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, object := range f.Objects {
		watches.Go(func() { f.keepWatching(ctx, object, changed) })
	}

	failures := FailureLog{Activity: f.Name, Level: slog.LevelError}
	retry := firstRetry
	for {
		attempt, cancel := context.WithTimeout(ctx, taskTimeout)
		again, err := f.Task(attempt)
		cancel()
		failures.Record(ctx, err)
		if err == nil {
			retry = firstRetry
		} else {
			again = retry
			retry = min(2*retry, maxRetryPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-f.Wake:
		case <-time.After(again):
		}
	}
}

func (f Follower) keepWatching(ctx context.Context, object Object, changed chan<- struct{}) {
	failures := FailureLog{Activity: f.Name + ": watching " + object.Resource.Resource +
		"/" + object.Name, Level: slog.LevelWarn}
	client := f.Watcher.Resource(object.Resource).Namespace(object.Namespace)
	byName := fields.OneTermEqualSelector("metadata.name", object.Name).String()
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.FieldSelector = byName
		return client.List(ctx, options)
	}
	watchFrom := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.FieldSelector = byName
		return client.Watch(ctx, options)
	}
	notify := func([]any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	store := cache.NewUndeltaStore(notify, cache.MetaNamespaceKeyFunc)
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		// The callback has logged the error.
		_ = ListAndWatch(ctx, list, watchFrom, store, func(err error) { failures.Record(ctx, err) })
	}, rewatchPause, 0.5, false)
}

// ListAndWatch runs client-go's reflector until it would have to list again. It calls report with the
// outcome of every attempt to watch, which the reflector would retry in silence, and with a failed list.
func ListAndWatch(
	ctx context.Context, list cache.ListWithContextFunc, watchFrom cache.WatchFuncWithContext,
	store cache.ReflectorStore, report func(error),
) error {
	reportingWatch := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		events, err := watchFrom(ctx, options)
		report(err)
		return events, err
	}
	source := listThenWatch{&cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: reportingWatch}}
	options := cache.ReflectorOptions{Backoff: &wait.Backoff{Duration: rewatchPause, Jitter: 0.5}}
	err := cache.NewReflectorWithOptions(source, nil, store, options).ListAndWatchWithContext(ctx)
	if err != nil {
		report(err)
	}
	return err
}

// listThenWatch turns off the reflector's streaming list, which would bypass the list function and its limits.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// FailureLog logs a repeating failure at most once a minute, and logs when it ends.
type FailureLog struct {
	Activity string
	Level    slog.Level
	loggedAt time.Time
}

// Record takes the outcome of one attempt, which is nil for a success.
func (l *FailureLog) Record(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err == nil && !l.loggedAt.IsZero():
		l.loggedAt = time.Time{}
		slog.Info(l.Activity + " works again")
	case err != nil && time.Since(l.loggedAt) >= time.Minute:
		l.loggedAt = time.Now()
		slog.Log(ctx, l.Level, l.Activity+" failed", "error", err.Error())
	}
}
