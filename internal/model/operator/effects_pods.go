package operator

import corev1 "k8s.io/api/core/v1"

// podParts tells, for each setting that the pod template takes, whether two stages' templates differ in it.
var podParts = map[string]func(was, now *Stage) bool{
	"spec.image.repository":      inContainer(func(c *corev1.Container) string { return c.Image }),
	"spec.image.tag":             inContainer(func(c *corev1.Container) string { return c.Image }),
	"spec.image.pullPolicy":      inContainer(func(c *corev1.Container) corev1.PullPolicy { return c.ImagePullPolicy }),
	"spec.ports":                 inContainer(func(c *corev1.Container) []corev1.ContainerPort { return c.Ports }),
	"spec.volumeMounts":          inContainer(func(c *corev1.Container) []corev1.VolumeMount { return c.VolumeMounts }),
	"spec.probes.readinessProbe": inContainer(func(c *corev1.Container) *corev1.Probe { return c.ReadinessProbe }),
	"spec.probes.livenessProbe":  inContainer(func(c *corev1.Container) *corev1.Probe { return c.LivenessProbe }),
	"spec.pod.env":               inContainer(func(c *corev1.Container) []corev1.EnvVar { return c.Env }),
	"spec.pod.resources":         inContainer(func(c *corev1.Container) corev1.ResourceRequirements { return c.Resources }),

	"spec.pod.nodeSelector":                  inPod(func(p *corev1.PodSpec) map[string]string { return p.NodeSelector }),
	"spec.pod.affinity":                      inPod(func(p *corev1.PodSpec) *corev1.Affinity { return p.Affinity }),
	"spec.pod.tolerations":                   inPod(func(p *corev1.PodSpec) []corev1.Toleration { return p.Tolerations }),
	"spec.pod.securityContext":               inPod(func(p *corev1.PodSpec) *corev1.PodSecurityContext { return p.SecurityContext }),
	"spec.pod.serviceAccountName":            inPod(func(p *corev1.PodSpec) string { return p.ServiceAccountName }),
	"spec.pod.terminationGracePeriodSeconds": inPod(func(p *corev1.PodSpec) *int64 { return p.TerminationGracePeriodSeconds }),
	"spec.initContainers":                    inPod(func(p *corev1.PodSpec) []corev1.Container { return p.InitContainers }),
	"spec.containers":                        inPod(func(p *corev1.PodSpec) []corev1.Container { return p.Containers[:len(p.Containers)-1] }),
	"spec.pod.topologySpreadConstraints": inPod(func(p *corev1.PodSpec) []corev1.TopologySpreadConstraint {
		return p.TopologySpreadConstraints
	}),

	"spec.labels":          inLabels(func(s *Stage) map[string]string { return s.Spec.Labels }),
	"spec.pod.labels":      inLabels(func(s *Stage) map[string]string { return s.Spec.Pod.Labels }),
	"spec.pod.annotations": inStage(func(s *Stage) map[string]string { return s.StatefulSet.Spec.Template.Annotations }),
	"spec.volumes":         inStage(func(s *Stage) []corev1.Volume { return s.pod().Volumes[:len(s.Spec.Volumes)] }),
	"spec.logging":         inStage(func(s *Stage) string { return s.Logging }),
	"spec.storageType":     inStage((*Stage).isEphemeral),
	"spec.ephemeral": func(was, now *Stage) bool {
		return was.isEphemeral() && now.isEphemeral() &&
			differs(was.pod().Volumes[len(was.Spec.Volumes)], now.pod().Volumes[len(now.Spec.Volumes)])
	},
	"spec.triggerRollingRestart": func(_, now *Stage) bool { return now.Spec.TriggerRollingRestart },
}

func (s *Stage) pod() *corev1.PodSpec { return &s.StatefulSet.Spec.Template.Spec }

func (s *Stage) isEphemeral() bool { return IsEphemeral(s.Spec.StorageType) }

func inStage[T any](part func(*Stage) T) func(was, now *Stage) bool {
	return func(was, now *Stage) bool { return differs(part(was), part(now)) }
}

func inPod[T any](part func(*corev1.PodSpec) T) func(was, now *Stage) bool {
	return inStage(func(s *Stage) T { return part(s.pod()) })
}

// inContainer looks at ZooKeeper's own container, which comes after the user's.
func inContainer[T any](part func(*corev1.Container) T) func(was, now *Stage) bool {
	return inPod(func(p *corev1.PodSpec) T { return part(&p.Containers[len(p.Containers)-1]) })
}

// inLabels looks only at the keys that one of the two sources of pod labels changes.
func inLabels(source func(*Stage) map[string]string) func(was, now *Stage) bool {
	differAt := func(key string, was, now map[string]string) bool {
		before, had := was[key]
		after, has := now[key]
		return before != after || had != has
	}
	return func(was, now *Stage) bool {
		for _, labels := range []map[string]string{source(was), source(now)} {
			for key := range labels {
				if differAt(key, source(was), source(now)) &&
					differAt(key, was.StatefulSet.Spec.Template.Labels, now.StatefulSet.Spec.Template.Labels) {
					return true
				}
			}
		}
		return false
	}
}

const earlierEditsArrive = "earlier edits now arrive, so "

func (o outcome) onPods(c change) []Effect {
	reachesPods, isPodSetting := podParts[c.setting]
	switch {
	case !isPodSetting:
		return nil
	case !reachesPods(o.Old, o.New):
		return o.keptFromPods(c)
	case o.hold != nil:
		return o.hold.effect(c)
	case !o.restarts:
		return []Effect{c.effect(Ignored, nil, "the StatefulSet never took the old value, so it has this one already")}
	}
	restarted, text := o.restartedPods()
	if len(restarted) == 0 {
		return []Effect{c.effect(Update, ofKind("StatefulSet", o.New.Name), "no member restarts, since none has the old value yet")}
	}
	return []Effect{c.effect(Restart, restarted, "%s", text)}
}

// keptFromPods reports a change that never reaches the pods, unless it only writes out a default.
func (o outcome) keptFromPods(c change) []Effect {
	was, now := &o.Old.Spec, &o.New.Spec
	switch {
	case c.setting == "spec.labels" || c.setting == "spec.pod.labels":
		return []Effect{c.effect(Ignored, nil, "the pods end up with the same labels, and no other object gets an edit of labels")}
	case c.setting == "spec.ephemeral" && !o.Old.isEphemeral() && !o.New.isEphemeral():
		return []Effect{c.effect(Ignored, nil, `this block is used only with storageType "ephemeral"`)}
	case c.setting == "spec.probes.livenessProbe" &&
		was.Probes.LivenessProbe.SuccessThreshold != now.Probes.LivenessProbe.SuccessThreshold:
		return []Effect{c.effect(Ignored, nil, "the operator does not pass a liveness probe's successThreshold on")}
	}
	return nil
}
