package operator

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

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

const (
	everyMemberRestarts = "every member restarts, one at a time"
	earlierEditsArrive  = "earlier edits now arrive, so "
)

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
	return []Effect{c.effect(Restart, o.restartedPods(), everyMemberRestarts)}
}

// keptFromPods reports a change that never reaches the pods, unless it only writes out a default.
func (o outcome) keptFromPods(c change) []Effect {
	was, now := &o.Old.Spec, &o.New.Spec
	switch {
	case c.setting == "spec.labels" || c.setting == "spec.pod.labels":
		return []Effect{c.effect(Ignored, nil, "the pods end up with the same labels, and no other child follows an edit of labels")}
	case c.setting == "spec.ephemeral" && !o.Old.isEphemeral() && !o.New.isEphemeral():
		return []Effect{c.effect(Ignored, nil, `this block counts only with storageType "ephemeral"`)}
	case c.setting == "spec.probes.livenessProbe" &&
		was.Probes.LivenessProbe.SuccessThreshold != now.Probes.LivenessProbe.SuccessThreshold:
		return []Effect{c.effect(Ignored, nil, "the operator does not pass a liveness probe's successThreshold on")}
	}
	return nil
}

// restartedPods leaves out the members that join or leave.
func (o outcome) restartedPods() []string {
	return ofKind("Pod", o.New.members(0, min(sizeOf(o.runningStatefulSet()), sizeOf(o.New.StatefulSet)))...)
}

// withReadiness adds the restart caused by edits that a hold kept back, and says once what it does to the quorum.
func (o outcome) withReadiness(effects []Effect) []Effect {
	if !o.restarts {
		return effects
	}
	first := slices.IndexFunc(effects, func(e Effect) bool { return e.Type == Restart })
	if first < 0 {
		first = len(effects)
		effects = append(effects, newEffect(Restart, replicasField, o.restartedPods(), earlierEditsArrive+everyMemberRestarts))
	}
	effects[first].Message += o.quorumInRoll()
	return effects
}

// readiness returns how many members are ready. A manifest does not show that.
func (e Edit) readiness() (ready int, known bool) {
	if sts := e.Live.StatefulSet; sts != nil && sts.Status.Replicas > 0 {
		return int(sts.Status.ReadyReplicas), true
	}
	return int(e.Old.Status.ReadyReplicas), HasMembers(&e.Old.Status)
}

// While a pod is not ready, the StatefulSet controller replaces no pod, not even that one.
func (o outcome) quorumInRoll() string {
	members := sizeOf(o.runningStatefulSet())
	ready, known := o.readiness()
	isDegraded := known && ready < members
	switch {
	case isDegraded && !zookeeper.HasQuorum(ready, members):
		return fmt.Sprintf("; with %d of %d members ready there is no quorum, and the roll waits until all are%s",
			ready, members, o.wayPastHold())
	case isDegraded && !zookeeper.HasQuorum(ready-1, members):
		return fmt.Sprintf("; only %d of %d members are ready, so restarting one of them would take the quorum: "+
			"the roll waits until all are ready", ready, members)
	case isDegraded:
		return fmt.Sprintf("; only %d of %d members are ready, and the roll waits until all are", ready, members)
	case zookeeper.ToleratedLosses(sizeOf(o.New.StatefulSet)) == 0:
		return "; with fewer than 3 members there is no quorum meanwhile"
	}
	if o.Live.Ensemble != nil {
		if q := o.Live.Ensemble.Quorum().AfterScaling(members, sizeOf(o.New.StatefulSet), true); q.IsLostWithout(1) {
			return fmt.Sprintf("; with %d of %d voters serving there is no quorum meanwhile", q.Size()-len(q.Down), q.Size())
		}
	}
	return ""
}

// The operator's StatefulSet has no rollingUpdate block, so a deleted pod comes back
// from the old template unless every higher one has been replaced or is deleted with it.
func (o outcome) wayPastHold() string {
	if len(o.runningStatefulSet().Spec.VolumeClaimTemplates) == 0 {
		// Without PVCs, a higher pod may hold the only copy of the data.
		return ""
	}
	return ": delete the lowest broken pod together with all higher ones"
}
