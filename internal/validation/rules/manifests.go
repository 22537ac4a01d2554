package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The rules about manifests as files. No webhook sees what they find, so package check reports them itself.
var (
	UnknownField = &validation.Rule{
		ID: "unknown-field", Severity: validation.Deny, AboutFiles: true,
		Consequence: "kubectl refuses the field. Helm and other clients let the API server drop it, and the setting is " +
			"silently lost.",
		Remedy: "Use the spelling in the message, or run check --fix. For a fork's field, pass its CRD with --crd. " +
			"--validate sets this rule's severity.",
		Example: `spec: {persistence: {storageClassName: fast}}`,
	}
	DuplicateField = &validation.Rule{
		ID: "duplicate-field", Severity: validation.Deny, AboutFiles: true,
		Consequence: "Of two equal keys only the last counts, with all that is below it.",
		Remedy:      "Merge the two. --validate sets this rule's severity.",
		Example:     "spec:\n  replicas: 5\n  replicas: 3",
	}
	UnreadValue = &validation.Rule{
		ID: "unread-value", Severity: validation.Warn, AboutFiles: true,
		Consequence: "The operator's zookeeper chart ignores a key that it does not know, and keeps its default. For " +
			"persistence.reclaimPolicy that is Delete.",
		Remedy:  "Use the spelling in the message, or remove the key.",
		Example: "# The values of the zookeeper chart:\npersistence: {reclaimpolicy: Retain}",
	}
	SchemaViolation = &validation.Rule{
		ID: "schema", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The API server refuses the object by the CRD's schema, or for its metadata.",
		Remedy:      "Fix the field as the message says. Quote strings that look like numbers or booleans.",
		Example:     `spec: {image: {tag: 3.10}}`,
	}
	WrongKind = &validation.Rule{
		ID: "wrong-kind", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The kind or apiVersion is close to a ZookeeperCluster's, but no cluster serves it.",
		Remedy:      "Write apiVersion: zookeeper.pravega.io/v1beta1 and kind: ZookeeperCluster.",
		Example:     `kind: ZooKeeperCluster`,
	}
	ApplyConflict = &validation.Rule{
		ID: "apply-conflict", Severity: validation.Deny, AboutFiles: true,
		Consequence: "Helm 4 and kubectl apply --server-side refuse to change a field that someone else has written. Only a " +
			"plan against stored objects applies this rule.",
		Remedy:  "Write the stored value, or apply with --force-conflicts. To plan that, pass --server-side and --field-manager.",
		Example: "spec: {replicas: 3}\n# Helm 4 installed this, and someone has since run kubectl patch to make it 5.",
	}
	Unreadable = &validation.Rule{
		ID: "unreadable", Severity: validation.Deny, AboutFiles: true,
		Consequence: "The file or document cannot be read as kubectl would read it, or is over a limit, so nothing in it " +
			"was checked.",
		Remedy:  "Fix the line that the message names. For a Helm template, check its chart's folder.",
		Example: "spec:\n  replicas: {{ .Values.replicas }}",
	}
)
