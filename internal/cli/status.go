package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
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
each finding has the way out. It only reads, by port-forward, with your own rights.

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
		return errors.New("a NAME goes with neither -A nor -l")
	}
	var chosen *selection
	last := o.await(cmd, func() round {
		if chosen == nil {
			var err error
			if chosen, err = o.fleet.connect(cmd); err != nil {
				return round{err: err, isHopeless: !isServerError(err)}
			}
		}
		return askFleet(cmd, chosen, names)
	})
	if last.err != nil && len(last.statuses) == 0 {
		return last.err
	}
	if err := report.PrintStatuses(cmd.OutOrStdout(), last.statuses, o.format, wantsColour(cmd.OutOrStdout())); err != nil {
		return err
	}
	sayUnseen(cmd, last.unseen)
	if len(last.statuses) == 0 {
		say(cmd, "%s", chosen.whyEmpty())
	}
	return o.outcome(cmd, last)
}

// round is one asking of all the chosen clusters.
type round struct {
	statuses []*fleet.Status
	unseen   []string
	err      error
	// isHopeless is set if waiting cannot help, as when a right is missing.
	isHopeless bool
	// unread is a kind of child whose reading has failed in a way that may pass, or nil. An edit may then be on its way unseen.
	unread *state.Kind
}

func lacksRight(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

func isServerError(err error) bool {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	return isAnswer && (status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err))
}

// awaited returns what keeps a round from being the last, or "".
func (r round) awaited() string {
	if r.err != nil {
		return r.err.Error()
	}
	for _, status := range r.statuses {
		if !status.IsAsSpecified() {
			return status.Headline()
		}
	}
	if len(r.statuses) == 0 {
		return "there is no cluster"
	}
	if r.unread != nil {
		return "the " + r.unread.Name + "s cannot be read"
	}
	return ""
}

func askFleet(cmd *cobra.Command, f *selection, names []string) (r round) {
	judge := func(ctx context.Context, cluster []byte) (*fleet.Status, error) {
		return fleet.StatusOf(ctx, f.reviewer, cluster)
	}
	// A reader keeps what it has listed, and an asker what has failed, so each round has its own.
	reader, err := live.NewLister(f.client, f.namespace)
	if len(names) > 0 {
		reader, err = live.NewReader(f.client)
	}
	asker, askerErr := members.NewAsker(f.client.Config)
	if err := cmp.Or(err, askerErr); err != nil {
		return round{err: err, isHopeless: true}
	}
	f.reviewer.State, f.reviewer.Members = reader, asker
	defer func() {
		r.unseen = slices.Concat(reader.Unseen(), asker.Unseen())
		r.isHopeless = lacksRight(r.err) || lacksRight(reader.Failure(state.Pods.Kind)) || asker.IsForbidden()
		for _, kind := range state.ChildKinds() {
			if failure := reader.Failure(kind); failure != nil && !lacksRight(failure) {
				r.unread = cmp.Or(r.unread, kind)
			}
		}
	}()
	if len(names) == 0 {
		r.statuses, r.err = judgeAll(cmd, f, "Asking", judge)
		return r
	}
	cluster, err := f.client.Cluster(cmd.Context(), f.namespace, names[0])
	if err != nil {
		return round{err: err}
	}
	only, err := judge(cmd.Context(), cluster)
	if err != nil {
		return round{err: err}
	}
	return round{statuses: []*fleet.Status{only}}
}

// await repeats the asking until --wait is over, and says what it waits for whenever that changes. An error is waited
// out too, such as a cluster that its operator has yet to create, unless it is a lack of rights.
func (o *statusOptions) await(cmd *cobra.Command, ask func() round) round {
	const pause = 2 * time.Second
	deadline, said := time.Now().Add(o.wait), ""
	for {
		r := ask()
		awaited := r.awaited()
		if awaited == "" || r.isHopeless || cmd.Context().Err() != nil || !time.Now().Before(deadline) {
			return r
		}
		if awaited != said {
			say(cmd, "waiting: %s", awaited)
			said = awaited
		}
		time.Sleep(min(pause, time.Until(deadline)))
	}
}

func (o *statusOptions) outcome(cmd *cobra.Command, r round) error {
	if o.wait > 0 && r.awaited() != "" {
		say(cmd, "gave up waiting: %s", r.awaited())
	}
	isUnasked := func(s *fleet.Status) bool { return !s.HasAnswered || s.Works == nil }
	hasFoundTrouble := func(s *fleet.Status) bool { return s.IsInTrouble() && s.HasAnswered || s.HasTroubleFinding() }
	switch {
	case r.err != nil:
		return r.err
	case slices.ContainsFunc(r.statuses, hasFoundTrouble):
		return errDenied
	case len(r.statuses) == 0, slices.ContainsFunc(r.statuses, isUnasked):
		return errReported
	case o.wait > 0 && r.awaited() != "":
		return errDenied
	}
	return nil
}
