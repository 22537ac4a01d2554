package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
)

// inputFlags say which files under a command's paths are manifests to judge.
type inputFlags struct {
	search          manifest.Search
	ignoreUnrelated bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	addExclude(cmd, &f.search.Exclude)
	cmd.Flags().StringVar(&f.search.StdinName, "stdin-filename", "", "`path` under which to report what comes from standard input")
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

// files yields the manifests under paths, and no kustomize patch. One that cannot be read comes with its error.
// What is passed over, and worth a mention, goes to the report.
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
