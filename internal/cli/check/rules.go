package check

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var (
	unknownField = &validation.Rule{
		ID: "unknown-field", Severity: validation.Deny, AboutFiles: true,
		Consequence: "kubectl refuses the field. Helm and other clients let the API server drop it, and the setting is silently lost.",
		Remedy: "Use the spelling in the message, or run check --fix. For a fork's field, pass its CRD with --crd. " +
			"--validate sets this rule's severity.",
		Example: `spec: {persistence: {storageClassName: fast}}`,
	}
	duplicateField = &validation.Rule{
		ID: "duplicate-field", Severity: validation.Deny, AboutFiles: true,
		Consequence: "Of two equal keys only the last counts, with all that is below it.",
		Remedy:      "Merge the two. --validate sets this rule's severity.",
		Example:     "spec:\n  replicas: 5\n  replicas: 3",
	}
	schemaViolation = &validation.Rule{
		ID: "schema", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The API server refuses the object by the CRD's schema, or for its metadata.",
		Remedy:      "Mend the field as the message says. Quote strings that look like numbers or booleans.",
		Example:     `spec: {image: {tag: 3.10}}`,
	}
	wrongKind = &validation.Rule{
		ID: "wrong-kind", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The kind or apiVersion is close to a ZookeeperCluster's, but no cluster serves it.",
		Remedy:      "Write apiVersion: zookeeper.pravega.io/v1beta1 and kind: ZookeeperCluster.",
		Example:     `kind: ZooKeeperCluster`,
	}
	unreadable = &validation.Rule{
		ID: "unreadable", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The file or document cannot be read as kubectl would read it, or is over a limit, so nothing in it was checked.",
		Remedy:      "Mend the line that the message names. Render a Helm template first.",
		Example:     "spec:\n  replicas: {{ .Values.replicas }}",
	}
)

// Rules returns the rules that only a check of files can apply, since no webhook sees what they find.
func Rules() []*validation.Rule {
	return []*validation.Rule{unreadable, wrongKind, schemaViolation, unknownField, duplicateField}
}

// RefuseFileRules is for a command that reads no manifests. It fails if the policy sets one of these rules.
func RefuseFileRules(policy validation.Policy) error {
	for _, rule := range Rules() {
		if policy.Override(rule) != "" {
			return fmt.Errorf(`%s is about files, so only "check" and "default" apply it: leave it out here`, rule.ID)
		}
	}
	return nil
}

// severities is what the rules about files get, as far as that is open to choice.
type severities struct{ unknownField, duplicateField, wrongKind validation.Severity }

// These rules foretell what kubectl and the API server do, so a webhook's --warn-only doesn't reach them.
func chooseSeverities(policy validation.Policy, fields validation.Severity) (severities, error) {
	isLowered := func(rule *validation.Rule) bool {
		return cmp.Or(policy.Override(rule), validation.Deny) != validation.Deny
	}
	if isLowered(unreadable) {
		return severities{}, errors.New("unreadable cannot be lowered, since what was not read was not checked: " +
			"leave such files out, or pass --ignore-unrelated")
	}
	if isLowered(schemaViolation) {
		return severities{}, errors.New("schema cannot be lowered, since the API server refuses such an object " +
			"before any webhook validates it: if your CRD allows more, pass it with --crd")
	}
	return severities{
		unknownField:   cmp.Or(policy.Override(unknownField), fields),
		duplicateField: cmp.Or(policy.Override(duplicateField), fields),
		wrongKind:      cmp.Or(policy.Override(wrongKind), wrongKind.Severity),
	}, nil
}
