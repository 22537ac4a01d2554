package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type auditOptions struct {
	fleet fleetFlags
	reportFlags
	// These choose the findings to report. Empty means all.
	severity  validation.Severity
	onlyRules []string

	asksMembers    bool
	asked, checked namespaceList
	monitor        monitorFlags
}

func newAuditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit [-n NAMESPACE | -A]",
		Short: "Check the ZookeeperClusters of a live cluster, once or repeatedly",
		Long: `Check each ZookeeperCluster of a live cluster as if it were created now, and report those
that are in trouble. If the webhook is installed, a dry run tests whether it is called.
The audit needs only the right to list the clusters, and says what it could not see.

With --interval it runs as a monitor, and serves its results as Prometheus metrics.`,
		Example: `  webhook audit -A
  webhook audit -A --severity deny
  webhook audit -A -l team=search --only-rule no-quorum,upgrade-failed
  webhook audit -n kafka -o json
  webhook audit -A --interval 1m --metrics-bind-address 127.0.0.1:8080`,
		Args: cobra.NoArgs, RunE: o.run, PersistentPreRun: o.monitor.routeLogs,
	}
	o.fleet.register(cmd)
	registerAskMembers(cmd, &o.asksMembers)
	cmd.Flags().Var(&o.asked, askedFlag, "ask the members only in these namespaces, or nowhere if the value is empty (default all)")
	o.checked.registerForChecks(cmd)
	o.monitor.register(cmd)
	o.register(cmd)
	addChoice(cmd, &o.severity, "severity", "", "report only the findings of this severity",
		validation.Deny, validation.Warn)
	cmd.Flags().StringSliceVar(&o.onlyRules, "only-rule", nil,
		"report only the findings of the rule with this `ID` (repeatable)")
	completeWith(cmd, "only-rule", registry.IDs())
	return cmd
}

const askedFlag = "ask-members-in"

func (o *auditOptions) run(cmd *cobra.Command, _ []string) error {
	if err := errors.Join(o.checkFilters(), o.monitor.check(cmd)); err != nil {
		return err
	}
	chosen, err := o.fleet.open(cmd)
	if err != nil {
		return err
	}
	asksEverywhere := !cmd.Flags().Changed(askedFlag)
	options := fleet.AuditOptions{Checked: o.checked, AsksMembers: func(namespace string) bool {
		return o.asksMembers && (asksEverywhere || slices.Contains(o.asked, namespace))
	}}
	if o.monitor.interval > 0 {
		return o.monitor.run(cmd, chosen, options, o.hides)
	}
	if os.Getenv("GOGC") == "" {
		// This keeps an audit of 5,000 clusters below 256 MiB.
		defer debug.SetGCPercent(debug.SetGCPercent(65))
	}
	if err := discover(cmd, chosen); err != nil {
		return err
	}
	stopProgress := showProgress(cmd, chosen, "Auditing")
	audit, listErr := chosen.Audit(cmd.Context(), options)
	stopProgress()
	if listErr != nil && len(audit.Clusters) == 0 {
		return listErr
	}
	stoppers := audit.OperatorStoppers()
	tally := o.start(cmd.OutOrStdout())
	tally.Rank()
	tally.Hidden = audit.Hide(o.hides)
	if audit.NotCalled != nil {
		tally.AddNotCalled(*audit.NotCalled)
	}
	for _, cluster := range audit.Clusters {
		tally.Add(check.Result{Findings: cluster.Findings})
	}
	if err := tally.Finish(); err != nil {
		return err
	}
	sayNotes(cmd, append(tally.Notes(), audit.Notes...)...)
	if note := fleet.NoteOnImages(audit.Clusters, chosen.Reviewer.Policy.Docs); note != "" {
		say(cmd, "%s", note)
	}
	if len(stoppers) > 0 {
		say(cmd, "The operator cannot decode %s, and reconciles no cluster until that is fixed or deleted.", strings.Join(stoppers, ", "))
	}
	if listErr != nil {
		return listErr
	}
	if len(audit.Clusters) == 0 {
		say(cmd, "%s", chosen.WhyEmpty())
	}
	return o.outcome(tally)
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
