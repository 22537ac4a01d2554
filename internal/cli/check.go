package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

type checkOptions struct {
	manifestFlags
	reportFlags
	fix bool
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Check manifests as the cluster would, before they are applied",
		Long: `Process manifests as an API server with the webhook would: prune them, apply the
defaults, and validate them against the schema and the rules. A PATH is a file, a folder, or -.
Overlays, charts and what Flux or Argo CD deploy are rendered first. With
--state or --live, also check the manifests against the other objects in the cluster.`,
		Example: `  webhook check .
  webhook check my-chart --values prod.yaml
  webhook check --chart solr=../solr-operator/helm/solr apps/
  jsonnet -y clusters.jsonnet | webhook check -
  webhook check --fix zookeeper.yaml
  kubectl get zk orders -o yaml | webhook check --old - zookeeper.yaml
  webhook check --state dump.yaml zookeeper.yaml
  webhook check --live -n kafka zookeeper.yaml`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.inputs.inWorkspace(o.run),
	}
	o.manifestFlags.register(cmd)
	o.reportFlags.register(cmd)
	cmd.Flags().BoolVar(&o.fix, "fix", false, "move misplaced fields that have only one possible path, and save the files")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, paths []string) error {
	if o.fix && slices.Contains(paths, manifest.Stdin) {
		return errors.New("standard input can be read only once, and --fix cannot rewrite it: name a file")
	}
	if _, err := applySettings(cmd, newPlanCommand(), paths[0]); err != nil {
		return err
	}
	checker, err := o.checker(cmd, paths)
	if err != nil {
		return err
	}
	if o.fix {
		o.inputs.Prepare = func(file *manifest.File) error { return fixFile(cmd, checker, file) }
	}
	inputs, err := o.read(cmd, checker, paths)
	if err != nil {
		return err
	}
	tally := o.start(cmd.OutOrStdout())
	tally.Unrendered = inputs.Unrendered
	if err := checker.Each(cmd.Context(), inputs.Files, checker.Check, func(result check.Result) { tally.Add(result) }); err != nil {
		return err
	}
	for i := range tally.Unrendered {
		tally.Unrendered[i].MayHaveChanged = false
	}
	if err := tally.Finish(); err != nil {
		return err
	}
	if err := o.finish(cmd, tally, checker.State, 0); err != nil {
		return err
	}
	return o.outcome(tally)
}

func fixFile(cmd *cobra.Command, checker *check.Checker, file *manifest.File) error {
	moves, err := checker.Fix(file)
	if err != nil || len(moves) == 0 {
		return err
	}
	if err := file.Save(); err != nil {
		return fmt.Errorf("cannot write the fixes, so the file is unchanged: %w", err)
	}
	for _, move := range moves {
		say(cmd, "%s: moved %s to %s", file.Path, redact.Path(move.From), redact.Path(move.To))
	}
	return nil
}
