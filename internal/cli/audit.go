package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type auditOptions struct {
	fleet fleetFlags
	ask   askFlag
	reportFlags
	// These choose the findings to report. Empty means all.
	severity  validation.Severity
	onlyRules []string
}

func newAuditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit [-n NAMESPACE | -A]",
		Short: "Judge the ZookeeperClusters of a live cluster",
		Long: `Judge the ZookeeperClusters of a live cluster as if each were created now, among the
objects around it, and report those that are in trouble now. A summary by rule comes
first, worst first. It needs only the right to list them, and no installed webhook. It
lists each other kind once, asks the members as "webhook status" does, and says what it
could not see.`,
		Example: `  webhook audit -A
  webhook audit -A --severity deny
  webhook audit -A -l team=search --only-rule no-quorum,upgrade-failed
  webhook audit -n kafka -o json`,
		Args: cobra.NoArgs, RunE: o.run,
	}
	o.fleet.register(cmd)
	o.ask.register(cmd)
	o.register(cmd)
	addChoice(cmd, &o.severity, "severity", "", "report only the findings of this severity",
		validation.Deny, validation.Warn)
	cmd.Flags().StringSliceVar(&o.onlyRules, "only-rule", nil,
		"report only the findings of the rule with this `ID` (repeatable)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("only-rule",
		cobra.FixedCompletions(registry.IDs(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, _ []string) error {
	if err := o.checkFilters(); err != nil {
		return err
	}
	chosen, err := o.fleet.connect(cmd)
	if err != nil {
		return err
	}
	lister, err := live.NewLister(chosen.client, chosen.namespace)
	if err != nil {
		return err
	}
	chosen.reviewer.State = lister
	if err := o.ask.attach(chosen.reviewer, chosen.client); err != nil {
		return err
	}

	began := time.Now()
	all, listErr := judgeAll(cmd, chosen, "Auditing", func(ctx context.Context, cluster []byte) (fleet.Audited, error) {
		return fleet.Audit(ctx, chosen.reviewer, cluster, began)
	})
	if listErr != nil && len(all) == 0 {
		return listErr
	}
	tally, stoppers := o.report(cmd, all)
	if err := tally.Finish(); err != nil {
		return err
	}
	sayNotes(cmd, tally)
	sayUnseen(cmd, lister.Unseen())
	o.ask.sayUnseen(cmd)
	if note := fleet.NoteOnImages(all); note != "" {
		say(cmd, "%s", note)
	}
	if len(stoppers) > 0 {
		say(cmd, "The operator cannot decode %s, and reconciles no cluster until that is fixed or deleted.", strings.Join(stoppers, ", "))
	}
	if listErr != nil {
		return listErr
	}
	if len(all) == 0 {
		say(cmd, "%s", chosen.whyEmpty())
	}
	return o.outcome(tally)
}

// report also names the clusters whose values stop the operator from listing any cluster.
func (o *auditOptions) report(cmd *cobra.Command, all []fleet.Audited) (tally *report.Report, stoppers []string) {
	tally = o.start(cmd.OutOrStdout())
	tally.Rank()
	for _, cluster := range all {
		if cluster.StopsOperator {
			stoppers = append(stoppers, cluster.Findings[0].Namespace+"/"+cluster.Findings[0].Name)
		}
		shown := slices.DeleteFunc(slices.Clone(cluster.Findings), o.hides)
		tally.Hidden += len(cluster.Findings) - len(shown)
		tally.Add(check.Result{Findings: shown})
	}
	return tally, stoppers
}

func (o *auditOptions) checkFilters() error {
	for _, id := range o.onlyRules {
		if _, err := registry.Lookup(id); err != nil {
			return fmt.Errorf("--only-rule: %w", err)
		}
	}
	return nil
}

func (o *auditOptions) hides(f check.Finding) bool {
	return o.severity != "" && f.Severity != o.severity || len(o.onlyRules) > 0 && !slices.Contains(o.onlyRules, f.Rule)
}
