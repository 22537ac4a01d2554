package main

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

type convertOptions struct {
	to    string
	write bool
}

var completeVersions = cobra.FixedCompletions([]string{string(api.V1beta1), string(api.V2alpha1)}, cobra.ShellCompDirectiveNoFileComp)

func addTargetVersion(cmd *cobra.Command, to *string, usage string) {
	cmd.Flags().StringVar(to, "to", "", usage)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("to"), cmd.RegisterFlagCompletionFunc("to", completeVersions)))
}

func newConvertCommand() *cobra.Command {
	var o convertOptions
	cmd := &cobra.Command{
		Use:   "convert --to VERSION PATH...",
		Short: "Rewrite manifests in the other API version",
		Long:  "Rewrite manifests in the other API version. Only apiVersion and the renamed keys change.",
		Example: `  webhook convert --to v2alpha1 zookeeper.yaml
  webhook convert --to v1beta1 -w manifests/`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	addTargetVersion(cmd, &o.to, "`version` to write: v1beta1 or v2alpha1")
	cmd.Flags().BoolVarP(&o.write, "write", "w", false, "replace the files instead of printing them")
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
	out := documentWriter{Writer: bufio.NewWriter(cmd.OutOrStdout()), separate: true}
	var failure error
	total := 0
	for file, err := range manifest.Files(paths, cmd.InOrStdin()) {
		clusters, changed := 0, false
		if err == nil {
			clusters, changed, err = file.Convert(to)
		}
		switch total += clusters; {
		case err != nil:
		case !o.write:
			err = printConverted(&out, file, isOneFile(paths))
		case changed:
			if err = file.Save(); err == nil {
				say(cmd, "%s: converted to %s", file.Path, to)
			}
		}
		if err != nil {
			printError(cmd.ErrOrStderr(), file.Describe(err))
			failure = errReported
		}
	}
	if total == 0 {
		failure = cmp.Or(failure, errNoClusters)
	}
	return cmp.Or(out.Flush(), failure)
}

func isOneFile(paths []string) bool {
	info, err := os.Stat(paths[0])
	return len(paths) == 1 && (err != nil || !info.IsDir())
}

// One file keeps its encoding. Several can only share a stream as UTF-8.
func printConverted(out *documentWriter, file *manifest.File, alone bool) error {
	if !alone {
		out.write(file.Text())
		return nil
	}
	data, err := file.Bytes()
	out.write(string(data))
	return err
}
