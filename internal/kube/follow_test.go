package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
)

// followed is a running Follower, and the API server that it depends on. Its tests run on synctest's clock.
type followed struct {
	watch             atomic.Pointer[watch.RaceFreeFakeWatcher]
	wake              chan struct{}
	noWatch, failTask atomic.Bool
	done              atomic.Int32
}

func follow(t *testing.T) *followed {
	f := &followed{wake: make(chan struct{})}
	watcher := metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme())
	watcher.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		if fields := action.(clienttesting.WatchAction).GetWatchRestrictions().Fields.String(); fields != "metadata.name=one" {
			t.Errorf("the watch selects %q, which RBAC by name would refuse", fields)
		}
		if f.noWatch.Load() {
			return true, nil, errors.New("away")
		}
		f.watch.Store(watch.NewRaceFreeFake())
		return true, f.watch.Load(), nil
	})
	watcher.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		if f.noWatch.Load() {
			return true, nil, errors.New("away")
		}
		return true, &metav1.List{}, nil
	})
	task := func(context.Context) (time.Duration, error) {
		if f.failTask.Load() {
			return 0, errors.New("away")
		}
		f.done.Add(1)
		return 24 * time.Hour, nil
	}
	object := Object{Resource: schema.GroupVersionResource{Version: "v1", Resource: "secrets"}, Name: "one"}
	go Follower{Name: "testing", Watcher: watcher, Objects: []Object{object}, Wake: f.wake, Task: task}.Run(t.Context())
	synctest.Wait()
	return f
}

func (f *followed) expectDone(t *testing.T, what string, within time.Duration, cause func()) {
	t.Helper()
	before := f.done.Load()
	cause()
	time.Sleep(within)
	synctest.Wait()
	if f.done.Load() == before {
		t.Errorf("the task was not done within %s of %s", within, what)
	}
}

func TestFollowerRunsOnChangesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := follow(t)
		f.expectDone(t, "an event", 0, func() { f.watch.Load().Modify(&metav1.PartialObjectMetadata{}) })
		f.expectDone(t, "a wake-up", 0, func() { f.wake <- struct{}{} })
		before := f.done.Load()
		time.Sleep(time.Hour)
		if f.done.Load() != before {
			t.Error("the task ran though nothing changed")
		}
		f.expectDone(t, "the time that it asked for", 24*time.Hour, func() {})
	})
}

func TestFollowerRecoversSoonAfterALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := follow(t)
		f.noWatch.Store(true)
		f.watch.Load().Stop()
		time.Sleep(10 * time.Minute)
		f.expectDone(t, "the return of the watch", 2*time.Second, func() { f.noWatch.Store(false) })

		f.failTask.Store(true)
		f.wake <- struct{}{}
		time.Sleep(10 * time.Minute)
		f.expectDone(t, "the end of its failures", 5*time.Second, func() { f.failTask.Store(false) })
	})
}
