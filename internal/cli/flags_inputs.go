package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// inputFlags say which files under a command's paths are checked, and how charts are rendered.
type inputFlags struct {
	source.Options
	charts []string
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	addExclude(cmd, &f.Search.Exclude)
	flags.StringVar(&f.Search.StdinName, "stdin-filename", "", "`path` under which to report what comes from standard input")
	flags.BoolVar(&f.IgnoreUnrelated, "ignore-unrelated", false,
		"skip named files that are unrelated to ZooKeeper, and succeed if all are unrelated")
	flags.StringArrayVar(&f.Values, "values", nil, "`file` with values for a PATH that is a chart (repeatable)")
	flags.StringVar(&f.ReleaseName, "release-name", "", "`name` of the release, for a chart that no HelmRelease or Application installs")
	flags.BoolVar(&f.PullCharts, "pull-charts", false, "let helm fetch the charts that the repository lacks; with --base, only from URLs that the base names")
	flags.BoolVar(&f.ShowErrors, "show-errors", false, "print the full errors of kustomize and Helm, which may quote a password")
	flags.StringArrayVar(&f.charts, "chart", nil, "where to find a chart that the repository lacks, as `NAME=DIR` (repeatable)")
}

func (f *inputFlags) check() error {
	f.Charts = map[string]string{}
	for _, given := range f.charts {
		name, path, _ := strings.Cut(given, "=")
		if name == "" || path == "" {
			return fmt.Errorf("--chart %s must be NAME=DIR", plaintext.Quote(given))
		}
		resolved := source.RealPath(path)
		_, err := os.Stat(resolved)
		if manifest.IsFolder(resolved) {
			_, err = os.Stat(filepath.Join(resolved, "Chart.yaml"))
		}
		if err != nil {
			return fmt.Errorf("--chart %s is not a chart: %w", plaintext.Quote(given), err)
		}
		f.Charts[name] = resolved
	}
	return nil
}

// globs is a repeatable flag that refuses a malformed glob.
type globs []string

func addExclude(cmd *cobra.Command, to *[]string) {
	cmd.Flags().Var((*globs)(to), "exclude", "skip files and folders whose path ends in this `glob` (repeatable)")
}

func (g *globs) String() string { return strings.Join(*g, " ") }

func (*globs) Type() string { return "stringArray" }

func (g *globs) Set(glob string) error {
	if !manifest.ValidGlob(glob) {
		return errors.New("the glob is invalid: it is empty, or a [ or a { is not closed")
	}
	*g = append(*g, glob)
	return nil
}

// newKustomizeCommand is run only by the program itself.
func newKustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use: source.KustomizeCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return source.ServeKustomize(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
