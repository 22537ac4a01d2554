package main

import (
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

func newUninstallCheckCommand() *cobra.Command {
	var target clusterFlags
	cmd := &cobra.Command{
		Use:     "uninstall-check",
		Short:   "Exit with 1 while the CRD still needs the webhook for conversion",
		Example: "  webhook uninstall-check && kubectl delete -k config/webhook",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := target.connect()
			if err != nil {
				return err
			}
			crd, err := client.CRD(cmd.Context(), api.CRDName)
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			if err == nil && conversion.WebhookOf(crd).Service != nil {
				say(cmd, "The CRD still converts through the webhook: %s.", cluster.BeforeUninstall)
				return errDenied
			}
			say(cmd, "The CRD does not need the webhook, so it can be uninstalled.")
			return nil
		},
	}
	target.register(cmd)
	return cmd
}
