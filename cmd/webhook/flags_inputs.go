package main

import (
	"iter"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
)

// inputFlags say which files under a command's paths are manifests to judge.
type inputFlags struct {
	search          manifest.Search
	ignoreUnrelated bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.search.Exclude, "exclude", nil, "pass over files and folders whose path ends in this `glob` (repeatable)")
	cmd.Flags().StringVar(&f.search.StdinName, "stdin-filename", "", "`path` under which to report what comes from standard input")
	cmd.Flags().BoolVar(&f.ignoreUnrelated, "ignore-unrelated", false,
		"pass over files that mention neither ZookeeperCluster nor SolrCloud, and succeed if none does")
}

var judgedKinds = regexp.MustCompile(`(?i)zookeepercluster|solrcloud`)

// files yields the manifests under paths. One that cannot be read comes with its error.
// What is passed over, and worth a mention, goes to the report, which may be nil.
func (f *inputFlags) files(cmd *cobra.Command, paths []string, _ *output.Report) iter.Seq2[*manifest.File, error] {
	search := f.search
	search.Stdin = cmd.InOrStdin()
	return func(yield func(*manifest.File, error) bool) {
		for file, err := range search.Files(paths) {
			if err == nil && f.ignoreUnrelated && !judgedKinds.MatchString(file.Text()) {
				continue
			}
			if !yield(file, err) {
				return
			}
		}
	}
}

// addOld gives the checker the clusters under the path of --old, which may be none.
func (f *inputFlags) addOld(cmd *cobra.Command, checker *check.Checker, path string) error {
	for file, err := range f.files(cmd, []string{path}, nil) {
		if err != nil {
			return file.Describe(err)
		}
		if _, err := checker.AddOld(file); err != nil {
			return file.Describe(err)
		}
	}
	return nil
}
