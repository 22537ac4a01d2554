package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

type convertOptions struct {
	to     string
	write  bool
	search manifest.Search
}

func addTargetVersion(cmd *cobra.Command, to *string, usage string) {
	cmd.Flags().StringVar(to, "to", "", usage)
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	completeWith(cmd, "to", []string{string(api.V1beta1), string(api.V2alpha1)})
}

func newConvertCommand() *cobra.Command {
	var o convertOptions
	cmd := &cobra.Command{
		Use:   "convert --to VERSION PATH...",
		Short: "Rewrite manifests in the other API version",
		Long: "Rewrite manifests in the other API version. Only apiVersion and the renamed keys change.\n" +
			"With -w it names the kustomize patches that still use the old field names.",
		Example: `  webhook convert --to v2alpha1 zookeeper.yaml
  webhook convert --to v1beta1 -w manifests/`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	addTargetVersion(cmd, &o.to, "`version` to write: v1beta1 or v2alpha1")
	cmd.Flags().BoolVarP(&o.write, "write", "w", false, "replace the files instead of printing them")
	addExclude(cmd, &o.search.Exclude)
	return cmd
}

func (o *convertOptions) run(cmd *cobra.Command, paths []string) error {
	to, err := api.ParseVersion(o.to)
	if err != nil {
		return err
	}
	if o.write && slices.Contains(paths, manifest.Stdin) {
		return errors.New("-w cannot rewrite standard input: name a file")
	}
	out := manifest.NewWriter(cmd.OutOrStdout(), true)
	alone := len(paths) == 1 && !manifest.IsFolder(paths[0])
	total, failed := 0, false
	var converted []string
	o.search.Stdin = cmd.InOrStdin()
	for file, err := range o.search.Files(paths) {
		clusters := 0
		if err == nil {
			clusters, err = o.convertFile(cmd, file, to, out, alone)
		}
		if err != nil {
			printError(cmd.ErrOrStderr(), file.Describe(err))
			failed = true
			continue
		}
		total += clusters
		converted = append(converted, file.Path)
	}
	if o.write {
		stale := source.OverlaysAround(paths).StaleAfter(converted, to)
		for _, path := range slices.Sorted(maps.Keys(stale)) {
			say(cmd, "%s: left a kustomize patch that does not fit %s: change %s", path, to, strings.Join(sets.List(stale[path]), ", "))
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	switch {
	case failed:
		return errReported
	case total == 0:
		return errNoClusters
	}
	return nil
}

func (o *convertOptions) convertFile(
	cmd *cobra.Command, file *manifest.File, to api.Version, out *manifest.Writer, alone bool,
) (clusters int, err error) {
	clusters, changed, err := file.Convert(to)
	if err != nil {
		return 0, err
	}
	if !o.write {
		return clusters, printConverted(out, file, alone)
	}
	if changed {
		if err := file.Save(); err != nil {
			return 0, err
		}
		say(cmd, "%s: converted to %s", file.Path, to)
	}
	return clusters, nil
}

// A single file keeps its encoding. Several files are joined into one stream, which has to be UTF-8.
func printConverted(out *manifest.Writer, file *manifest.File, alone bool) error {
	if !alone {
		out.Add(file.Text())
		return nil
	}
	data, err := file.Bytes()
	out.Add(string(data))
	return err
}
