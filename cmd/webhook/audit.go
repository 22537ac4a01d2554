package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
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
		Long: `Judge the ZookeeperClusters of a live cluster as if each were created now.
It needs only the right to list them, and no installed webhook.`,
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
	if o.allNamespaces {
		client.Namespace = ""
	}
	findings := o.start(cmd.OutOrStdout())
	var stoppers []string
	err = client.EachCluster(cmd.Context(), client.Namespace, func(encoded []byte) error {
		object, err := rawjson.ParseResource(encoded)
		if err != nil {
			return err
		}
		namespace := rawjson.String(object.Metadata.Get("namespace"))
		var placed []report.Finding
		_, verdict, err := reviewer.Review(cmd.Context(), encoded, nil)
		if err != nil {
			return err
		}
		for _, f := range verdict {
			placed = append(placed, report.Finding{Namespace: namespace, Name: object.Name(), Rule: f.Rule.ID, Severity: f.Severity, Field: f.Field.String(), Message: f.Message})
		}
		if findings.AddObject(placed); verdict.StopsOperator() {
			stoppers = append(stoppers, namespace+"/"+object.Name())
		}
		return nil
	})
	if err != nil && findings.Clusters == 0 {
		return err
	}
	if err := findings.Finish(); err != nil {
		return err
	}
	if len(stoppers) > 0 {
		say(cmd, "The operator cannot decode %s, and reconciles no cluster until that is mended or deleted.", strings.Join(stoppers, ", "))
	} else if findings.Clusters == 0 && !o.allNamespaces {
		say(cmd, "The namespace %s has no clusters: -A audits all.", client.Namespace)
	}
	if err != nil {
		return err
	}
	return o.outcome(findings)
}
