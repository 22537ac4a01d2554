package cli

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

var registry = validation.NewRegistry(rules.All())

// reviewFlags are shared by every command that checks an object.
type reviewFlags struct {
	kubernetes string
	image      imageFlags
	rules      []string
	warnOnly   bool
	docs       string
}

func (f *reviewFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	releaseUsage := fmt.Sprintf("`release` whose rules validate the objects that the operator creates, %s to %s (default the cluster's, or %[2]s)",
		children.OldestKubernetes, children.NewestKubernetes)
	flags.StringVar(&f.kubernetes, "kubernetes-version", "", releaseUsage)
	f.image.register(flags)
	flags.StringSliceVar(&f.rules, "rule", nil, "set a rule's severity, as `ID=deny|warn|off` (repeatable)")
	flags.BoolVar(&f.warnOnly, "warn-only", false, "turn every rule's denials into warnings")
	flags.StringVar(&f.docs, "docs-url", "", "`URL` of the manual's folder, which turns the procedures that messages name into links")
	var settings []string
	for _, id := range registry.IDs() {
		settings = append(settings, id+"=deny", id+"=warn", id+"=off")
	}
	completeWith(cmd, "rule", settings)
}

func (f *reviewFlags) reviewer() (*admission.Reviewer, error) {
	if err := f.image.parse(); err != nil {
		return nil, err
	}
	policy, err := validation.ParsePolicy(registry, f.rules, f.warnOnly)
	if err != nil {
		return nil, fmt.Errorf("--rule: %w", err)
	}
	if link, err := url.Parse(f.docs); f.docs != "" && (err != nil || link.Host == "" || link.RawQuery+link.Fragment != "") {
		return nil, fmt.Errorf("--docs-url: %q must be the URL of the folder docs, with no query and no fragment", f.docs)
	}
	policy.Docs = validation.Docs(f.docs)
	return &admission.Reviewer{Policy: policy, Image: f.image.operator, Operator: f.image.operator.Variant, ImageBases: f.image.bases}, nil
}

// refuseFileRules fails if --rule names a rule about files. Commands that read no manifests call it.
func refuseFileRules(policy validation.Policy) error {
	for _, rule := range registry.Rules() {
		if rule.AboutFiles && policy.Override(rule) != "" {
			return fmt.Errorf(`--rule: %s is about files, so only "check" and "default" apply it: leave it out here`, rule.ID)
		}
	}
	return nil
}

// emulate chooses the Kubernetes release whose validation applies: the flag's, else the discovered one, else the
// newest. It returns a note if that release is not supported and another one is used.
func (f *reviewFlags) emulate(discovered string) (note string, err error) {
	f.kubernetes = cmp.Or(f.kubernetes, discovered, children.NewestKubernetes.String())
	note, err = children.Emulate(f.kubernetes)
	if err != nil {
		return "", fmt.Errorf("--kubernetes-version: %w", err)
	}
	return note, nil
}

// forCommand calls reviewer and emulate, and prints the note for the user.
func (f *reviewFlags) forCommand(cmd *cobra.Command, discovered string) (*admission.Reviewer, error) {
	reviewer, err := f.reviewer()
	if err != nil {
		return nil, err
	}
	note, err := f.emulate(discovered)
	sayNotes(cmd, note)
	return reviewer, err
}
