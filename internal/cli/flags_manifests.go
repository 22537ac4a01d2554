package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
)

// manifestFlags are shared by the commands that judge the manifests under some paths.
type manifestFlags struct {
	settings checkerFlags
	inputs   inputFlags
	state    stateFlags
	old      string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd, "strict")
	f.inputs.register(cmd)
	f.state.register(cmd)
	cmd.Flags().StringVar(&f.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
}

func (f *manifestFlags) checker(cmd *cobra.Command, paths []string) (*check.Checker, error) {
	readers := 0
	for _, inputs := range [][]string{paths, f.state.paths, {f.old}, {f.settings.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	if readers > 1 {
		return nil, errors.New("standard input can be read only once: name a file")
	}
	if err := f.state.refuseIdle(f.old != ""); err != nil {
		return nil, err
	}
	return f.state.checker(cmd, &f.settings)
}

// files returns the manifests under paths. With --old it reads them all first, and pairs them with the old clusters.
func (f *manifestFlags) files(
	cmd *cobra.Command, checker *check.Checker, paths []string, report *output.Report,
) (manifest.Files, error) {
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

// finish prints what was skipped, and fails if nothing was checked at all.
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

// inputFlags say which files under a command's paths are manifests to judge.
type inputFlags struct {
	search          manifest.Search
	ignoreUnrelated bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	addExclude(cmd, &f.search.Exclude)
	cmd.Flags().StringVar(&f.search.StdinName, "stdin-filename", "",
		"`path` under which to report what comes from standard input")
	cmd.Flags().BoolVar(&f.ignoreUnrelated, "ignore-unrelated", false,
		"pass over files that mention neither ZookeeperCluster nor SolrCloud, and succeed if none does")
}

// globs is a repeatable flag that refuses a malformed glob.
type globs []string

func addExclude(cmd *cobra.Command, to *[]string) {
	cmd.Flags().Var((*globs)(to), "exclude", "pass over files and folders whose path ends in this `glob` (repeatable)")
}

func (g *globs) String() string { return strings.Join(*g, " ") }

func (*globs) Type() string { return "stringArray" }

func (g *globs) Set(glob string) error {
	if !manifest.ValidGlob(glob) {
		return errors.New("this is no glob: it is empty, or a [ or a { is not closed")
	}
	*g = append(*g, glob)
	return nil
}

// files yields the manifests under paths, except kustomize patches. A file that cannot be read comes with its error.
// Skipped files that the user should know about are added to the report.
func (f *inputFlags) files(cmd *cobra.Command, paths []string, report *output.Report) manifest.Files {
	search := f.search
	search.Stdin = cmd.InOrStdin()

	return func(yield func(*manifest.File, error) bool) {
		index := overlays.Around(paths)
		for file, err := range search.Files(paths) {
			switch {
			case err == nil && countPatches(index, file, report):
			case err == nil && f.ignoreUnrelated && !manifest.MentionsJudgedKind(file.Text()):
				check.NoteMentions(file, report)
			case !yield(file, err):
				return
			}
		}
	}
}

func countPatches(index *overlays.Index, file *manifest.File, report *output.Report) (isPatch bool) {
	patches := index.PatchesIn(file)
	if patches.Count > 0 {
		report.AddPatches(file.Path, patches.Overlay, patches.Count)
	}
	return patches.IsWholeFile
}
