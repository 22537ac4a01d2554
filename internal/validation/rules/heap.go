package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// ZooKeeper's zkEnv.sh passes -Xmx${ZK_SERVER_HEAP}m, and later flags override it.
const (
	heapVariable   = "ZK_SERVER_HEAP"
	defaultHeapMiB = 1000
	mebibyte       = 1 << 20
	// The JVM refuses less, which is what a size without its unit comes to.
	smallestHeap = 2 * mebibyte
)

// flagVariables are in the order in which the JVM meets them.
var flagVariables = [...]string{"SERVER_JVMFLAGS", "JVMFLAGS", "_JAVA_OPTIONS"}

// variable returns the entry of pod.env that takes effect, or -1. known is false
// if its value comes from elsewhere.
func variable(c *validation.Cluster, name string) (index int, value string, known bool) {
	for i, variable := range slices.Backward(c.Spec.Pod.Env) {
		if variable.Name == name {
			return i, variable.Value, variable.ValueFrom == nil && !strings.Contains(variable.Value, "$(")
		}
	}
	return -1, "", c.IsWhole(envField)
}

var heapSize = regexp.MustCompile(`^(\d+|0[xX][[:xdigit:]]+)([kKmMgGtT]?)$`)

// parseHeap reads a size as the JVM does.
func parseHeap(text string) (bytes int64, ok bool) {
	match := heapSize.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	digits, base := match[1], 10
	if hex, isHex := strings.CutPrefix(strings.ToLower(digits), "0x"); isHex {
		digits, base = hex, 16
	}
	shift := 0
	if match[2] != "" {
		shift = 10 * (1 + strings.Index("kmgt", strings.ToLower(match[2])))
	}
	number, err := strconv.ParseInt(digits, base, 64-shift)
	return number << shift, err == nil && number > 0
}

// heapSetting is one -Xmx. size is 0 if the JVM would refuse it.
type heapSetting struct {
	index int
	size  int64
	text  string
}

// heapSettings lists each -Xmx that the JVM gets, and whether a later one may be hidden.
func heapSettings(c *validation.Cluster) (settings []heapSetting, known bool) {
	add := func(index int, text string) {
		size, ok := parseHeap(text)
		if !ok {
			size = 0
		}
		settings, known = append(settings, heapSetting{index, size, text}), true
	}
	index, value, known := variable(c, heapVariable)
	switch {
	case known && value == "":
		settings = []heapSetting{{-1, defaultHeapMiB * mebibyte, ""}}
	case known:
		add(index, strings.Fields("-Xmx" + value + "m")[0][len("-Xmx"):])
	}
	for _, name := range flagVariables {
		index, flags, literal := variable(c, name)
		if !literal {
			known = false
			continue
		}
		for flag := range strings.FieldsSeq(flags) {
			if size, ok := strings.CutPrefix(flag, "-Xmx"); ok {
				add(index, size)
			} else if size, ok := strings.CutPrefix(flag, "-XX:MaxHeapSize="); ok {
				add(index, size)
			}
		}
	}
	return settings, known
}

var heapInvalid = &validation.Rule{
	ID: "heap-invalid", Severity: validation.Deny,
	Consequence: "The JVM refuses the heap size and exits, so every pod crashes.",
	Remedy:      "Write ZK_SERVER_HEAP as a bare number of megabytes, and -Xmx as a whole number with k, m or g.",
	Example:     `spec: {pod: {env: [{name: ZK_SERVER_HEAP, value: 2g}]}}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		settings, known := heapSettings(c)
		for i, setting := range settings {
			tooSmall := known && i == len(settings)-1 && setting.size < smallestHeap
			if setting.size > 0 && !tooSmall {
				continue
			}
			advice := "write -Xmx as a whole number with k, m or g, as in -Xmx2g"
			if c.Spec.Pod.Env[setting.index].Name == heapVariable {
				advice = `write a bare number of megabytes, such as "2048"`
			}
			found.Add(envField.Index(setting.index).Child("value"), "the JVM would refuse this heap size and exit: %s",
				advice).RestsOn(setting.text)
		}
	},
}

var heapOverLimit = &validation.Rule{
	ID: "heap-over-limit", Severity: validation.Warn,
	Consequence: "The JVM's heap is 1000 MiB unless set, whatever the memory limit. A member that fills it is killed.",
	Remedy:      "Raise the limit, or set ZK_SERVER_HEAP in pod.env to about three quarters of it, in megabytes.",
	Example:     `spec: {pod: {resources: {limits: {memory: 512Mi}}}}`,
	State: func(c *validation.Cluster, found *validation.Collector) {
		limit := c.Spec.Pod.Resources.Limits[corev1.ResourceMemory]
		// A limit this small is a slip in the unit, of which Kubernetes warns.
		bytes := limit.AsApproximateFloat64()
		if bytes < mebibyte {
			return
		}
		settings, known := heapSettings(c)
		if !known {
			return
		}
		if last := settings[len(settings)-1]; float64(last.size) >= bytes {
			heap, advice := "the JVM's heap", "lower the heap"
			if last.index < 0 {
				heap, advice = "the JVM's default heap", "set "+heapVariable+" in spec.pod.env"
			}
			found.Add(fieldpath.Parse("spec.pod.resources.limits[memory]"), "%s of %dMi does not fit in %s, so a busy member gets "+
				"killed: raise the limit, or %s to about %d megabytes",
				heap, last.size/mebibyte, &limit, advice, int64(bytes)/mebibyte*3/4).RestsOn(last.text, limit.String())
		}
	},
}
