package rules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var securityField = podField.Child("securityContext")

var rootRefused = &validation.Rule{
	ID: "root-refused", Severity: validation.Deny,
	Consequence: "The kubelet refuses a container that has both user 0 and runAsNonRoot, whatever its image. A container " +
		"takes each from the pod unless it sets its own.",
	Remedy:  "Choose another user. For one container that must be root, set runAsNonRoot: false in that container.",
	Example: `spec: {pod: {securityContext: {runAsNonRoot: true, runAsUser: 0}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		const problem = "the kubelet refuses user 0 with runAsNonRoot, so no member would start"
		pod := ptr.Deref(c.Spec.Pod.SecurityContext, corev1.PodSecurityContext{})
		isRefused := func(user *int64, nonRoot *bool) bool { return user != nil && *user == 0 && ptr.Deref(nonRoot, false) }
		if isRefused(pod.RunAsUser, pod.RunAsNonRoot) {
			found.Add(securityField.Child("runAsUser"), problem).Fix("%s", userAdvice(c, setAUser, "remove this"))
		}
		for at, container := range containers(c) {
			own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
			switch {
			case !isRefused(cmp.Or(own.RunAsUser, pod.RunAsUser), cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot)):
			case own.RunAsUser != nil:
				found.Add(at.Child("securityContext", "runAsUser"), "the kubelet refuses user 0 with runAsNonRoot, so this "+
					"container would never start").
					Fix("set runAsNonRoot: false in this container, or choose another user")
			case own.RunAsNonRoot != nil:
				found.Add(at.Child("securityContext", "runAsNonRoot"), "the kubelet refuses this with the pod's user 0, so this "+
					"container would never start").
					Fix("remove it, or set another runAsUser in this container")
			}
		}
	},
}

var setAUser = phrase.Of("set runAsUser: 1000 and fsGroup: 1000")

// userAdvice picks the advice for the platform, or gives both where the namespace is not known.
func userAdvice(c *cluster.Cluster, elsewhere phrase.Phrase, onOpenShift string) phrase.Phrase {
	namespace, _ := state.Namespaces.Get(c.State, c.Namespace)
	switch {
	case namespace == nil:
		return phrase.Of("%s, or on OpenShift, which assigns the user, %s", elsewhere, onOpenShift)
	case isOnOpenShift(c):
		return phrase.Of("%s, since OpenShift assigns the user", onOpenShift)
	}
	return elsewhere
}

var userCannotStart = &validation.Rule{
	ID: "user-cannot-start", Severity: validation.Warn,
	Consequence: "The known images run as root, so the kubelet refuses runAsNonRoot without a user, and containerd " +
		"1.6 refuses runAsGroup without one. Any user but root needs fsGroup, since a new disk usually belongs to root. " +
		"With fsGroupChangePolicy OnRootMismatch, a new user cannot write the files of the old one. " +
		"OpenShift gives each pod a user and an fsGroup, so none of this holds there.",
	Remedy:  "Set runAsUser and fsGroup together, such as to 1000. On OpenShift, set neither.",
	Example: `spec: {pod: {securityContext: {runAsUser: 1000}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		pod := c.Spec.Pod.SecurityContext
		if pod == nil || isOnOpenShift(c) {
			return
		}
		hasUser, user := pod.RunAsUser != nil, ptr.Deref(pod.RunAsUser, 0)
		keepsJarFromUsers := func(r *images.Release) bool { return zookeeper.Within(r.Scripts.HelperJar, "/root") }
		switch {
		case pod.RunAsGroup != nil && !hasUser:
			found.Add(securityField.Child("runAsGroup"),
				"a container runtime may refuse a group without a user, and then no member starts").
				Fix("%s", userAdvice(c, setAUser, "ignore this")).DependsOn()
		case ptr.Deref(pod.RunAsNonRoot, false) && !hasUser && c.Image.IsStock():
			found.Add(securityField.Child("runAsNonRoot"), "the image runs as root, so the kubelet would start no member").
				Fix("%s", userAdvice(c, setAUser, "ignore this"))
		case user > 0 && pod.FSGroup == nil && !c.IsEphemeral() && !c.Member().Files.DataIsPrepared:
			found.Add(securityField.Child("runAsUser"),
				"no member would start, because this user cannot write to a disk that belongs to root, as most new ones do").
				Fix("%s", userAdvice(c, phrase.Of("set fsGroup: %d too", user), "remove this")).StopsJoining()
		case user > 0 && c.Spec.Replicas > 1 && c.Image.IsStock() && c.Image.Every(keepsJarFromUsers):
			found.Add(securityField.Child("runAsUser"),
				"no member could join or leave, because in this image only root can read zu.jar, the tool that adds and removes members").
				Fix("use a later image").StopsHelper()
		}
	},
	Change: func(u cluster.Update, found *validation.Collector) {
		was := ptr.Deref(u.Old.Spec.Pod.SecurityContext, corev1.PodSecurityContext{})
		now := ptr.Deref(u.Spec.Pod.SecurityContext, corev1.PodSecurityContext{})
		// The kubelet then looks only at the disk's own folder, which has the group already.
		keepsFiles := now.FSGroup != nil && ptr.Equal(was.FSGroup, now.FSGroup) &&
			ptr.Deref(now.FSGroupChangePolicy, "") == corev1.FSGroupChangeOnRootMismatch
		user := ptr.Deref(now.RunAsUser, 0)
		// Without a user in the spec, only a known image outside OpenShift is sure to have run as root.
		isOldUserKnown := was.RunAsUser != nil || u.Old.Image.IsStock() && !isOnOpenShift(u.Cluster)
		if keepsFiles && user > 0 && user != ptr.Deref(was.RunAsUser, 0) && isOldUserKnown &&
			!u.IsEphemeral() && !u.Member().Files.DataIsPrepared && !u.NoMemberRan() {
			found.Add(securityField.Child("runAsUser"), "a restarted member could not write its data, because under "+
				"OnRootMismatch its files still belong to the old user").
				Fix("set fsGroupChangePolicy: Always until all have restarted")
		}
	},
}
