package rules

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var limitsField = podField.Child("resources", "limits")

// describeLimit says where a limit comes from, if the manifest lacks it.
func describeLimit(c *cluster.Cluster, name corev1.ResourceName) string {
	limit := effectiveResources(c).Limits[name]
	if _, written := c.Spec.Pod.Resources.Limits[name]; !written {
		return "the LimitRange's " + limit.String()
	}
	return limit.String()
}

const (
	// ZooKeeper itself takes about this much, before it holds any data.
	minWorkingHeap, minMetaspace = 16 * mebibyte, 8 * mebibyte

	// The container's log counts against ephemeral-storage.
	minScratch = mebibyte
)

var tooLittleToStart = &validation.Rule{
	ID: "too-little-to-start", Severity: validation.Warn,
	Consequence: "A member needs about 128Mi for the server and the helper JVM that runs beside it, and enough CPU to " +
		"start before its probes give up. With less it is killed again and again.",
	Remedy:  "Allow at least 256Mi, or 512Mi on Adobe's images, and 250m or no limit on CPU.",
	Example: `spec: {pod: {resources: {limits: {memory: 32Mi}}, env: [{name: ZK_SERVER_HEAP, value: "24"}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		limits := effectiveResources(c).Limits
		// Under a byte is a typo in the unit, of which Kubernetes warns.
		memory := limits.Memory()
		if bytes := memory.AsApproximateFloat64(); bytes >= 1 &&
			bytes < zookeeper.MinMemoryMiB*mebibyte && memory.MilliValue()%1000 == 0 {
			f := found.Add(limitsField.Key("memory"), "a member would be killed as it starts, with a memory limit of %s",
				describeLimit(c, corev1.ResourceMemory)).
				Fix("allow 512Mi or more").DependsOn(memory.String())
			if launcher := c.Image.Launcher(); launcher != nil && launcher.ReadsHeapVariable {
				f.Fix("allow 256Mi or more, with %s at three quarters of it", zookeeper.HeapVariable)
			}
		}
		if cores := limits.Cpu().AsApproximateFloat64(); outrunsProbes(c, cores) && !outrunsProbes(c, 0) {
			found.Add(limitsField.Key("cpu"), "with %s a member starts so slowly that its probes give up first",
				describeLimit(c, corev1.ResourceCPU)).
				Fix("allow 250m or more, or give the probes more time").DependsOn(limits.Cpu().String()).HiddenBy(probesField).StopsJoining()
		}
		if scratch := limits.StorageEphemeral(); scratch.Sign() > 0 && scratch.CmpInt64(minScratch) < 0 {
			found.Add(limitsField.Key("ephemeral-storage"), "a member's log alone exceeds %s, so it would be evicted", scratch).
				Fix("allow 100Mi or more").DependsOn(scratch.String())
		}
		if option, bytes, set := c.Member().JVM.MaxMetaspace(); set && bytes < minMetaspace {
			found.Add(variableField(option.Index), "ZooKeeper's classes do not fit in this MaxMetaspaceSize").
				Fix("allow 64m or more").DependsOn(option.Text)
		}
		jvm := c.Member().JVM
		heap, known := jvm.MaxHeap()
		// G1 cannot start in a single region.
		if known && heap.Bytes >= minHeap && (heap.Bytes < minWorkingHeap || heap.Bytes <= jvm.RegionSize()) {
			found.Add(variableField(heap.Index), "ZooKeeper runs out of memory in a heap of %dMi", heap.Bytes/mebibyte).
				Fix("allow 128 megabytes or more").DependsOn(heap.Text)
		}
	},
}

func outrunsProbes(c *cluster.Cluster, cores float64) bool {
	return isKilledAtStart(c, cores) || isCutOffInPromotion(c, cores)
}

func isKilledAtStart(c *cluster.Cluster, cores float64) bool {
	return zookeeper.TimeAllowed(c.Spec.Probes.LivenessProbe) < zookeeper.TimeToStart(cores)
}

func isCutOffInPromotion(c *cluster.Cluster, cores float64) bool {
	return c.Spec.Replicas > 1 && float64(c.Spec.Probes.ReadinessProbe.TimeoutSeconds) < zookeeper.TimeToPromote(cores)
}

// effectiveResources returns the resources of the ZooKeeper container after the defaults
// of the namespace's LimitRanges, or as written where none is known.
func effectiveResources(c *cluster.Cluster) corev1.ResourceRequirements {
	if state.LimitRanges.Count(c.State) == 0 {
		return c.Spec.Pod.Resources
	}
	return plugins.DefaultResources(c.Spec.Pod.Resources, c.State)
}
