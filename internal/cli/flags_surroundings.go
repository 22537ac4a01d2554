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

// surround returns a checker and its surroundings, which are nil unless a flag asks for them.
func (f *surroundingsFlags) surround(cmd *cobra.Command, settings *checkerFlags) (*check.Checker, check.Surroundings, error) {
	if f.live {
		return f.surroundLive(cmd, settings)
	}
	checker, err := settings.checker(cmd, "", nil)
	if err != nil {
		return nil, nil, err
	}
	if len(f.state) == 0 {
		checker.UseNamespace(f.kube.namespace())
		return checker, nil, nil
	}
	files, err := check.ReadStateFiles(f.state, cmd.InOrStdin(), f.kube.namespace())
	if err != nil {
		return nil, nil, fmt.Errorf("--state: %w", err)
	}
	checker.Surround(files)
	return checker, files, nil
}

func (f *surroundingsFlags) surroundLive(cmd *cobra.Command, settings *checkerFlags) (*check.Checker, check.Surroundings, error) {
	client, err := f.kube.connect()
	if err != nil {
		return nil, nil, err
	}
	// Even with --kubernetes-version, since no later read fails the command if the API server is out of reach.
	release, err := client.Release(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	live, err := check.NewLive(client)
	if err != nil {
		return nil, nil, err
	}
	checker, err := settings.checker(cmd, release, func() (*conversion.CRD, error) { return live.CRD(cmd.Context()) })
	if err != nil {
		return nil, nil, err
	}
	checker.Surround(live)
	return checker, live, nil
}

func sayUnseen(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		say(cmd, "note: could not see %s", note)
	}
}
