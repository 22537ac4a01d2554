package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

var registry = validation.NewRegistry(rules.All())

// verdictFlags are shared by every command that judges an object.
type verdictFlags struct {
	kubernetes string
	image      imageFlags
	rules      []string
	warnOnly   bool
}

func (f *verdictFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	releaseUsage := fmt.Sprintf("`release` whose rules judge the operator's children, %s to %s (default the cluster's, or %[2]s)",
		children.OldestKubernetes, children.NewestKubernetes)
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", releaseUsage)
	f.image.register(flags)
	flags.StringSliceVar(&f.rules, "rule", nil, "set a rule's severity, as `ID=deny|warn|off` (repeatable)")
	flags.BoolVar(&f.warnOnly, "warn-only", false, "turn every rule's denials into warnings")
	var settings []string
	for _, id := range registry.IDs() {
		settings = append(settings, id+"=deny", id+"=warn", id+"=off")
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", cobra.FixedCompletions(settings, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *verdictFlags) reviewer() (*admission.Reviewer, error) {
	if err := f.image.settle(); err != nil {
		return nil, err
	}
	policy, err := validation.ParsePolicy(registry, f.rules, f.warnOnly)
	if err != nil {
		return nil, fmt.Errorf("--rule: %w", err)
	}
	return &admission.Reviewer{Policy: policy, Image: f.image.choice}, nil
}

// refuseFileRules is for a command that reads no manifests. It fails if --rule sets a rule about files.
func refuseFileRules(policy validation.Policy) error {
	for _, rule := range registry.Rules() {
		if rule.AboutFiles && policy.Override(rule) != "" {
			return fmt.Errorf(`--rule: %s is about files, so only "check" and "default" apply it: leave it out here`, rule.ID)
		}
	}
	return nil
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
