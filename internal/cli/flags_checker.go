package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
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

// definition returns the CRD that the flag names, or else the one from fallback.
func (f *schemaFlag) definition(cmd *cobra.Command, fallback crdReader) (*conversion.CRD, error) {
	if f.crd == "" {
		return fallback()
	}
	return readOperatorCRD(cmd, f.crd)
}

type crdReader func() (*conversion.CRD, error)

// fieldValidation is kubectl's --validate.
type fieldValidation string

var fieldSeverities = map[fieldValidation]validation.Severity{"strict": validation.Deny,
	"warn": validation.Warn, "ignore": validation.Off}

// checkerFlags are shared by the commands that check files.
type checkerFlags struct {
	review   reviewFlags
	schema   schemaFlag
	validate fieldValidation
}

func (f *checkerFlags) register(cmd *cobra.Command, validate fieldValidation) {
	f.review.register(cmd)
	f.schema.register(cmd)
	f.validate = validate
	addChoice(cmd, &f.validate, "validate", "", "how to treat unknown and duplicate fields", "strict", "warn", "ignore")
}

// checker uses the discovered Kubernetes release and the installed CRD, unless flags override them. Offline, discovered
// is empty and installed is nil. state may be nil.
func (f *checkerFlags) checker(
	cmd *cobra.Command, state check.State, discovered string, installed crdReader,
) (*check.Checker, error) {
	reviewer, err := f.review.forCommand(cmd, discovered)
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

// useCRD returns the CRD to validate against, and chooses the default image for that CRD's operator.
func (f *checkerFlags) useCRD(cmd *cobra.Command, installed crdReader) (*conversion.CRD, error) {
	if f.schema.crd == "" && installed == nil {
		// The built-in CRD is Pravega's, so it need not be parsed to look for a fork's fields.
		return schema.BuiltinCRD()
	}
	definition, err := f.schema.definition(cmd, installed)
	if err != nil {
		return nil, err
	}
	note, err := f.review.image.operator.See(definition)
	sayNotes(cmd, note)
	return definition, err
}

// stateFlags say where a command reads the state from: files, or an API server.
type stateFlags struct {
	paths []string
	live  bool
	kube  kubeFlags
	// liveOnly has the flags that mean nothing without --live.
	liveOnly []*pflag.Flag
}

func (f *stateFlags) register(cmd *cobra.Command) {
	var connection cobra.Command
	f.kube.register(&connection)
	connection.Flags().VisitAll(func(flag *pflag.Flag) { f.liveOnly = append(f.liveOnly, flag) })
	cmd.Flags().AddFlagSet(connection.Flags())
	f.kube.registerNamespace(cmd, "the namespace of objects that name none, and of a release")
	cmd.Flags().StringArrayVar(&f.paths, "state", nil,
		"`path` with the other objects of the Kubernetes cluster, as a dump or as manifests (repeatable)")
	cmd.Flags().BoolVar(&f.live, "live", false,
		"read the state, the CRD and the current clusters from the API server")
	cmd.MarkFlagsMutuallyExclusive("state", "live")
}

// checkFlags rejects the flags that would have no effect. Without the error, a user could mistake an offline result for
// a live one.
func (f *stateFlags) checkFlags(hasOld bool) error {
	if f.live {
		return nil
	}
	for _, flag := range f.liveOnly {
		if flag.Changed {
			return fmt.Errorf("--%s needs --live", flag.Name)
		}
	}
	if f.kube.namespace() != "" && len(f.paths) == 0 && !hasOld {
		return errors.New("--namespace needs --state or --live, or --old, --base or --values")
	}
	return nil
}

// checker returns a Checker with the state that the flags ask for, if any.
func (f *stateFlags) checker(cmd *cobra.Command, settings *checkerFlags) (*check.Checker, error) {
	var (
		source    check.State
		release   string
		installed crdReader
	)
	namespace := f.kube.namespace()
	switch {
	case f.live:
		client, err := f.kube.connect()
		if err != nil {
			return nil, err
		}
		// Ask even with --kubernetes-version: this is the only read that reports an unreachable API server.
		if release, err = client.Release(cmd.Context()); err != nil {
			return nil, err
		}
		live, err := check.NewLive(client)
		if err != nil {
			return nil, err
		}
		source, namespace = live, client.Namespace
		installed = func() (*conversion.CRD, error) { return live.CRD(cmd.Context()) }
	case len(f.paths) > 0:
		files, err := check.ReadStateFiles(f.paths, cmd.InOrStdin(), namespace)
		if err != nil {
			return nil, fmt.Errorf("--state: %w", err)
		}
		source, namespace = files, files.Namespace()
	}
	checker, err := settings.checker(cmd, source, release, installed)
	if err == nil {
		checker.Namespace = namespace
	}
	return checker, err
}

func sayUnseen(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		say(cmd, "note: could not see %s", note)
	}
}
