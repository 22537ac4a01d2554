package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/audit"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

type auditOptions struct {
	kube    kubeFlags
	verdict verdictFlags
	reportFlags
	allNamespaces bool
	selector      string
	// These choose the findings to report. Empty means all.
	severity  validation.Severity
	onlyRules []string
	// stoppers names the clusters whose values stop the operator from listing any cluster.
	stoppers []string
}

func newAuditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit [-n NAMESPACE | -A]",
		Short: "Judge the ZookeeperClusters of a live cluster",
		Long: `Judge the ZookeeperClusters of a live cluster as if each were created now, among the
objects around it, and report those that are in trouble now. A summary by rule comes
first, worst first. It needs only the right to list them, and no installed webhook. It
lists each other kind once, and says which it could not see.`,
		Example: `  webhook audit -A
  webhook audit -A --severity deny
  webhook audit -A -l team=search --only-rule no-quorum,upgrade-failed
  webhook audit -n kafka -o json`,
		Args: cobra.NoArgs, RunE: o.run,
	}
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, "namespace to audit (default the kubeconfig's)")
	o.verdict.register(cmd)
	o.register(cmd)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "audit every namespace")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "audit only the clusters whose labels match this `selector`")
	addChoice(cmd, &o.severity, "severity", "", "report only the findings of this severity",
		validation.Deny, validation.Warn)
	cmd.Flags().StringSliceVar(&o.onlyRules, "only-rule", nil,
		"report only the findings of the rule with this `ID` (repeatable)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("only-rule",
		cobra.FixedCompletions(registry.IDs(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, _ []string) error {
	if err := o.checkFilters(); err != nil {
		return err
	}
	client, err := o.kube.connect()
	if err != nil {
		return err
	}
	namespace := client.Namespace
	if o.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	lister, err := live.NewLister(client, namespace)
	if err != nil {
		return err
	}
	reviewer, err := o.reviewer(cmd, client)
	if err != nil {
		return err
	}
	reviewer.State = lister
	report := o.start(cmd.OutOrStdout())
	report.Rank()
	listErr := o.auditAll(cmd, client, namespace, reviewer, report)
	if listErr != nil && report.Clusters == 0 {
		return listErr
	}
	if err := report.Finish(); err != nil {
		return err
	}
	sayNotes(cmd, report)
	sayUnseen(cmd, lister.Unseen())
	if len(o.stoppers) > 0 {
		stoppers := strings.Join(o.stoppers, ", ")
		say(cmd, "The operator cannot decode %s, and reconciles no cluster until that is fixed or deleted.", stoppers)
	}
	switch {
	case listErr != nil:
		return listErr
	case report.Clusters == 0 && o.selector != "":
		say(cmd, "No cluster matches -l %s.", o.selector)
	case report.Clusters == 0 && !o.allNamespaces:
		say(cmd, "The namespace %s has no clusters: -A audits all.", namespace)
	}
	return o.outcome(report)
}

func (o *auditOptions) checkFilters() error {
	if _, err := labels.Parse(o.selector); err != nil {
		return fmt.Errorf("-l: %w", err)
	}
	for _, id := range o.onlyRules {
		if _, err := registry.Lookup(id); err != nil {
			return fmt.Errorf("--only-rule: %w", err)
		}
	}
	return nil
}

func (o *auditOptions) reviewer(cmd *cobra.Command, client *kube.Client) (_ *admission.Reviewer, err error) {
	release := o.verdict.kubernetes
	if release == "" {
		if release, err = client.Release(cmd.Context()); err != nil {
			return nil, err
		}
	}
	reviewer, err := o.verdict.forCommand(cmd, release)
	if err != nil {
		return nil, err
	}
	if err := refuseFileRules(reviewer.Policy); err != nil {
		return nil, err
	}
	// If the CRD cannot be read, assume that it is Pravega's.
	if installed, err := client.CRD(cmd.Context(), api.CRDName); err == nil {
		return reviewer, o.verdict.image.useCRD(cmd, installed)
	}
	return reviewer, nil
}

func (o *auditOptions) auditAll(
	cmd *cobra.Command, client *kube.Client, namespace string, reviewer *admission.Reviewer, to *output.Report,
) error {
	progress, began := output.Progress{To: io.Discard}, time.Now()
	if isTerminal(cmd.ErrOrStderr()) {
		progress.To = cmd.ErrOrStderr()
	}
	defer progress.Clear()
	progress.Show("Listing the clusters, and what is around them")
	return client.EachCluster(cmd.Context(), namespace, o.selector, func(encoded []byte, remaining int) error {
		findings, stopsOperator, err := audit.Cluster(cmd.Context(), reviewer, encoded, began)
		if err != nil {
			return err
		}
		if stopsOperator {
			o.stoppers = append(o.stoppers, findings[0].Namespace+"/"+findings[0].Name)
		}
		found := len(findings)
		findings = slices.DeleteFunc(findings, o.hides)
		to.Hidden += found - len(findings)
		to.Add(output.Result{Findings: findings})
		if to.Clusters%progressStep == 1 {
			progress.Show(progressText(to.Clusters, remaining))
		}
		return nil
	})
}

const progressStep = 20

func progressText(done, remaining int) string {
	if remaining == kube.UnknownCount {
		return fmt.Sprintf("Auditing cluster %d", done)
	}
	return fmt.Sprintf("Auditing cluster %d of %d", done, done+remaining)
}

func (o *auditOptions) hides(f output.Finding) bool {
	return o.severity != "" && f.Severity != o.severity || len(o.onlyRules) > 0 && !slices.Contains(o.onlyRules, f.Rule)
}
