package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const (
	mebibyte = 1 << 20
	// The JVM refuses a smaller heap, which usually means that the size lacks its unit.
	minInitialHeap = mebibyte
	// No JVM loads ZooKeeper's classes in less.
	minHeap = 4 * mebibyte
	// No JVM can reserve this much, which usually means that a number of bytes was given as megabytes.
	unreservableHeap = 100 << 40
)

func variableField(index int) fieldpath.Path { return envField.Index(index).Child("value") }

var heapInvalid = &validation.Rule{
	ID: "heap-invalid", Severity: validation.Deny,
	Consequence: "The JVM refuses the heap size and exits, so every pod crashes. " +
		"Pravega's images always pass -Xmx, as 1000m unless ZK_SERVER_HEAP is set, and an -Xms above that is refused too.",
	Remedy: "Write ZK_SERVER_HEAP as a bare number of megabytes, and -Xmx and -Xms as whole numbers with k, m or g. " +
		"Keep -Xms at or below the maximum.",
	Example: `spec: {pod: {env: [{name: ZK_SERVER_HEAP, value: 2g}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		refuse := func(size zookeeper.HeapSize) {
			at, advice := variableField(size.Index), "write it as a whole number with k, m or g, as in -Xmx2g"
			if size.Variable == zookeeper.HeapVariable {
				advice = `write a bare number of megabytes, such as "2048"`
			}
			if c.Spec.Pod.Env[size.Index].ValueFrom != nil {
				at, advice = at.Parent().Child("valueFrom"), advice+", where this gives the limit in another unit"
			}
			f := found.Add(at, "the JVM would refuse this heap size and exit").
				Fix("%s", advice).DependsOn(size.Text)
			assumeImageIf(size.Variable == zookeeper.HeapVariable, c, f)
		}
		jvm := c.Member().JVM
		for _, option := range jvm {
			if size, ok := option.HeapSize(); ok && size.Malformed {
				refuse(size)
			}
		}
		largest, knowsLargest := jvm.MaxHeap()
		if knowsLargest && (largest.Bytes < minHeap || largest.Bytes >= unreservableHeap) {
			refuse(largest)
			knowsLargest = false
		}
		initial, knowsInitial := jvm.InitialHeap()
		switch {
		case !knowsInitial || initial.Bytes == 0:
		case initial.Bytes < minInitialHeap:
			refuse(initial)
		case knowsLargest && initial.Bytes > largest.Bytes:
			assumeImageIf(largest.Variable == zookeeper.HeapVariable, c, initialAboveLargest(initial, largest, found))
		}
	},
}

func initialAboveLargest(initial, largest zookeeper.HeapSize, found *validation.Collector) *validation.Finding {
	at, needed := variableField(initial.Index), (initial.Bytes+mebibyte-1)/mebibyte
	if largest.IsImages() {
		return found.Add(at, "an initial heap of %dMi is above the maximum of %sMi that the start script passes, so the "+
			"JVM would exit", needed, zookeeper.DefaultHeapMiB).
			Fix(`set %s to "%d" too`, zookeeper.HeapVariable, needed).DependsOn(initial.Text).HiddenBy(envField)
	}
	return found.Add(at, "an initial heap of %dMi is above the maximum of %dMi from %s, so the JVM would exit",
		needed, largest.Bytes/mebibyte, largest.Variable).
		Fix("lower the initial heap, or raise the maximum").DependsOn(initial.Text, largest.Text)
}

var heapOverLimit = &validation.Rule{
	ID: "heap-over-limit", Severity: validation.Warn,
	Consequence: "The JVM's heap can grow past the memory limit, and a member that fills it is killed. In Pravega's " +
		"images it is 1000 MiB unless set, whatever the limit.",
	Remedy: "Raise the limit, or lower the heap to three quarters of it, and at least 64 MiB below it, or 128 with G1. " +
		"In Pravega's images, ZK_SERVER_HEAP in pod.env sets it, in megabytes.",
	Example: `spec: {pod: {resources: {limits: {memory: 512Mi}}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		limit := effectiveResources(c).Limits[corev1.ResourceMemory]
		// Other rules report a limit that is too small for any heap, and a heap that is too large for any limit.
		bytes := limit.AsApproximateFloat64()
		if bytes < zookeeper.MinMemoryMiB*mebibyte || bytes >= unreservableHeap {
			return
		}
		largest, known := c.Member().JVM.HeapWithin(int64(bytes))
		if !known || largest.Bytes < int64(bytes) || largest.Bytes >= unreservableHeap {
			return
		}
		heap, advice := "the JVM's heap", phrase.Of("lower the heap")
		if largest.IsImages() {
			heap, advice = "the JVM's default heap", phrase.Of("set %s in %s", zookeeper.HeapVariable, envField)
		}
		found.Add(limitsField.Key("memory"), "%s of %dMi does not fit in %s, so a busy member gets killed",
			heap, largest.Bytes/mebibyte, describeLimit(c, corev1.ResourceMemory)).
			Fix("raise the limit, or %s to about %d megabytes", advice, heapFor(int64(bytes)/mebibyte, c.Member().JVM)).
			DependsOn(largest.Text, limit.String()).HiddenBy(envField)
	},
}

var heapVariableIgnored = &validation.Rule{
	ID: "heap-variable-ignored", Severity: validation.Warn, SafeToApply: true,
	Consequence: "Adobe's images overwrite ZK_SERVER_HEAP, and let the heap grow to 70% of the memory limit, or of the " +
		"node's memory if there is no limit.",
	Remedy: "Remove the variable, and set a memory limit. For a heap of your own, put -Xmx in SERVER_JVMFLAGS.",
	Example: `spec:
  image: {repository: adobe/zookeeper, tag: 3.9.6-0.2.15-adobe-20260924}
  pod: {env: [{name: ZK_SERVER_HEAP, value: "2048"}], resources: {limits: {memory: 4Gi}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		heap := c.Member().Env.Get(zookeeper.HeapVariable)
		if launcher := c.Image.Launcher(); heap.Index < 0 || launcher == nil || launcher.ReadsHeapVariable {
			return
		}
		usesIt := func(other corev1.EnvVar) bool { return strings.Contains(other.Value, "$("+zookeeper.HeapVariable+")") }
		if !slices.ContainsFunc(c.Spec.Pod.Env, usesIt) {
			found.Add(envField.Index(heap.Index), "this image ignores %s, and sizes the heap by the container's memory",
				zookeeper.HeapVariable).
				Fix("remove it, and set a memory limit, or -Xmx in SERVER_JVMFLAGS").DependsOn(heap.Value)
		}
	},
}

var heapUnbounded = &validation.Rule{
	ID: "heap-unbounded", Severity: validation.Warn,
	Consequence: "Adobe's images size the heap by the memory limit. With no limit, each member starts with 30% of its node's " +
		"memory and may take 70%, at the cost of the other pods there.",
	Remedy:  "Set a memory limit, or -Xmx in SERVER_JVMFLAGS.",
	Example: `spec: {image: {repository: adobe/zookeeper, tag: ` + images.Adobe.LatestTag + `}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		jvm := c.Member().JVM
		share, _ := jvm.Last("-XX:MaxRAMPercentage=")
		_, isSized := jvm.Last("-Xmx", "-XX:MaxHeapSize=", "-XX:MaxRAM=")
		if share.IsImages() && !isSized && jvm.IsWhole() && new(effectiveResources(c).Limits).Memory().IsZero() {
			found.Add(limitsField.Key("memory"), "each member may take %s%% of its node's memory, because this image sizes the "+
				"heap by the memory limit", share.Value()).
				Fix("set a limit, such as 2Gi").DependsOn()
		}
	},
}

// heapFor returns the largest heap that fits in a limit, beside the JVM's own needs and the helper's. Both are MiB.
func heapFor(limit int64, jvm zookeeper.CommandLine) int64 {
	reserve := int64(64)
	if jvm.IsOn("UseG1GC") {
		reserve = 128
	}
	return min(limit*3/4, max(limit-reserve, limit/4))
}
