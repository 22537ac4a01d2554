package installed

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

// FollowRelease emulates each new release of the control plane until ctx ends. It polls, because an API server's
// version cannot be watched.
func FollowRelease(ctx context.Context, client *kube.Client, current string) {
	failures := kube.FailureLog{Activity: "reading the Kubernetes release", Level: slog.LevelDebug}
	const interval, immediate = 10 * time.Second, false
	_ = wait.PollUntilContextCancel(ctx, interval, immediate, func(ctx context.Context) (done bool, _ error) {
		release, err := client.Release(ctx)
		failures.Record(ctx, err)
		if err != nil || release == current {
			return false, nil
		}
		current = release
		note, err := children.Emulate(release)
		if err != nil {
			slog.Warn("cannot apply the rules of the API server's new release", "error", err.Error())
			return false, nil
		}
		slog.Info("the Kubernetes release has changed", "kubernetes", release)
		if note != "" {
			slog.Warn(note)
		}
		return false, nil
	})
}
