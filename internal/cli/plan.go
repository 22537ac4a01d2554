package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/plan"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/render"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type planOptions struct {
	manifestFlags
	ask              askFlag
	format           output.Format
	failOn           []string
	diff, serverSide bool
	manager          string
}

func newPlanCommand() *cobra.Command {
	o := planOptions{format: output.Text}
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Say what applying manifests would restart, create and delete",
		Long: `Say what applying manifests would do: which members restart, join or leave, which PVCs
are deleted, what waits for a restart and what is ignored. The findings of "webhook check"
follow, and PATH is rendered as there. It compares with the live clusters, merges as the
tool that manages each would, and only reads. Where members would stop, it asks them who
votes and who is connected. With --base, --old or --state it is offline, and a cluster
that only the old side has is a deletion.`,
		Example: `  webhook plan zookeeper.yaml
  webhook plan --diff -n kafka zookeeper.yaml
  webhook plan -n kafka --release-name orders my-chart --values prod.yaml
  webhook plan --base origin/main -o markdown --fail-on delete-disks`,
		ValidArgsFunction: completeManifests, RunE: o.inputs.inWorkspace(o.run),
	}
	o.register(cmd)
	o.ask.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("live").Usage = "read from the API server even with --old or --base, for the state and for clusters that those lack"
	addChoice(cmd, &o.format, "output", "o", "output format", output.Text, output.JSON, output.Markdown)
	flags.StringSliceVar(&o.failOn, "fail-on", nil,
		"`what` exits with 1, besides a denial (repeatable): "+strings.Join(gates()[1:], ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(gates(), cobra.ShellCompDirectiveNoFileComp)))
	flags.StringVar(&o.base, "base", "", "git `ref` to compare with, as of where HEAD left it (PATH is then . by default)")
	cmd.MarkFlagsMutuallyExclusive("base", "old")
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
	if len(paths) == 0 && o.base != "" {
		paths = []string{"."}
	}
	if err := cmp.Or(needPaths(cmd, paths), o.checkFlags(cmd)); err != nil {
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
	if live, isLive := checker.State.(*check.Live); isLive {
		if err := o.ask.attach(checker.Reviewer, live.Client); err != nil {
			return err
		}
	}
	planner := plan.NewPlanner(checker)
	planner.Diff, planner.IsClientSide = o.diff, !o.serverSide && cmd.Flags().Changed("server-side")
	if o.serverSide {
		planner.Manager = o.manager
	}
	report := silentReport()
	plans, err := o.planAll(cmd, planner, paths, report)
	if err != nil {
		return err
	}
	if err := plans.Print(cmd.OutOrStdout(), o.format, wantsColour(cmd.OutOrStdout())); err != nil {
		return err
	}
	o.ask.sayUnseen(cmd)
	if err := o.finish(cmd, report, checker.State, len(plans.Plans)+o.knownSources(plans)); err != nil {
		return err
	}
	return o.outcome(cmd, report, plans)
}

// knownSources counts those that could not be rendered, where the plan can still say whether they have changed.
func (o *planOptions) knownSources(plans output.Plans) int {
	if !o.hasOld() {
		return 0
	}
	return len(plans.Unrendered)
}

func (o *planOptions) planAll(
	cmd *cobra.Command, planner *plan.Planner, paths []string, report *output.Report,
) (all output.Plans, _ error) {
	inputs, err := o.render(cmd, planner.Checker, paths)
	if err != nil {
		return all, err
	}
	report.Unrendered = inputs.Unrendered
	err = planner.Each(cmd.Context(), inputs.Files, planner.Plan, func(result output.Result) {
		all.Findings = append(all.Findings, report.Add(result)...)
		if result.Plan == nil {
			return
		}
		all.Plans = append(all.Plans, *result.Plan)
		if o.state.live && result.Plan.Action == output.Create && strings.Contains(result.Plan.Name, render.DefaultReleaseName) {
			// The real cluster has another name, and what happens to it is unknown.
			report.Unrendered = append(report.Unrendered,
				output.Unrendered{File: result.Plan.File, Reason: "the cluster's name depends on the release's: pass --release-name"})
		}
	})
	report.Unrendered = output.MarkChanged(report.Unrendered, inputs.unrenderedBefore)
	all.Checked, all.Unrendered = report.Summary(), report.Unrendered
	if err != nil || !o.hasOld() {
		return all, err
	}
	if report.Unreadable > 0 {
		say(cmd, "note: no deletion is planned, since a cluster may be in what could not be read")
		return all, nil
	}
	for _, old := range planner.Deleted(all.Unknown()) {
		result, err := planner.Deletion(cmd.Context(), old)
		if err != nil {
			return all, err
		}
		all.Plans = append(all.Plans, *result.Plan)
		if len(result.Findings) > 0 {
			all.Findings = append(all.Findings, report.Add(result)...)
			all.Checked = report.Summary()
		}
	}
	return all, nil
}

func (o *planOptions) outcome(cmd *cobra.Command, report *output.Report, plans output.Plans) error {
	bySeverity := reportFlags{failOn: validation.Deny}
	if slices.Contains(o.failOn, string(validation.Warn)) {
		bySeverity.failOn = validation.Warn
	}
	if err := bySeverity.outcome(report); err != nil {
		return err
	}
	for _, planned := range plans.Plans {
		for _, effect := range planned.Effects {
			if slices.Contains(o.failOn, string(effect.Type)) {
				say(cmd, "--fail-on %s: %s has that effect", effect.Type, planned.File)
				return errDenied
			}
		}
	}
	if len(o.failOn) > 0 && len(plans.Unknown()) > 0 {
		say(cmd, "--fail-on: what could not be rendered may have changed, with any effect")
		return errDenied
	}
	return nil
}
