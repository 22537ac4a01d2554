package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var errNoClusters = errors.New("the input holds no " + api.Kind)

func needPaths(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return fmt.Errorf("name a file, a folder, or - for standard input (see \"%s --help\")", cmd.CommandPath())
	}
	return nil
}

func completeManifests(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

func readFile(cmd *cobra.Command, path string) (*manifest.File, error) {
	file, err := manifest.Open(path, cmd.InOrStdin())
	if err != nil {
		return nil, file.Describe(err)
	}
	return file, nil
}

func readOperatorCRD(cmd *cobra.Command, path string) (*conversion.CRD, error) {
	file, err := readFile(cmd, path)
	if err != nil {
		return nil, err
	}
	return file.OperatorCRD()
}

// schemaFlag chooses between the user's CRD and the built-in one.
type schemaFlag struct{ crd string }

func (f *schemaFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.crd, "crd", "", "`file` with your operator's CRD (default that of operator v0.2.15)")
}

// definition is the CRD that the flag names, or else the fallback's.
func (f *schemaFlag) definition(cmd *cobra.Command, fallback crdReader) (*conversion.CRD, error) {
	if f.crd == "" {
		return fallback()
	}
	return readOperatorCRD(cmd, f.crd)
}

type crdReader func() (*conversion.CRD, error)

// fieldValidation is kubectl's --validate.
type fieldValidation string

var fieldSeverities = map[fieldValidation]validation.Severity{"strict": validation.Deny, "warn": validation.Warn, "ignore": validation.Off}

// checkerFlags are shared by the commands that judge files.
type checkerFlags struct {
	verdict  verdictFlags
	schema   schemaFlag
	validate fieldValidation
}

func (f *checkerFlags) register(cmd *cobra.Command, validate fieldValidation) {
	f.verdict.register(cmd)
	f.schema.register(cmd)
	f.validate = validate
	addChoice(cmd, &f.validate, "validate", "", "what unknown and duplicate fields get", "strict", "warn", "ignore")
}

// checker falls back on the discovered release and the installed CRD, where the flags name none.
// Offline, discovered is empty and installed is nil. state may be nil.
func (f *checkerFlags) checker(cmd *cobra.Command, state check.State, discovered string, installed crdReader) (*check.Checker, error) {
	reviewer, err := f.verdict.forCommand(cmd, discovered)
	if err != nil {
		return nil, err
	}
	definition, err := f.useCRD(cmd, installed)
	if err != nil {
		return nil, err
	}
	compiled, err := schema.New(definition)
	if err != nil {
		return nil, err
	}
	checker, err := check.NewChecker(*reviewer, compiled, state, fieldSeverities[f.validate])
	if err != nil {
		return nil, fmt.Errorf("--rule: %w", err)
	}
	return checker, nil
}

// useCRD returns the CRD to judge by, and chooses the default image by it.
func (f *checkerFlags) useCRD(cmd *cobra.Command, installed crdReader) (*conversion.CRD, error) {
	if f.schema.crd == "" && installed == nil {
		// This is no fork's, and to find that out would take a second parse.
		return schema.BuiltinCRD()
	}
	definition, err := f.schema.definition(cmd, installed)
	if err != nil {
		return nil, err
	}
	return definition, f.verdict.image.useCRD(cmd, definition)
}
