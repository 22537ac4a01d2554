package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
)

type checkOptions struct {
	checkerFlags
	reportFlags
	inputs       inputFlags
	surroundings surroundingsFlags
	old          string
	fix          bool
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Give the cluster's verdict on manifests, before they are applied",
		Long: `Do to manifests what an API server with the webhook would: prune them, apply the
defaults, and judge them by the schema and the rules. A PATH is a file, a folder, or -.
With --state or --live, also judge them by the objects around them.`,
		Example: `  webhook check manifests/
  webhook check --exclude templates .
  helm template my-chart | webhook check -
  kustomize build overlays/prod | webhook check -
  webhook check --fix zookeeper.yaml
  kubectl get zk orders -o yaml | webhook check --old - zookeeper.yaml
  webhook check --state dump.yaml zookeeper.yaml
  webhook check --live -n kafka zookeeper.yaml`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.checkerFlags.register(cmd, "strict")
	o.reportFlags.register(cmd)
	o.inputs.register(cmd)
	o.surroundings.register(cmd)
	cmd.Flags().StringVar(&o.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
	cmd.Flags().BoolVar(&o.fix, "fix", false, "move misplaced fields whose place is certain, in the files themselves")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, paths []string) error {
	if o.misusesStdin(paths) {
		return errors.New("standard input can be read only once, and --fix cannot rewrite it: name a file")
	}
	checker, around, err := o.surroundings.surround(cmd, &o.checkerFlags)
	if err != nil {
		return err
	}
	if o.old != "" {
		if err := o.inputs.addOld(cmd, checker, o.old); err != nil {
			return fmt.Errorf("--old: %w", err)
		}
	}
	report := o.start(cmd.OutOrStdout())
	for file, readErr := range o.inputs.files(cmd, paths, report) {
		if readErr != nil {
			report.AddUnreadable(check.Unreadable(file.Path, readErr))
			continue
		}
		if err := o.checkFile(cmd, checker, file, report); err != nil {
			return err
		}
	}
	if err := report.Finish(); err != nil {
		return err
	}
	sayNotes(cmd, report)
	if around != nil {
		sayUnseen(cmd, around.Unseen())
	}
	if report.Clusters+report.Unreadable == 0 && !o.inputs.ignoreUnrelated {
		return errNoClusters
	}
	return o.outcome(report)
}

func (o *checkOptions) misusesStdin(paths []string) bool {
	readers := 0
	for _, inputs := range [][]string{paths, o.surroundings.state, {o.old}, {o.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	return readers > 1 || o.fix && slices.Contains(paths, manifest.Stdin)
}

func (o *checkOptions) checkFile(cmd *cobra.Command, checker *check.Checker, file *manifest.File, report *output.Report) error {
	if o.fix {
		if err := fixFile(cmd, checker, file); err != nil {
			report.AddUnreadable(check.Unreadable(file.Path, err))
			return nil
		}
	}
	return checker.CheckFile(cmd.Context(), file, report)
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
		say(cmd, "%s: moved %s to %s", file.Path, move.From, move.To)
	}
	return nil
}
