package rules

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator finds its children by name and checks no owner. A name never changes, so these rules look only at
// creates.

// reconcileStatefulSet writes the label owner-rv into a map that may be nil.
var statefulSetUnlabelled = &validation.Rule{
	ID: "statefulset-unlabelled", Severity: validation.Deny, ProtectsOthers: true,
	Consequence: "A StatefulSet with the cluster's name and no labels makes the operator panic, which stops it for every cluster.",
	Remedy:      "Give the cluster another name.",
	Example:     example(`spec: {}`, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if u.Old != nil {
			return
		}
		if sts, _ := state.StatefulSets.Get(u.State, u.Name); sts != nil && len(sts.Labels) == 0 {
			found.Add(nameField, "the StatefulSet %s exists and has no labels, which would crash the operator for every cluster",
				quote(sts.Name)).
				Fix("choose another name")
		}
	},
}

var nameTaken = &validation.Rule{
	ID: "name-taken", Severity: validation.Deny,
	Consequence: "The operator overwrites any StatefulSet, Service or ConfigMap that has the name of one of its own. " +
		"What an earlier cluster of this name left, or a restore brought back, does not count.",
	Remedy:  "Give the cluster another name, or delete the other object first.",
	Example: example(`spec: {}`, `{apiVersion: v1, kind: Service, metadata: {name: zk-client}, spec: {selector: {app: web}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if u.Old != nil {
			return
		}
		check := func(kind *state.Kind, object metav1.Object, loss string) {
			if !u.IsChild(object) && object.GetDeletionTimestamp() == nil {
				found.Add(nameField, "the %s %s belongs to something else, and the operator would overwrite its %s",
					kind.Name, quote(object.GetName()), loss).
					Fix("choose another name, or delete it first")
			}
		}
		children := u.Children()
		if sts, _ := state.StatefulSets.Get(u.State, u.Name); sts != nil && len(sts.Labels) > 0 {
			check(state.StatefulSets.Kind, sts, "pods")
		}
		for _, own := range children.Services() {
			if service, _ := state.Services.Get(u.State, own.Name); service != nil {
				check(state.Services.Kind, service, "ports, type and annotations")
			}
		}
		if config, _ := state.ConfigMaps.Get(u.State, children.ConfigMap.Name); config != nil {
			check(state.ConfigMaps.Kind, config, "data")
		}
	},
}

var ordinalSuffix = regexp.MustCompile(`^-\d+$`)

var foreignPods = &validation.Rule{
	ID: "foreign-pods", Severity: validation.Warn,
	Consequence: "The cluster's Services select every pod labelled app=NAME, so clients are sent to other pods too, " +
		"and the status counts them as members.",
	Remedy:  "Give the cluster another name, or the other pods another label.",
	Example: example(`spec: {}`, `{apiVersion: v1, kind: Pod, metadata: {name: zk-ui, labels: {app: zk}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		if u.Old != nil {
			return
		}
		for pod := range state.Pods.All(u.State) {
			suffix, hasName := strings.CutPrefix(pod.Name, u.Name)
			isMember := hasName && ordinalSuffix.MatchString(suffix)
			hasEnded := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded ||
				pod.Status.Phase == corev1.PodFailed
			if pod.Labels["app"] == u.Name && !isMember && !hasEnded {
				found.Add(nameField,
					"the cluster's Services would send clients to the pod %s, because its label app has this name", quote(pod.Name)).
					Fix("relabel it, or choose another name")
				return
			}
		}
	},
}
