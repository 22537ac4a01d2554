package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// surroundingsFlags say where a command finds the Kubernetes cluster around its manifests.
type surroundingsFlags struct {
	state []string
	live  bool
	kube  kubeFlags
	// liveOnly has the flags that mean nothing without --live.
	liveOnly []*pflag.Flag
}

func (f *surroundingsFlags) register(cmd *cobra.Command) {
	var connection cobra.Command
	f.kube.register(&connection)
	connection.Flags().VisitAll(func(flag *pflag.Flag) { f.liveOnly = append(f.liveOnly, flag) })
	cmd.Flags().AddFlagSet(connection.Flags())
	f.kube.registerNamespace(cmd, "with --old, --state or --live, the namespace of objects that name none")
	cmd.Flags().StringArrayVar(&f.state, "state", nil, "`path` with the surrounding objects, as a dump or as manifests (repeatable)")
	cmd.Flags().BoolVar(&f.live, "live", false, "read the surrounding objects, the CRD and the current clusters from the API server")
	cmd.MarkFlagsMutuallyExclusive("state", "live")
}

// refuseIdle keeps an offline verdict from passing for that of the API server which a flag names.
func (f *surroundingsFlags) refuseIdle(hasOld bool) error {
	if f.live {
		return nil
	}
	for _, flag := range f.liveOnly {
		if flag.Changed {
			return fmt.Errorf("--%s needs --live", flag.Name)
		}
	}
	if f.kube.namespace() != "" && len(f.state) == 0 && !hasOld {
		return errors.New("--namespace needs --state or --live, or --old")
	}
	return nil
}

// checker returns one with the state that the flags ask for, if any.
func (f *surroundingsFlags) checker(cmd *cobra.Command, settings *checkerFlags) (*check.Checker, error) {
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
		// This is needed even with --kubernetes-version, since no later read fails if the API server is out of reach.
		if release, err = client.Release(cmd.Context()); err != nil {
			return nil, err
		}
		live, err := check.NewLive(client)
		if err != nil {
			return nil, err
		}
		source, namespace = live, client.Namespace
		installed = func() (*conversion.CRD, error) { return live.CRD(cmd.Context()) }
	case len(f.state) > 0:
		files, err := check.ReadStateFiles(f.state, cmd.InOrStdin(), namespace)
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
