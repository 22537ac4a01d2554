package cli

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
)

type versionsOptions struct {
	kube   kubeFlags
	format dataFormat
}

func newVersionsCommand() *cobra.Command {
	o := versionsOptions{format: "table"}
	cmd := &cobra.Command{
		Use:   "versions [FILE]",
		Short: "Show the served, preferred and stored versions of every CRD, with their hazards",
		Example: `  webhook versions
  kubectl get crd -o yaml | webhook versions -o json -`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.kube.register(cmd)
	addChoice(cmd, &o.format, "output", "o", "output format", "table", jsonFormat)
	return cmd
}

func (o *versionsOptions) run(cmd *cobra.Command, args []string) error {
	all, err := o.read(cmd, args)
	if err != nil {
		return err
	}
	slices.SortStableFunc(all, func(a, b crd.Versions) int { return strings.Compare(a.Name, b.Name) })
	if o.format != jsonFormat {
		return report.PrintVersions(cmd.OutOrStdout(), all)
	}
	encoder := jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, map[string][]crd.Versions{"crds": all})
}

func (o *versionsOptions) read(cmd *cobra.Command, args []string) (all []crd.Versions, err error) {
	if len(args) == 0 {
		client, err := o.kube.connect()
		if err != nil {
			return nil, err
		}
		return crd.LiveVersions(cmd.Context(), client)
	}
	file, err := readFile(cmd, args[0])
	if err != nil {
		return nil, err
	}
	crds, err := file.CRDs()
	for _, definition := range crds {
		all = append(all, crd.VersionsOf(definition))
	}
	return all, err
}
