package crd

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const (
	firstReadTimeout = 5 * time.Second
	forbiddenPause   = time.Minute
)

// Observer shows the operator's CRD to a function, as it is installed and replaced.
type Observer struct {
	Client *kube.Client
	See    func(*conversion.CRD) error
}

// Start returns once it has tried the first look, so that no request is answered before that. It goes on until ctx ends.
func (o Observer) Start(ctx context.Context) error {
	watcher, err := kube.NewWatcher(o.Client.Config)
	if err != nil {
		return err
	}
	first, cancel := context.WithTimeout(ctx, firstReadTimeout)
	defer cancel()
	_, err = o.look(first)
	if apierrors.IsForbidden(err) {
		slog.Warn("cannot read the operator's CRD, so taking it for Pravega's",
			"remedy", "grant get, list and watch on the CRD "+api.CRDName+", or for a fork set the --default-image flags")
	}
	go func() {
		// A Follower would ask every few seconds, and log for ever, in an install that never had the right.
		for apierrors.IsForbidden(err) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(forbiddenPause):
				_, err = o.look(ctx)
			}
		}
		kube.Follower{Name: "reading the CRD", Watcher: watcher, Objects: []kube.Object{operatorCRD}, Task: o.look}.Run(ctx)
	}()
	return nil
}

func (o Observer) look(ctx context.Context) (again time.Duration, err error) {
	// A decoded CRD takes more memory than the idle server, and this runs rarely.
	defer debug.FreeOSMemory()
	installed, err := o.Client.CRD(ctx, api.CRDName)
	if err != nil {
		return resyncInterval, kube.IgnoreNotFound(err)
	}
	return resyncInterval, o.See(installed)
}
