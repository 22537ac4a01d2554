package cli

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

// An API server's version cannot be watched.
const releasePollInterval = 10 * time.Second

// followRelease judges by the API server's release until ctx ends, through upgrades of the control plane. current may be empty.
func followRelease(ctx context.Context, client *kube.Client, current string) {
	failures := kube.FailureLog{Activity: "reading the Kubernetes release", Level: slog.LevelDebug}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		release, err := client.Release(ctx)
		failures.Record(ctx, err)
		if err != nil || release == current {
			return
		}
		current = release
		note, err := children.Emulate(release)
		if err != nil {
			slog.Warn("cannot judge by the API server's new release", "error", err.Error())
			return
		}
		slog.Info("the Kubernetes release has changed", "kubernetes", release)
		if note != "" {
			slog.Warn(note)
		}
	}, releasePollInterval)
}
