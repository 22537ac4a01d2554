package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// stopSignals ask a command to end.
var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

type runFunc = func(*cobra.Command, []string) error

// inWorkspace gives a command a temporary folder, and removes that however the command ends, short of SIGKILL.
func (f *inputFlags) inWorkspace(run runFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), stopSignals...)
		defer stop()
		// A closed pipe, as in "webhook check . | head", then fails the write instead of ending the process.
		closedPipes := make(chan os.Signal, 1)
		signal.Notify(closedPipes, syscall.SIGPIPE)
		defer signal.Stop(closedPipes)

		f.Workspace = &source.Workspace{}
		cmd.SetContext(ctx)
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		err := awaitEnd(ctx, done)
		if errors.Is(err, syscall.EPIPE) {
			err = errReported
		}
		if closeErr := f.Workspace.Close(); closeErr != nil {
			return closeErr
		}
		return err
	}
}

// awaitEnd gives an interrupted command time to end the programs that it has started. It waits no longer, since a read
// of standard input or of a pipe cannot be interrupted.
func awaitEnd(ctx context.Context, done <-chan error) (err error) {
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(time.Second):
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
