package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state/live"
)

type auditOptions struct {
	kube    kubeFlags
	verdict verdictFlags
	reportFlags
	allNamespaces bool
}

func newAuditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit [-n NAMESPACE | -A]",
		Short: "Judge the ZookeeperClusters of a live cluster",
		Long: `Judge the ZookeeperClusters of a live cluster as if each were created now, among the
objects around it. It needs only the right to list them, and no installed webhook. It
lists each other kind once, and says which it could not see.`,
		Example: `  webhook audit -A
  webhook audit -n kafka -o json`,
		Args: cobra.NoArgs, RunE: o.run,
	}
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, "namespace to audit (default the kubeconfig's)")
	o.verdict.register(cmd)
	o.register(cmd)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "audit every namespace")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, _ []string) error {
	client, err := o.kube.connect()
	if err != nil {
		return err
	}
	release := o.verdict.kubernetes
	if release == "" {
		release, err = client.Release(cmd.Context())
		if err != nil {
			return err
		}
	}
	reviewer, err := o.verdict.forCommand(cmd, release)
	if err != nil {
		return err
	}
	if err := check.RefuseFileRules(reviewer.Policy()); err != nil {
		return fmt.Errorf("--rule: %w", err)
	}
	if err := o.verdict.image.useInstalledCRD(cmd, client); err != nil {
		return err
	}
	namespace := client.Namespace
	if o.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	around, err := live.NewLister(client, namespace)
	if err != nil {
		return err
	}
	report := o.start(cmd.OutOrStdout())
	auditor := check.Auditor{Reviewer: reviewer.WithState(around)}
	listErr := client.EachCluster(cmd.Context(), namespace, func(encoded []byte) error {
		return auditor.Audit(cmd.Context(), encoded, report)
	})
	if listErr != nil && report.Clusters == 0 {
		return listErr
	}
	if err := report.Finish(); err != nil {
		return err
	}
	sayNotes(cmd, report)
	sayUnseen(cmd, around.Unseen())
	if len(auditor.Stoppers) > 0 {
		stoppers := strings.Join(auditor.Stoppers, ", ")
		say(cmd, "The operator cannot decode %s, and reconciles no cluster until that is mended or deleted.", stoppers)
	}
	if report.Clusters == 0 && !o.allNamespaces {
		say(cmd, "The namespace %s has no clusters: -A audits all.", namespace)
	}
	if listErr != nil {
		return listErr
	}
	return o.outcome(report)
}
