package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/render"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

// manifestFlags are shared by the commands that judge the manifests under some paths.
type manifestFlags struct {
	settings checkerFlags
	inputs   inputFlags
	state    stateFlags
	old      string
	// base is a git ref. Only plan has that flag.
	base  string
	allow []string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd, "strict")
	f.inputs.register(cmd)
	f.state.register(cmd)
	cmd.Flags().StringVar(&f.old, "old", "", "`path` with the clusters as they are now, to judge the manifests as updates")
	cmd.Flags().StringSliceVar(&f.allow, "allow", nil,
		"turn a rule's denial into a warning for one cluster, as `[NAMESPACE/]NAME=ID` (repeatable)")
}

func (f *manifestFlags) checker(cmd *cobra.Command, paths []string) (*check.Checker, error) {
	readers := 0
	for _, inputs := range [][]string{paths, f.state.paths, f.inputs.Values, {f.old}, {f.settings.schema.crd}} {
		if slices.Contains(inputs, manifest.Stdin) {
			readers++
		}
	}
	if readers > 1 {
		return nil, errors.New("standard input can be read only once: name a file")
	}
	if err := f.state.refuseIdle(f.hasOld() || len(f.inputs.Values) > 0 || f.inputs.ReleaseName != ""); err != nil {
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

func (f *manifestFlags) hasOld() bool { return f.old != "" || f.base != "" }

// sides are the manifests under the paths, and the sources on the old side that could not be rendered.
type sides struct {
	*render.Result
	unrenderedBefore []output.Unrendered
}

// render renders the paths. With --old or --base it also pairs their manifests with the old clusters.
func (f *manifestFlags) render(cmd *cobra.Command, checker *check.Checker, paths []string) (both sides, err error) {
	options := f.inputs.Options
	options.Search.Stdin, options.Namespace, options.KubernetesVersion = cmd.InOrStdin(), checker.Namespace, children.Release().String()
	var old *render.Result
	if f.hasOld() {
		if old, paths, err = f.renderOld(cmd, paths, options); err != nil {
			return both, err
		}
	}
	if len(paths) == 0 {
		options.Values = nil
	}
	if both.Result, err = render.Paths(cmd.Context(), paths, options); err != nil {
		return both, err
	}
	for _, note := range both.Notes {
		say(cmd, "note: %s", note)
	}
	if old == nil {
		return both, nil
	}
	both.Align(old)
	if err := checker.UseOld(old.Files, both.Files); err != nil {
		return both, f.aboutOld(err)
	}
	both.unrenderedBefore = slices.Concat(old.Unrendered, checker.OldTemplates())
	return both, nil
}

func (f *manifestFlags) aboutOld(err error) error {
	if f.base != "" {
		return fmt.Errorf("--base: %w", err)
	}
	return fmt.Errorf("--old: %w", err)
}

// renderOld also returns the paths without those that have been deleted since the base.
func (f *manifestFlags) renderOld(
	cmd *cobra.Command, paths []string, options render.Options,
) (old *render.Result, remaining []string, err error) {
	if slices.Contains(options.Values, manifest.Stdin) {
		return nil, nil, errors.New("both sides need the values, and standard input can be read only once: name a file")
	}
	options.Prepare, options.Search.TakesDumps = nil, true
	if f.base == "" {
		if old, err = render.Paths(cmd.Context(), []string{f.old}, options); errors.Is(err, render.ErrValuesNeedAChart) {
			// The old side is rendered already.
			options.Values = nil
			old, err = render.Paths(cmd.Context(), []string{f.old}, options)
		}
		return old, paths, err
	}

	if slices.Contains(paths, manifest.Stdin) {
		return nil, nil, errors.New("--base cannot know what standard input was: render the old side too, and pass it with --old")
	}
	base, err := render.OpenBase(cmd.Context(), f.base, paths, options.Values, options.Workspace)
	if err != nil {
		return nil, nil, f.aboutOld(err)
	}
	if base.Note != "" {
		say(cmd, "note: %s", base.Note)
	}
	if old, err = base.Render(cmd.Context(), paths, options); err != nil {
		return nil, nil, f.aboutOld(err)
	}
	isDeleted := func(path string) bool { _, err := os.Lstat(path); return err != nil && base.Has(path) }
	return old, slices.DeleteFunc(slices.Clone(paths), isDeleted), nil
}

// finish prints what was left out. It fails if a source is broken, or if nothing was checked at all.
func (f *manifestFlags) finish(cmd *cobra.Command, report *output.Report, state check.State, others int) error {
	sayNotes(cmd, report)
	if state != nil {
		sayUnseen(cmd, state.Unseen())
	}
	switch {
	case slices.ContainsFunc(report.Unrendered, func(source output.Unrendered) bool { return source.IsBroken }):
		return errReported
	case report.Clusters+report.Unreadable+others > 0, f.inputs.IgnoreUnrelated:
		return nil
	case len(report.Unrendered) > 0:
		return errors.New("nothing was checked, since no cluster could be rendered")
	}
	return errNoClusters
}
