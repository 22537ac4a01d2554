// Package api names the resource that the webhook serves: its group, kind and versions.
package api

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The resource that this webhook serves.
const (
	Group    = "zookeeper.pravega.io"
	Kind     = "ZookeeperCluster"
	Resource = "zookeeperclusters"
	CRDName  = Resource + "." + Group
)

// Version is an API version of ZookeeperCluster, without its group.
type Version string

// V1beta1 is the operator's own version. V2alpha1 ranks below it in discovery,
// so that no controller or tool comes to depend on conversion.
const (
	V1beta1  Version = "v1beta1"
	V2alpha1 Version = "v2alpha1"
)

// APIVersion returns the version with its group.
func (v Version) APIVersion() string { return Group + "/" + string(v) }

// ParseVersion accepts a version with or without its group.
func ParseVersion(text string) (Version, error) {
	if version := Version(strings.TrimPrefix(text, Group+"/")); version == V1beta1 || version == V2alpha1 {
		return version, nil
	}
	return "", fmt.Errorf("unknown version %.80q: use %s or %s", text, V1beta1, V2alpha1)
}

// ParseAPIVersion accepts only a version with its group.
func ParseAPIVersion(text string) (Version, error) {
	switch text {
	case Group + "/" + string(V1beta1):
		return V1beta1, nil
	case Group + "/" + string(V2alpha1):
		return V2alpha1, nil
	}
	return "", fmt.Errorf("unknown apiVersion %.80q: want %s or %s", text, V1beta1.APIVersion(), V2alpha1.APIVersion())
}

// AnnotationPrefix starts the key of each annotation and label that the webhook reads.
const AnnotationPrefix = "webhook." + Group + "/"

const (
	// AllowAnnotation lists the rules whose denials become warnings for one object.
	AllowAnnotation = AnnotationPrefix + "allow"
	// RulesAnnotation sets severities for a namespace, as --rule does for all.
	RulesAnnotation = AnnotationPrefix + "rules"
	// ModeAnnotation turns --warn-only on or off for a namespace.
	ModeAnnotation = AnnotationPrefix + "mode"
)

// A probe is a dry run that tests whether the API server calls the webhook.
const (
	// ProbeMark is the value of a probe's AllowAnnotation, and the webhook repeats it in a warning. A release that does not
	// know probes repeats it too, as the ID of an unknown rule, so an audit before an upgrade gives no false alarm.
	ProbeMark = "webhook-probe"
	// ProbeLabel sends a probe to the webhooks that are registered only for probes. It also marks the policy that limits the
	// monitor to probes.
	ProbeLabel = AnnotationPrefix + "probe"
)

// ProtectLabel makes the API server refuse to delete a cluster, a Namespace or a CRD. On a Namespace it also covers the
// clusters in it, and the SolrClouds that provide or own one. serve/local/protection.yaml has the policy that enforces it.
const ProtectLabel = AnnotationPrefix + "protect"

// Protects reports whether ProtectLabel protects with this value. Every value does, except the spellings of "no".
func Protects(value string) bool {
	return !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}

// IsProtected reports whether ProtectLabel protects an object with these labels.
func IsProtected(labels map[string]string) bool {
	value, isLabelled := labels[ProtectLabel]
	return isLabelled && Protects(value)
}

// AnnotationEntries yields the entries of one of our annotations, which commas or white space separate.
func AnnotationEntries(value string) iter.Seq[string] {
	return strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r <= ' ' })
}

// Kind returns the group, version and kind of a cluster in this version.
func (v Version) Kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: Group, Version: string(v), Kind: Kind}
}
