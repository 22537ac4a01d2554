package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
)

type checkOptions struct {
	checkerFlags
	reportFlags
	surroundings         surroundingsFlags
	old                  string
	fix, ignoreUnrelated bool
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
  helm template my-chart | webhook check -
  webhook check --fix zookeeper.yaml
  kubectl get zk orders -o yaml | webhook check --old - zookeeper.yaml
  webhook check --state dump.yaml zookeeper.yaml
  webhook check --live -n kafka zookeeper.yaml`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.checkerFlags.register(cmd, "strict")
	o.reportFlags.register(cmd)
	o.surroundings.register(cmd)
	cmd.Flags().StringVar(&o.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
	cmd.Flags().BoolVar(&o.fix, "fix", false, "move misplaced fields whose place is certain, in the files themselves")
	cmd.Flags().BoolVar(&o.ignoreUnrelated, "ignore-unrelated", false,
		"pass over files that never mention the kind, and succeed if none does")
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
		if err := addOld(cmd, checker, o.old); err != nil {
			return fmt.Errorf("--old: %w", err)
		}
	}
	report := o.start(cmd.OutOrStdout())
	for file, readErr := range manifest.Files(paths, cmd.InOrStdin()) {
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
	if around != nil {
		sayUnseen(cmd, around.Unseen())
	}
	if report.Clusters+report.Unreadable == 0 && !o.ignoreUnrelated {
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
	if o.ignoreUnrelated && !strings.Contains(strings.ToLower(file.Text()), "zookeepercluster") {
		return nil
	}
	if o.fix {
		if err := fixFile(cmd, checker, file); err != nil {
			report.AddUnreadable(check.Unreadable(file.Path, err))
			return nil
		}
	}
	return checker.CheckFile(cmd.Context(), file, report)
}

func addOld(cmd *cobra.Command, checker *check.Checker, path string) error {
	clusters := 0
	for file, err := range manifest.Files([]string{path}, cmd.InOrStdin()) {
		if err != nil {
			return file.Describe(err)
		}
		added, err := checker.AddOld(file)
		if err != nil {
			return file.Describe(err)
		}
		clusters += added
	}
	if clusters == 0 {
		return errNoClusters
	}
	return nil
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
