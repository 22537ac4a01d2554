package rules

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var podSecurity = &validation.Rule{
	ID: "pod-security", Severity: validation.Warn,
	Consequence: "The namespace's Pod Security level refuses the members' pods, which shows only in an event of the " +
		"StatefulSet. No manifest meets restricted, since no field sets the security context of ZooKeeper's container.",
	Remedy: "Remove what the level forbids. Under restricted, lower the namespace to baseline, or have a mutating " +
		"policy harden the pods. An exemption shows in no object: where you have one, turn this rule off.",
	Example: example(`spec: {initContainers: [{name: tune, image: busybox, securityContext: {privileged: true}}]}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		namespace, _ := state.Namespaces.Get(u.State, u.Namespace)
		if namespace == nil {
			return
		}
		level, isEnforced := plugins.SecurityLevelOf(namespace)
		if !isEnforced || !makesPods(u) {
			return
		}
		if isOnOpenShift(u.Cluster) {
			// Its own admission hardens each container before Pod Security sees the pod.
			level.Level = "baseline"
		}
		violations := level.Violations(u.SentPod())
		if len(violations) == 0 {
			return
		}
		report := func(at fieldpath.Path, violations []plugins.Violation) {
			const problem = "Pod Security %q refuses this, so %s: %s"
			reasons, details := describeViolations(violations)
			found.Add(at, problem, level.Level, outcomeIfPodFails(u), details).ShortProblem = phrase.Of(problem, level.Level, outcomeIfPodFails(u), reasons)
		}
		if needsOwnContext(violations) {
			found.Add(podField, "%s, because Pod Security %q requires allowPrivilegeEscalation: false and capabilities.drop: [ALL], "+
				"which no field sets", outcomeIfPodFails(u), level.Level).
				Fix("lower the namespace to baseline, or add them by a mutating policy")
			// Until then, skip what only the restricted level requires, but still report what baseline refuses.
			level.Level = "baseline"
			violations = level.Violations(u.SentPod())
		}
		blamed := 0
		for at, part := range podParts(u.Cluster) {
			if len(violations) == 0 || blamed == maxPerRule {
				return
			}
			if own := part.violations(level, violations); len(own) > 0 {
				report(at, own)
				blamed++
			}
		}
	},
}

func needsOwnContext(violations []plugins.Violation) bool {
	return slices.ContainsFunc(violations, func(v plugins.Violation) bool {
		return strings.HasPrefix(v.Reason, "allowPrivilegeEscalation") && strings.Contains(v.Detail, `"zookeeper"`)
	})
}

// describeViolations lists the violations twice: by their reasons alone, and with their details.
func describeViolations(violations []plugins.Violation) (brief, full string) {
	const maxDetail = 300
	var reasons, details []string
	for _, v := range violations {
		reasons = append(reasons, v.Reason)
		details = append(details, v.Reason+" ("+plaintext.Clip(v.Detail, maxDetail)+")")
	}
	return strings.Join(reasons, ", "), strings.Join(details, ", ")
}

// podPart is a pod that has one field of the manifest, and base is the same pod without it.
type podPart struct{ pod, base *corev1.Pod }

// violations returns what the part adds to its base, among those of the whole pod.
func (p podPart) violations(level plugins.SecurityLevel, whole []plugins.Violation) []plugins.Violation {
	own := slices.DeleteFunc(level.Violations(p.pod), func(v plugins.Violation) bool {
		// Reasons have a plural, such as "forbidden AppArmor profiles".
		return !slices.ContainsFunc(whole, func(w plugins.Violation) bool { return strings.HasPrefix(w.Reason, v.Reason) })
	})
	if len(own) == 0 || p.base == nil {
		return own
	}
	inherited := level.Violations(p.base)
	return slices.DeleteFunc(own, func(v plugins.Violation) bool { return slices.Contains(inherited, v) })
}

// podParts takes the pod apart, since Pod Security names no paths.
func podParts(c *cluster.Cluster) iter.Seq2[fieldpath.Path, podPart] {
	return func(yield func(fieldpath.Path, podPart) bool) {
		context := c.SentPod().Spec.SecurityContext
		withContainer := func(context *corev1.PodSecurityContext, container corev1.Container) *corev1.Pod {
			return &corev1.Pod{Spec: corev1.PodSpec{SecurityContext: context, Containers: []corev1.Container{container}}}
		}
		// Of the pod's context, a container inherits only these.
		inherited := &corev1.PodSecurityContext{RunAsNonRoot: context.RunAsNonRoot, SeccompProfile: context.SeccompProfile}
		plain := corev1.Container{Name: "zookeeper"}
		base := withContainer(inherited, plain)
		annotated := withContainer(inherited, plain)
		annotated.Annotations = c.Spec.Pod.Annotations
		withPorts := withContainer(inherited, corev1.Container{Name: plain.Name, Ports: c.Spec.Ports})
		if !yield(securityField, podPart{pod: withContainer(context, plain)}) ||
			!yield(podAnnotationsField, podPart{annotated, base}) || !yield(portsField, podPart{withPorts, base}) {
			return
		}
		for at, container := range containers(c) {
			if !yield(at, podPart{withContainer(inherited, *container), base}) {
				return
			}
		}
		for i := range c.Spec.Volumes {
			pod := withContainer(inherited, plain)
			pod.Spec.Volumes = c.Spec.Volumes[i : i+1]
			if c.Spec.Volumes[i].Name != "data" && !yield(volumesField.Index(i), podPart{pod, base}) {
				return
			}
		}
	}
}
