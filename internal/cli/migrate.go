package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/migrate"
)

func newMigrateCommand() *cobra.Command {
	var (
		target    kubeFlags
		migration migrate.Migration
	)
	cmd := &cobra.Command{
		Use:   "migrate --to VERSION",
		Short: "Move the stored objects to another API version",
		Long: `Make VERSION the storage version, rewrite every object in it, and then trim the CRD's
status.storedVersions. No spec changes and no pod restarts. It is safe to kill and to run again.`,
		Example: `  webhook migrate --to v2alpha1 --dry-run
  webhook migrate --to v1beta1 --retire
  webhook migrate --crd widgets.example.com --to v1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := target.connect()
			if err != nil {
				return err
			}
			migration.Client = client
			migration.Progress = cmd.OutOrStdout()
			return migration.Run(cmd.Context())
		},
	}
	target.register(cmd)
	addTargetVersion(cmd, &migration.To, "`version` to store")
	cmd.Flags().StringVar(&migration.CRDName, "crd", api.CRDName, "`name` of the CRD to migrate")
	cmd.Flags().BoolVar(&migration.DryRun, "dry-run", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&migration.Retire, "retire", false,
		"afterwards remove v2alpha1 and the conversion webhook from the CRD")
	cmd.Flags().DurationVar(&migration.Settle, "settle", 5*time.Second,
		"time for every API server to notice a change of the CRD")
	return cmd
}
