package crd

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const (
	// The watch reports changes. This periodic run is only a safety net.
	resyncInterval = 10 * time.Minute
	caPollInterval = 200 * time.Millisecond
)

var operatorCRD = kube.Object{
	Resource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), Name: api.CRDName,
}

// TakenError tells a Keeper to leave the CRD alone, because another webhook converts it.
type TakenError struct{ By, Remedy string }

func (e *TakenError) Error() string { return e.By + " converts this CRD: " + e.Remedy }

// Keeper makes a change to the operator's CRD, and repeats the change whenever it is undone. Every replica derives the same
// result and writes only if the CRD differs, so no leader election is needed.
type Keeper struct {
	Client *kube.Client
	Change func(context.Context, *conversion.CRD) error
	// Wake, if set, signals that Change may now give another result.
	Wake <-chan struct{}

	takenBy string
}

// KeeperPermission is what a Keeper needs.
func KeeperPermission() kube.Permission {
	return kube.OnCRD(api.CRDName, "get", "list", "watch", "update")
}

// Run keeps the CRD until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	watcher, err := kube.NewWatcher(k.Client.Config)
	if err != nil {
		return err
	}
	kube.Follower{Name: "keeping the CRD",
		Watcher: watcher, Objects: []kube.Object{operatorCRD}, Wake: k.Wake, Task: k.keep}.Run(ctx)
	return nil
}

// HasYielded reports whether another webhook converted the CRD. Call it after Run has returned.
func (k *Keeper) HasYielded() bool { return k.takenBy != "" }

func (k *Keeper) keep(ctx context.Context) (again time.Duration, err error) {
	// Return the memory now: a decoded CRD and its copies take more than the idle server, and this runs rarely.
	defer debug.FreeOSMemory()
	err = k.Sync(ctx)
	taken, isTaken := errors.AsType[*TakenError](err)
	switch {
	case isTaken:
		k.logTaken(taken)
	case errors.Is(err, errNoCAYet):
		return caPollInterval, nil
	case err == nil || apierrors.IsNotFound(err):
		k.takenBy = ""
	default:
		return 0, err
	}
	return resyncInterval, nil
}

func (k *Keeper) logTaken(taken *TakenError) {
	if k.takenBy != taken.By {
		k.takenBy = taken.By
		slog.Warn("not changing the CRD: "+taken.By+" converts it", "remedy", taken.Remedy)
	}
}

// Sync makes the change once, unless v2alpha1 is retired or the CRD is being deleted.
func (k *Keeper) Sync(ctx context.Context) error {
	_, written, err := Edit(ctx, k.Client, api.CRDName, func(crd *conversion.CRD) error {
		if IsRetired(crd) || crd.DeletionTimestamp != nil {
			return nil
		}
		return k.Change(ctx, crd)
	})
	if written {
		slog.Info("conversion of v2alpha1 written to the CRD")
	}
	return err
}

const (
	firstReadTimeout = 5 * time.Second
	forbiddenPause   = time.Minute
)

// Observer calls a function with the operator's CRD whenever that is installed or replaced.
type Observer struct {
	Client *kube.Client
	See    func(*conversion.CRD) error
}

// Start returns after its first attempt to read the CRD, so that no request is answered earlier. The Observer keeps watching
// until ctx ends.
func (o Observer) Start(ctx context.Context) error {
	watcher, err := kube.NewWatcher(o.Client.Config)
	if err != nil {
		return err
	}
	first, cancel := context.WithTimeout(ctx, firstReadTimeout)
	defer cancel()
	_, err = o.read(first)
	if apierrors.IsForbidden(err) {
		slog.Warn("cannot read the operator's CRD, so assuming that it is Pravega's",
			"remedy", "grant get, list and watch on the CRD "+api.CRDName+", or for a fork set the --default-image flags")
	}
	go func() {
		// Stop if RBAC forbids the read. A Follower would retry every few seconds, and log each failure for ever.
		for apierrors.IsForbidden(err) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(forbiddenPause):
				_, err = o.read(ctx)
			}
		}
		kube.Follower{Name: "reading the CRD", Watcher: watcher, Objects: []kube.Object{operatorCRD}, Task: o.read}.Run(ctx)
	}()
	return nil
}

func (o Observer) read(ctx context.Context) (again time.Duration, err error) {
	// Return the memory now: a decoded CRD takes more than the idle server, and this runs rarely.
	defer debug.FreeOSMemory()
	installed, err := o.Client.CRD(ctx, api.CRDName)
	if err != nil {
		return resyncInterval, kube.IgnoreNotFound(err)
	}
	return resyncInterval, o.See(installed)
}
