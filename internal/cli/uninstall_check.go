package cli

import (
	"cmp"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

type uninstallCheckOptions struct {
	kube             kubeFlags
	service, release string
	revision         uint
}

func newUninstallCheckCommand() *cobra.Command {
	var o uninstallCheckOptions
	cmd := &cobra.Command{
		Use:   "uninstall-check",
		Short: "Exit with 1 while the CRD still needs the webhook for conversion",
		Example: `  webhook uninstall-check && kubectl delete -k config/webhook
  webhook uninstall-check -n old-namespace --service zookeeper-webhook`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, "ask only about the install in this namespace (default any install)")
	cmd.Flags().StringVar(&o.service, "service", "",
		"ask only about the install whose Service has this `name` (default any install)")
	cmd.Flags().StringVar(&o.release, "helm-release", "",
		"on a refusal, say how to get back the Helm release of this `name`")
	cmd.Flags().UintVar(&o.revision, "helm-revision", 0, "that release's current revision")
	cmd.MarkFlagsRequiredTogether("helm-release", "helm-revision")
	return cmd
}

func (o *uninstallCheckOptions) run(cmd *cobra.Command, _ []string) error {
	client, err := o.kube.connect()
	if err != nil {
		return err
	}
	definition, err := client.CRD(cmd.Context(), api.CRDName)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err == nil && o.isNeededBy(definition) {
		say(cmd, "The CRD still converts through the webhook: %s.", crd.BeforeUninstall)
		if o.release != "" {
			// Without the revision, Helm would go back to the one before.
			say(cmd, `Nothing was removed, but Helm now has the release as "uninstalling", and refuses to upgrade it. `+
				"To keep it, run: helm rollback %s %d -n %s", o.release, o.revision, client.Namespace)
		}
		return errDenied
	}
	say(cmd, "The CRD does not need the webhook, so it can be uninstalled.")
	return nil
}

func (o *uninstallCheckOptions) isNeededBy(definition *conversion.CRD) bool {
	service := conversion.WebhookOf(definition).Service
	if service == nil {
		return false
	}
	asked := crd.Install{Namespace: cmp.Or(o.kube.namespace(), service.Namespace), Service: cmp.Or(o.service, service.Name)}
	return asked.Converts(definition)
}
