package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

type schemaOptions struct {
	schemaFlag
	version api.Version
	loose   bool
}

func newSchemaCommand() *cobra.Command {
	o := schemaOptions{version: api.V1beta1}
	cmd := &cobra.Command{
		Use:   "schema [DIR]",
		Short: "Export JSON Schemas for editors and kubeconform",
		Long: `Write the JSON Schemas of both versions, strict and loose, into DIR under the names
that kubeconform expects. Without DIR, print one of them.`,
		Example: `  webhook schema schemas && kubeconform -strict -ignore-missing-schemas -schema-location schemas manifests/
  webhook schema --version v2alpha1 > zookeepercluster.json`,
		Args: cobra.MaximumNArgs(1), RunE: o.run,
	}
	o.register(cmd)
	addChoice(cmd, &o.version, "version", "", "version to print", api.V1beta1, api.V2alpha1)
	cmd.Flags().BoolVar(&o.loose, "loose", false, "print the form that allows unknown fields")
	return cmd
}

func (o *schemaOptions) run(cmd *cobra.Command, args []string) error {
	definition, err := o.definition(cmd, schema.BuiltinCRD)
	if err != nil {
		return err
	}
	compiled, err := schema.New(definition)
	if err != nil {
		return err
	}
	if len(args) > 0 {
		return writeSchemas(cmd, compiled, args[0])
	}
	encoded, err := compiled.JSONSchema(o.version, !o.loose)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(encoded)
	return err
}

// schemaFiles has kubeconform's default layout in the first two rows, and the layout of CRD catalogues in the last.
var schemaFiles = []struct {
	pattern string
	strict  bool
}{
	{"master-standalone/zookeepercluster-zookeeper-%s.json", false},
	{"master-standalone-strict/zookeepercluster-zookeeper-%s.json", true},
	{api.Group + "/zookeepercluster_%s.json", true},
}

func writeSchemas(cmd *cobra.Command, compiled *schema.Schema, dir string) error {
	for _, file := range schemaFiles {
		for _, version := range []api.Version{api.V1beta1, api.V2alpha1} {
			path := filepath.Join(dir, fmt.Sprintf(file.pattern, version))
			encoded, err := compiled.JSONSchema(version, file.strict)
			if err != nil {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, encoded, 0o644); err != nil {
				return err
			}
			cmd.Println(path)
		}
	}
	return nil
}
