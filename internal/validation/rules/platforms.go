package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// openShiftUsers returns the users that OpenShift has set aside for the namespace, as FIRST/COUNT, or "" elsewhere.
func openShiftUsers(c *cluster.Cluster) string {
	if namespace, _ := state.Namespaces.Get(c.State, c.Namespace); namespace != nil {
		return namespace.Annotations[state.OpenShiftUsersAnnotation]
	}
	return ""
}

func isOnOpenShift(c *cluster.Cluster) bool { return openShiftUsers(c) != "" }

var userOutsideRange = &validation.Rule{
	ID: "user-outside-range", Severity: validation.Warn,
	Consequence: "OpenShift refuses a pod whose user is outside the namespace's range, unless its ServiceAccount may use " +
		"a SecurityContextConstraints that allows it. That shows only in an event of the StatefulSet.",
	Remedy: "Remove runAsUser and fsGroup, which OpenShift assigns. If the ServiceAccount may use nonroot-v2 or anyuid, " +
		"ignore this.",
	Example: example(`spec: {pod: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {openshift.io/sa.scc.uid-range: 1000660000/10000}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		user := podUser(u.Cluster)
		firstText, countText, _ := strings.Cut(openShiftUsers(u.Cluster), "/")
		first, firstErr := strconv.ParseInt(firstText, 10, 32)
		count, countErr := strconv.ParseInt(countText, 10, 32)
		if user == nil || firstErr != nil || countErr != nil || *user >= first && *user < first+count || !makesPods(u) {
			return
		}
		// Members that run with this user show that it is allowed.
		if running := runningSpec(u); running == nil || !ptr.Equal(podUser(running), user) {
			found.Add(securityField.Child("runAsUser"), "OpenShift refuses a user outside the namespace's range, unless the "+
				"ServiceAccount is allowed one, so %s", outcomeIfPodFails(u)).
				Fix("remove runAsUser and fsGroup, which it assigns")
		}
	},
}

func podUser(c *cluster.Cluster) *int64 {
	if c.Spec.Pod.SecurityContext == nil {
		return nil
	}
	return c.Spec.Pod.SecurityContext.RunAsUser
}

// runningSpec returns the cluster that members are running with, as far as its status shows, or nil. In an audit that is
// the cluster itself.
func runningSpec(u cluster.Update) *cluster.Cluster {
	if stored := cmp.Or(u.Old, u.Cluster); stored.Status.ReadyReplicas > 0 {
		return stored
	}
	return nil
}

func isFargate(node *corev1.Node) bool {
	return node.Labels["eks.amazonaws.com/compute-type"] == "fargate"
}

// nodesFor returns the nodes against which the members' placement can be checked. Fargate makes a node for each pod, so it
// returns none if the members may go there.
func nodesFor(u cluster.Update) []*corev1.Node {
	nodes := slices.Collect(state.Nodes.All(u.State))
	if !slices.ContainsFunc(nodes, isFargate) {
		return nodes
	}
	required := nodeaffinity.GetRequiredNodeAffinity(u.AdmittedPod())
	if slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
		matches, _ := required.Match(node)
		return isFargate(node) && matches
	}) {
		return nil
	}
	return slices.DeleteFunc(nodes, isFargate)
}

var imageArchitecture = &validation.Rule{
	ID: "image-architecture", Severity: validation.Warn,
	Consequence: "The scheduler does not look at images. A member cannot start on a Windows node, or on one of an " +
		"architecture that the image was not built for. Users report that Pravega's images have no arm64 build.",
	Remedy: "Select the other nodes by the label kubernetes.io/os or kubernetes.io/arch, or use an image that is built for " +
		"these, as Adobe's are for arm64.",
	Example: example(`spec: {}`, `{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/arch: arm64}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		isForeign := func(node *corev1.Node) bool { return unsupportedLabel(u.Cluster, node) != "" }
		if !canPlace(u) || !slices.ContainsFunc(slices.Collect(state.Nodes.All(u.State)), isForeign) {
			return
		}
		usable := newPlacement(u).usableNodes()
		foreign := slices.DeleteFunc(slices.Clone(usable), func(node *corev1.Node) bool { return !isForeign(node) })
		if len(foreign) == 0 {
			return
		}
		at, label := imageField, unsupportedLabel(u.Cluster, foreign[0])
		platform := quote(foreign[0].Labels[label])
		selector, remedy := label, "use an image that has one"
		if label == corev1.LabelOSStable {
			selector, remedy = label+": linux", "let them use nodes with "+label+": linux"
		}
		switch running := runningSpec(u); {
		case len(foreign) < len(usable):
			found.Add(at, "this image has no build for %s, so a member would fail on %d of the %d nodes that it may use",
				platform, len(foreign), len(usable)).
				Fix("select the others by %s in %s", selector, podField.Child("nodeSelector"))
		case running == nil || running.Spec.Image.ToString() != u.Spec.Image.ToString() || editsPlacement(running, u.Cluster):
			// Members that already run this image on such nodes show that it is rebuilt, or emulated.
			found.Add(at, "the members may use only nodes of %s, for which this image has no build, so %s", platform, outcomeIfPodFails(u)).
				Fix("%s", remedy)
		}
	},
}

// unsupportedLabel returns the label of a node that names a platform on which the members cannot run, or "".
func unsupportedLabel(c *cluster.Cluster, node *corev1.Node) string {
	switch architecture := node.Labels[corev1.LabelArchStable]; {
	case node.Labels[corev1.LabelOSStable] == string(corev1.Windows):
		// Whatever the image, the operator starts it with shell scripts.
		return corev1.LabelOSStable
	case architecture != "" && c.Image.LacksBuildFor(architecture):
		return corev1.LabelArchStable
	}
	return ""
}

func editsPlacement(old, now *cluster.Cluster) bool {
	was, is := &old.Spec.Pod, &now.Spec.Pod
	return !maps.Equal(was.NodeSelector, is.NodeSelector) || !equality.Semantic.DeepEqual(was.Affinity, is.Affinity)
}
