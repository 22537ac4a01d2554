package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/probe"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

type installCheckOptions struct {
	kube kubeFlags
	wait time.Duration
}

func newInstallCheckCommand() *cobra.Command {
	var o installCheckOptions
	cmd := &cobra.Command{
		Use:   "install-check",
		Short: "Test whether the API server calls the webhook",
		Long: `Test whether the API server calls the webhook, by sending it a dry run that stores nothing.

Exit status: 0 if the webhook is called, 1 if it is not, 2 if the test could not be made.`,
		Example: `  webhook install-check --wait 2m
  webhook install-check -n kafka`,
		Args: cobra.NoArgs, RunE: o.run,
	}
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, "send the dry run to this namespace (default one that the webhook selects)")
	cmd.Flags().DurationVar(&o.wait, "wait", 0, "keep trying for this `duration`, as after an install")
	return cmd
}

func (o *installCheckOptions) run(cmd *cobra.Command, _ []string) error {
	client, err := o.kube.connect()
	if err != nil {
		return err
	}
	var result probe.Result
	await(cmd, o.wait, func() (awaited string, isFinal bool) {
		result = probe.Run(cmd.Context(), client, o.kube.namespace())
		return "the webhook has not been called yet", result.Answer == probe.Called
	})
	switch result.Answer {
	case probe.Called:
		say(cmd, "The API server calls the webhook.")
		if len(result.LeftOut) > 0 {
			say(cmd, "Its selectors leave out the clusters in %s.", plaintext.List(result.LeftOut, 5))
		}
		return nil
	case probe.NotInstalled:
		say(cmd, "The webhook is not installed.")
		return errDenied
	case probe.NotCalled:
		say(cmd, "The API server does not call the webhook: %s [webhook-not-called]", result.Reason)
		return errDenied
	default:
		return fmt.Errorf("cannot tell whether the webhook is called: %s", result.Reason)
	}
}
