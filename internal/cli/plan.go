package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type planOptions struct {
	manifestFlags
	asksMembers      bool
	asker            *members.Asker
	format           report.Format
	failOn, accept   []string
	diff, serverSide bool
	manager          string
}

func newPlanCommand() *cobra.Command {
	o := planOptions{format: report.Text}
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Say what applying manifests would restart, create and delete",
		Long: `Say what applying manifests would do: which members restart, join or leave, which PVCs
are deleted, what waits for a restart and what is ignored. The findings of "webhook check"
follow, and PATH is rendered as there. It compares with the live clusters, merges as the
tool that manages each would, and only reads. Where members would stop, it asks them who
votes and who is connected. With --base, --old or --state it works offline, and a cluster
that exists only before the change is planned as a deletion.`,
		Example: `  webhook plan zookeeper.yaml
  webhook plan --diff -n kafka zookeeper.yaml
  webhook plan -n kafka --release-name orders my-chart --values prod.yaml
  webhook plan --base origin/main -o markdown --fail-on delete-disks`,
		ValidArgsFunction: completeManifests, RunE: o.inputs.inWorkspace(o.run),
	}
	o.register(cmd)
	registerAskMembers(cmd, &o.asksMembers)
	flags := cmd.Flags()
	flags.Lookup("live").Usage = "read from the API server even with --old or --base, for the state and for clusters that those lack"
	addChoice(cmd, &o.format, "output", "o", "output format", report.Text, report.JSON, report.Markdown, report.GitHub)
	flags.StringSliceVar(&o.failOn, "fail-on", nil,
		"`what` exits with 1, besides a denial (repeatable): "+strings.Join(gates()[1:], ", "))
	completeWith(cmd, "fail-on", gates())
	flags.StringVar(&o.inputs.Base, "base", "", "compare with the merge base of this git `ref` and HEAD (PATH is then . by default)")
	cmd.MarkFlagsMutuallyExclusive("base", "old")
	flags.StringArrayVar(&o.accept, "accept", nil,
		"let --fail-on pass a cluster's effects or a source's unknown change, named as `NAMESPACE/NAME` or as a path (repeatable)")
	flags.BoolVar(&o.diff, "diff", false, "show the operator's objects before and after")
	flags.BoolVar(&o.serverSide, "server-side", false,
		"merge as a forced server-side apply would, or with =false as kubectl apply, whatever manages the object")
	flags.StringVar(&o.manager, "field-manager", "kubectl", "with --server-side, the `name` of the manager that applies")
	return cmd
}

// gates lists what --fail-on takes.
func gates() []string {
	all := []string{string(validation.Deny), string(validation.Warn)}
	for _, effect := range operator.EffectTypes() {
		all = append(all, string(effect))
	}
	return all
}

func (o *planOptions) checkFlags(cmd *cobra.Command) error {
	for _, gate := range o.failOn {
		if !slices.Contains(gates(), gate) {
			return fmt.Errorf("--fail-on %q: use one of %s", gate, strings.Join(gates(), ", "))
		}
	}

	switch {
	case o.serverSide && o.manager == "":
		return errors.New("--field-manager needs a name")
	case !o.serverSide && cmd.Flags().Changed("field-manager"):
		return errors.New("--field-manager needs --server-side")
	}
	return nil
}

func (o *planOptions) run(cmd *cobra.Command, paths []string) error {
	root, err := applySettings(cmd, newCheckCommand(), append(paths, ".")[0])
	if len(paths) == 0 && o.inputs.Base != "" {
		paths = []string{"."}
	}
	if err := cmp.Or(err, needPaths(cmd, paths), o.checkFlags(cmd)); err != nil {
		return err
	}
	if !o.hasOld() && len(o.state.paths) == 0 {
		o.state.live = true
	}
	checker, err := o.checker(cmd, paths)
	if errors.Is(err, errNoAPIServer) {
		return fmt.Errorf("%w; to plan without a cluster, pass --old or --base", err)
	}
	if err != nil {
		return err
	}
	if live, isLive := checker.State.(*check.Live); isLive && o.asksMembers {
		if o.asker, err = members.NewAsker(live.Client.Config); err != nil {
			return err
		}
		checker.Reviewer.Members = o.asker
	}
	planner := check.NewPlanner(checker)
	planner.Diff, planner.IsClientSide = o.diff, !o.serverSide && cmd.Flags().Changed("server-side")
	if o.serverSide {
		planner.Manager = o.manager
	}
	inputs, err := o.read(cmd, checker, paths)
	if err != nil {
		return err
	}
	tally := report.NewReport(io.Discard, report.Text, nil, false)
	plans, err := planner.PlanAll(cmd.Context(), inputs, tally.Add)
	if err != nil {
		return err
	}
	tally.Unrendered = plans.Unrendered
	if tally.Unreadable > 0 && o.hasOld() {
		say(cmd, "note: no deletion is planned, because a cluster may be in a file that could not be read")
	}
	plans.Accept(slices.Concat(o.accept, inputs.Accepted), root)
	return o.conclude(cmd, plans, tally, checker.State)
}

// conclude prints the plans, and returns what decides the exit status.
func (o *planOptions) conclude(cmd *cobra.Command, plans check.Plans, tally *report.Report, state check.State) error {
	printed := report.Plans{Plans: plans, Checked: tally.Summary()}
	reasons, toAccept := plans.Failures(o.failOn)
	if len(toAccept) > 0 {
		printed.AcceptHint = report.AcceptHint(toAccept, o.inputs.Base != "")
	}
	if err := printed.Print(cmd.OutOrStdout(), o.format, wantsColour(cmd.OutOrStdout())); err != nil {
		return err
	}
	if o.asker != nil {
		sayUnseen(cmd, o.asker.Unseen())
	}
	others := len(plans.Plans)
	if o.hasOld() {
		// The plan can still say whether these have changed.
		others += len(plans.Unrendered)
	}
	bySeverity := reportFlags{failOn: validation.Deny}
	if slices.Contains(o.failOn, string(validation.Warn)) {
		bySeverity.failOn = validation.Warn
	}
	if err := o.finish(cmd, tally, state, others); err != nil {
		return err
	}
	for _, reason := range reasons {
		say(cmd, "%s", reason)
	}
	if len(reasons) == 0 {
		return bySeverity.outcome(tally)
	}
	say(cmd, "%s", printed.AcceptHint)
	return cmp.Or(bySeverity.outcome(tally), errDenied)
}
