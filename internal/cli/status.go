package cli

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
)

type statusOptions struct {
	fleet  fleetFlags
	format report.Format
	wait   time.Duration
}

func newStatusCommand() *cobra.Command {
	o := statusOptions{format: report.Text}
	cmd := &cobra.Command{
		Use:   "status [NAME] [-n NAMESPACE | -A]",
		Short: "Ask the members whether their ensemble works",
		Long: `Ask the members of a cluster, or of all in a namespace, whether their ensemble works and
how many more losses it survives. A Ready pod says neither. Each member gets a row, and
each finding has a remedy. The command only reads, by port-forward, with your own rights.

Exit status: 0 if it works, also during a roll; 1 if it is in trouble; 2 if no member could
be asked.`,
		Example: `  webhook status orders -n shop
  webhook status -A -o json
  webhook status orders --wait 10m`,
		Args: cobra.MaximumNArgs(1), RunE: o.run,
	}
	o.fleet.register(cmd)
	addChoice(cmd, &o.format, "output", "o", "output format", report.Text, report.JSON)
	cmd.Flags().DurationVar(&o.wait, "wait", 0, "wait up to this `duration` until the ensemble works as its spec says")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, names []string) error {
	switch {
	case o.wait < 0:
		return errors.New("--wait needs a positive duration, such as 10m")
	case len(names) > 0 && (o.fleet.allNamespaces || o.fleet.selector != ""):
		return errors.New("a NAME can be combined with neither -A nor -l")
	}
	chosen, err := o.fleet.open(cmd)
	if err != nil {
		return err
	}
	var last fleet.Survey
	isDiscovered := false
	await(cmd, o.wait, func() (awaited string, isFinal bool) {
		if !isDiscovered {
			if err := discover(cmd, chosen); err != nil {
				last = fleet.Survey{Err: err}
				return err.Error(), !isServerError(err)
			}
			isDiscovered = true
		}
		defer showProgress(cmd, chosen, "Asking")()
		last = chosen.Survey(cmd.Context(), strings.Join(names, ""))
		return last.Awaited(), last.IsFinal
	})
	if last.Err != nil && len(last.Statuses) == 0 {
		return last.Err
	}
	if err := report.PrintStatuses(cmd.OutOrStdout(), last.Statuses, o.format, wantsColour(cmd.OutOrStdout())); err != nil {
		return err
	}
	sayUnseen(cmd, last.Unseen)
	if len(last.Statuses) == 0 {
		say(cmd, "%s", chosen.WhyEmpty())
	}
	return o.outcome(cmd, last)
}

func isServerError(err error) bool {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	return isAnswer && (status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err))
}

// await repeats an attempt until nothing is awaited or the time is up, and says what it waits for whenever that changes.
func await(cmd *cobra.Command, limit time.Duration, attempt func() (awaited string, isFinal bool)) {
	const pause = 2 * time.Second
	deadline, said := time.Now().Add(limit), ""
	for {
		awaited, isFinal := attempt()
		if awaited == "" || isFinal || cmd.Context().Err() != nil || !time.Now().Before(deadline) {
			return
		}
		if awaited != said {
			say(cmd, "waiting: %s", awaited)
			said = awaited
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
}

func (o *statusOptions) outcome(cmd *cobra.Command, last fleet.Survey) error {
	hasGivenUp := o.wait > 0 && last.Awaited() != ""
	if hasGivenUp {
		say(cmd, "gave up waiting: %s", last.Awaited())
	}
	switch {
	case last.Err != nil:
		return last.Err
	case last.HasFoundTrouble():
		return errDenied
	case last.IsInconclusive():
		return errReported
	case hasGivenUp:
		return errDenied
	}
	return nil
}
