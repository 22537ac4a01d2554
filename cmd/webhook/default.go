package main

import (
	"bufio"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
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
}

func newDefaultCommand() *cobra.Command {
	o := defaultOptions{format: yamlFormat}
	cmd := &cobra.Command{
		Use:   "default PATH...",
		Short: "Print manifests with the defaults that the webhook would add",
		Long: `Print manifests with the defaults that the webhook would add. Other kinds pass
through, no field is dropped, and findings go to standard error.`,
		Example: `  webhook default zookeeper.yaml
  webhook default --default-image-tag 0.2.15 -o json zookeeper.yaml`,
		Args: needPaths, ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.register(cmd, "warn")
	addChoice(cmd, &o.format, "output", "o", "output format", yamlFormat, jsonFormat)
	return cmd
}

func (o *defaultOptions) run(cmd *cobra.Command, paths []string) error {
	checker, err := o.checker(cmd, "", check.BuiltinCRD)
	if err != nil {
		return err
	}
	var reporting reportFlags
	report := reporting.start(cmd.ErrOrStderr())
	out := &documentWriter{Writer: bufio.NewWriter(cmd.OutOrStdout()), separate: o.format == yamlFormat}
	for file, readErr := range manifest.Files(paths, cmd.InOrStdin()) {
		if readErr != nil {
			report.AddUnreadable(check.Unreadable(file.Path, readErr))
			continue
		}
		if err := o.printFile(cmd.Context(), checker, file, out, report); err != nil {
			return file.Describe(err)
		}
	}
	if report.Denied+report.Warnings+report.Unreadable > 0 {
		if err := report.Finish(); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if report.Clusters+report.Unreadable == 0 {
		return errNoClusters
	}
	return reporting.outcome(report)
}

func (o *defaultOptions) printFile(
	ctx context.Context, checker *check.Checker, file *manifest.File, out *documentWriter, report *output.Report,
) error {
	for document, parseErr := range file.Documents() {
		if parseErr != nil {
			report.AddUnreadable(check.Unreadable(file.Path, parseErr))
			continue
		}
		if document.IsEmpty() {
			continue
		}
		if err := checker.CheckDocument(ctx, document, report); err != nil {
			return err
		}
		text, err := o.render(checker, document)
		if err != nil {
			return err
		}
		out.write(text)
	}
	return nil
}

func (o *defaultOptions) render(checker *check.Checker, document *manifest.Document) (string, error) {
	clusters, err := checker.ApplyDefaults(document)
	if err != nil {
		return "", err
	}
	if clusters == 0 && o.format == yamlFormat && !document.IsJSON() {
		return document.Text(), nil
	}
	encoded, err := o.format.marshal(document.Value())
	return string(encoded), err
}

// documentWriter joins texts into one stream. Its errors show on Flush.
type documentWriter struct {
	*bufio.Writer
	separate bool
	last     string
}

func (w *documentWriter) write(text string) {
	if w.last != "" && !strings.HasSuffix(w.last, "\n") {
		_, _ = w.WriteString("\n")
	}
	if w.last != "" && w.separate {
		_, _ = w.WriteString("---\n")
	}
	_, _ = w.WriteString(text)
	w.last = text
}
