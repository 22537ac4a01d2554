package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/signal"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet/monitor"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
)

// monitorFlags turn an audit into the monitor.
type monitorFlags struct {
	interval time.Duration
	address  string
	logs     logFlags
}

const metricsFlag = "metrics-bind-address"

func (f *monitorFlags) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.interval, "interval", 0, "repeat the audit at this interval, and serve its results as metrics")
	cmd.Flags().StringVar(&f.address, metricsFlag, "127.0.0.1:8080",
		"with --interval, the `address` of /metrics and /healthz, or 0 for none")
	f.logs.register(cmd)
}

func (f *monitorFlags) routeLogs(cmd *cobra.Command, _ []string) {
	if f.interval > 0 {
		routeLogs(f.logs.handler(cmd.ErrOrStderr()))
	} else {
		discardLogs()
	}
}

func (f *monitorFlags) check(cmd *cobra.Command) error {
	misplaced, why := []string{metricsFlag, "log-level", "log-format"}, "needs --interval"
	if cmd.Flags().Changed("interval") {
		if f.interval <= 0 {
			return errors.New("--interval needs a positive duration, such as 1m")
		}
		misplaced, why = []string{"output", "fail-on"}, "has no effect with --interval, which prints no report"
	}
	for _, name := range misplaced {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, why)
		}
	}
	return nil
}

func (f *monitorFlags) run(cmd *cobra.Command, chosen *fleet.Fleet, options fleet.AuditOptions, hides func(check.Finding) bool) error {
	limitMemory()
	// Each port-forward takes about a megabyte, and nobody is waiting for the result.
	chosen.Parallel = 16
	m := monitor.New(func(ctx context.Context) (fleet.Audit, error) {
		notes, err := chosen.Discover(ctx)
		if err != nil {
			return fleet.Audit{}, err
		}
		audit, err := chosen.Audit(ctx, options)
		audit.Notes = append(audit.Notes, notes...)
		audit.Hide(hides)
		return audit, err
	})
	slog.Info("starting", "version", ownVersion(), "interval", f.interval.String(), "metrics", f.address)
	ctx, stop := signal.NotifyContext(cmd.Context(), stopSignals...)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve.Plain(ctx, "--"+metricsFlag, f.address, m.Handler()) })
	m.Run(ctx, f.interval)
	return group.Wait()
}
