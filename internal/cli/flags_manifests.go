package cli

import (
	"errors"
	"fmt"
	"iter"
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
	// prepare may change a file before it is judged.
	prepare func(*check.Checker, *manifest.File) error
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd, "strict")
	f.inputs.register(cmd)
	f.surroundings.register(cmd)
	cmd.Flags().StringVar(&f.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
}

// checker returns its surroundings too, which are nil unless a flag asks for them.
func (f *manifestFlags) checker(cmd *cobra.Command, paths []string) (*check.Checker, check.Surroundings, error) {
	readers := 0
	for _, inputs := range [][]string{paths, f.surroundings.state, {f.old}, {f.settings.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	if readers > 1 {
		return nil, nil, errors.New("standard input can be read only once: name a file")
	}
	if err := f.surroundings.refuseIdle(f.old != ""); err != nil {
		return nil, nil, err
	}
	return f.surroundings.surround(cmd, &f.settings)
}

func (f *manifestFlags) checkAll(cmd *cobra.Command, checker *check.Checker, paths []string, report *output.Report) error {
	return checker.CheckAll(report, func(batch *check.Batch) error { return f.feed(cmd, checker, paths, batch) })
}

func (f *manifestFlags) feed(cmd *cobra.Command, checker *check.Checker, paths []string, batch *check.Batch) error {
	files := f.inputs.files(cmd, paths, batch.Report)
	if f.old != "" {
		var err error
		files, err = f.pairWithOld(cmd, checker, files)
		if err != nil {
			return fmt.Errorf("--old: %w", err)
		}
	}
	for file, err := range files {
		if err == nil && f.prepare != nil {
			err = f.prepare(checker, file)
		}
		if err != nil {
			batch.Report.AddUnreadable(check.Unreadable(file.Path, err))
			continue
		}
		if err := batch.Check(cmd.Context(), file); err != nil {
			return err
		}
	}
	return nil
}

type fileSequence = iter.Seq2[*manifest.File, error]

// pairWithOld reads all files before the first is judged, since a later one may have the better claim to an old cluster.
func (f *manifestFlags) pairWithOld(cmd *cobra.Command, checker *check.Checker, files fileSequence) (fileSequence, error) {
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
	readable := slices.DeleteFunc(slices.Clone(all), func(file *manifest.File) bool { return failures[file] != nil })
	dumps := f.inputs
	dumps.search.TakesDumps = true
	return again, checker.UseOld(dumps.files(cmd, []string{f.old}, nil), readable)
}

// finish says what was left out, and fails if that was everything.
func (f *manifestFlags) finish(cmd *cobra.Command, report *output.Report, around check.Surroundings, deleted int) error {
	sayNotes(cmd, report)
	if around != nil {
		sayUnseen(cmd, around.Unseen())
	}
	if report.Clusters+report.Unreadable+deleted == 0 && !f.inputs.ignoreUnrelated {
		return errNoClusters
	}
	return nil
}
