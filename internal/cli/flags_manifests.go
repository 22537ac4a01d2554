package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
)

// manifestFlags are shared by the commands that judge the manifests under some paths.
type manifestFlags struct {
	settings     checkerFlags
	inputs       inputFlags
	surroundings surroundingsFlags
	old          string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd, "strict")
	f.inputs.register(cmd)
	f.surroundings.register(cmd)
	cmd.Flags().StringVar(&f.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
}

func (f *manifestFlags) checker(cmd *cobra.Command, paths []string) (*check.Checker, error) {
	readers := 0
	for _, inputs := range [][]string{paths, f.surroundings.state, {f.old}, {f.settings.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	if readers > 1 {
		return nil, errors.New("standard input can be read only once: name a file")
	}
	if err := f.surroundings.refuseIdle(f.old != ""); err != nil {
		return nil, err
	}
	return f.surroundings.checker(cmd, &f.settings)
}

// files returns the manifests under paths. With --old it reads them all first, and pairs them with the old clusters.
func (f *manifestFlags) files(cmd *cobra.Command, checker *check.Checker, paths []string, report *output.Report) (manifest.Files, error) {
	files := f.inputs.files(cmd, paths, report)
	if f.old == "" {
		return files, nil
	}
	var all []*manifest.File
	failures := map[*manifest.File]error{}
	for file, err := range files {
		all, failures[file] = append(all, file), err
	}
	again := func(yield func(*manifest.File, error) bool) {
		for _, file := range all {
			if !yield(file, failures[file]) {
				return
			}
		}
	}
	dumps := f.inputs
	dumps.search.TakesDumps = true
	if err := checker.UseOld(dumps.files(cmd, []string{f.old}, silentReport()), again); err != nil {
		return nil, fmt.Errorf("--old: %w", err)
	}
	return again, nil
}

// finish says what was left out, and fails if that was everything.
func (f *manifestFlags) finish(cmd *cobra.Command, report *output.Report, state check.State, deleted int) error {
	sayNotes(cmd, report)
	if state != nil {
		sayUnseen(cmd, state.Unseen())
	}
	if report.Clusters+report.Unreadable+deleted == 0 && !f.inputs.ignoreUnrelated {
		return errNoClusters
	}
	return nil
}
