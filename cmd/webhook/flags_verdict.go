package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/surroundings"
)

// registry has the rules about clusters, about their surroundings, and about the files that hold them.
var registry = validation.NewRegistry(slices.Concat(rules.All(), surroundings.Rules(), check.Rules()))

// verdictFlags are shared by every command that judges an object.
type verdictFlags struct {
	kubernetes string
	image      defaulting.Image
	rules      []string
	warnOnly   bool
}

func (f *verdictFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	releaseUsage := fmt.Sprintf("`release` whose rules judge the operator's children, %s to %s (default the cluster's, or %[2]s)",
		children.OldestKubernetes, children.NewestKubernetes)
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", releaseUsage)
	flags.StringVar(&f.image.Repository, "default-image-repository", defaulting.OperatorImage.Repository,
		"repository for clusters that name none; empty leaves it to the operator")
	flags.StringVar(&f.image.Tag, "default-image-tag", defaulting.OperatorImage.Tag,
		"tag for clusters that name none; empty leaves it to the operator")
	flags.StringSliceVar(&f.rules, "rule", nil, "set a rule's severity, as `ID=deny|warn|off` (repeatable)")
	flags.BoolVar(&f.warnOnly, "warn-only", false, "turn every rule's denials into warnings")
	var settings []string
	for _, id := range registry.IDs() {
		settings = append(settings, id+"=deny", id+"=warn", id+"=off")
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", cobra.FixedCompletions(settings, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *verdictFlags) reviewer() (*admission.Reviewer, error) {
	image := cmp.Or(f.image.Repository, defaulting.OperatorImage.Repository) + ":" + cmp.Or(f.image.Tag, defaulting.OperatorImage.Tag)
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return nil, fmt.Errorf("--default-image-repository and --default-image-tag make %q: %w", image, err)
	}
	policy, err := validation.ParsePolicy(registry, f.rules, f.warnOnly)
	if err != nil {
		return nil, fmt.Errorf("--rule: %w", err)
	}
	return admission.NewReviewer(registry, policy, f.image), nil
}

// emulate settles whose rules apply: the flag's, else those of the release that was
// discovered, else the newest. The note is empty unless another release stands in.
func (f *verdictFlags) emulate(discovered string) (note string, err error) {
	f.kubernetes = cmp.Or(f.kubernetes, discovered, children.NewestKubernetes.String())
	note, err = children.Emulate(f.kubernetes)
	if err != nil {
		return "", fmt.Errorf("--kubernetes-version: %w", err)
	}
	return note, nil
}

// forCommand is reviewer and emulate for a command that talks to a person.
func (f *verdictFlags) forCommand(cmd *cobra.Command, discovered string) (*admission.Reviewer, error) {
	reviewer, err := f.reviewer()
	if err != nil {
		return nil, err
	}
	note, err := f.emulate(discovered)
	if note != "" {
		say(cmd, "note: %s", note)
	}
	return reviewer, err
}
