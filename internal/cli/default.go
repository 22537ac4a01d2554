package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

type dataFormat string

const (
	yamlFormat dataFormat = "yaml"
	jsonFormat dataFormat = "json"
)

func (f dataFormat) marshal(value any) ([]byte, error) {
	if f == yamlFormat {
		return yaml.Marshal(value)
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	return append(encoded, '\n'), err
}

type defaultOptions struct {
	checkerFlags
	format dataFormat
	search manifest.Search
}

func newDefaultCommand() *cobra.Command {
	o := defaultOptions{format: yamlFormat}
	cmd := &cobra.Command{
		Use:   "default PATH...",
		Short: "Print manifests with the defaults that the webhook would add",
		Long: `Print manifests with the defaults that the webhook would add. Other kinds and kustomize
patches pass through, no field is dropped, and findings go to standard error.`,
		Example: `  webhook default zookeeper.yaml
  webhook default --default-image-tag 0.2.15 -o json zookeeper.yaml`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.register(cmd, "warn")
	addChoice(cmd, &o.format, "output", "o", "output format", yamlFormat, jsonFormat)
	addExclude(cmd, &o.search.Exclude)
	return cmd
}

func (o *defaultOptions) run(cmd *cobra.Command, paths []string) error {
	checker, err := o.checker(cmd, nil, "", nil)
	if err != nil {
		return err
	}
	var reporting reportFlags
	tally := reporting.start(cmd.ErrOrStderr())
	out := manifest.NewWriter(cmd.OutOrStdout(), o.format == yamlFormat)
	overlays := source.OverlaysAround(paths)
	o.search.Stdin = cmd.InOrStdin()
	defaulter := check.Defaulter{Checker: checker, Render: o.render, IsPatch: func(file *manifest.File) bool {
		isPatch := overlays.IsPatch(file)
		if isPatch && strings.Contains(file.Text(), api.Kind) {
			say(cmd, "note: %s is a kustomize patch, so it gets no defaults", file.Path)
		}
		return isPatch
	}}
	err = defaulter.Each(cmd.Context(), o.search.Files(paths), func(document check.Defaulted) {
		for _, result := range document.Results {
			tally.Add(result)
		}
		if document.Text != "" {
			out.Add(document.Text)
		}
	})
	if err != nil {
		return err
	}
	if tally.Denied+tally.Warnings+tally.Unreadable > 0 {
		if err := tally.Finish(); err != nil {
			return err
		}
	}
	sayNotes(cmd, tally.Notes()...)
	if err := out.Flush(); err != nil {
		return err
	}
	if tally.Clusters+tally.Unreadable == 0 {
		return errNoClusters
	}
	return reporting.outcome(tally)
}

func (o *defaultOptions) render(document *manifest.Document, changed bool) (string, error) {
	if !changed && o.format == yamlFormat && !document.IsJSON() {
		return document.Text(), nil
	}
	encoded, err := o.format.marshal(document.Value())
	return string(encoded), err
}
