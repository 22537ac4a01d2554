package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// manifestFlags are shared by the commands that check the manifests under some paths.
type manifestFlags struct {
	settings checkerFlags
	inputs   inputFlags
	state    stateFlags
	allow    []string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd, "strict")
	f.inputs.register(cmd)
	f.state.register(cmd)
	cmd.Flags().StringVar(&f.inputs.Old, "old", "", "`path` with the clusters as they are now, to check the manifests as updates")
	cmd.Flags().StringSliceVar(&f.allow, "allow", nil,
		"turn a rule's denial into a warning for one cluster, as `[NAMESPACE/]NAME=ID` (repeatable)")
}

func (f *manifestFlags) checker(cmd *cobra.Command, paths []string) (*check.Checker, error) {
	readers := 0
	for _, inputs := range [][]string{paths, f.state.paths, f.inputs.Values, {f.inputs.Old}, {f.settings.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	if readers > 1 {
		return nil, errors.New("standard input can be read only once: name a file")
	}
	if err := f.state.checkFlags(!cmd.Flags().Changed("namespace") || f.hasOld() || len(f.inputs.Values) > 0 || f.inputs.ReleaseName != ""); err != nil {
		return nil, err
	}
	if err := f.inputs.check(); err != nil {
		return nil, err
	}
	checker, err := f.state.checker(cmd, &f.settings)
	if err != nil {
		return nil, err
	}
	for _, text := range f.allow {
		allowance, err := check.ParseAllowance(text, registry)
		if err != nil {
			return nil, fmt.Errorf("--allow: %w", err)
		}
		checker.Allowed = append(checker.Allowed, allowance)
	}
	return checker, nil
}

func (f *manifestFlags) hasOld() bool { return f.inputs.Old != "" || f.inputs.Base != "" }

// read renders the paths. With --old or --base it also gives the checker the old clusters.
func (f *manifestFlags) read(cmd *cobra.Command, checker *check.Checker, paths []string) (*source.Result, error) {
	options := f.inputs.Options
	options.Search.Stdin, options.Namespace, options.KubernetesVersion = cmd.InOrStdin(), checker.Namespace, children.Release().String()
	inputs, err := source.Read(cmd.Context(), paths, options)
	if err != nil {
		return nil, err
	}
	sayNotes(cmd, append(inputs.Notes, inputs.Caveats...)...)
	if f.hasOld() {
		checker.UseOld(inputs.Changes)
	}
	return inputs, nil
}

// finish prints what was left out. It fails if a source is broken, or if nothing was checked at all.
func (f *manifestFlags) finish(cmd *cobra.Command, tally *report.Report, state check.State, others int) error {
	sayNotes(cmd, tally.Notes()...)
	if state != nil {
		sayUnseen(cmd, state.Unseen())
	}
	switch {
	case slices.ContainsFunc(tally.Unrendered, func(u source.Unrendered) bool { return u.IsBroken }):
		return errReported
	case tally.Clusters+tally.Unreadable+others > 0, f.inputs.IgnoreUnrelated, f.inputs.Base != "":
		return nil
	case len(tally.Unrendered) > 0:
		return errors.New("nothing was checked, since no cluster could be rendered")
	}
	return errNoClusters
}
