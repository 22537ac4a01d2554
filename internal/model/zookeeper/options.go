package zookeeper

import (
	"slices"
	"strconv"
	"strings"
)

// StackSize returns the size of an -Xss option. ok is false for any other option.
func (o Option) StackSize() (bytes int64, wellFormed, ok bool) {
	text, ok := strings.CutPrefix(o.Text, "-Xss")
	bytes, wellFormed = parseSize(text)
	return bytes, wellFormed, ok && !o.Opaque
}

// AgentFile returns the file of a Java or native agent, or "".
func (o Option) AgentFile() string {
	for _, prefix := range []string{"-javaagent:", "-agentpath:"} {
		if rest, ok := strings.CutPrefix(o.Text, prefix); ok && !o.Opaque {
			file, _, _ := strings.Cut(rest, "=")
			return file
		}
	}
	return ""
}

// LogFile returns the file that the JVM opens for its own log as it starts, or "".
func (o Option) LogFile() string {
	if o.Opaque || !strings.HasPrefix(o.Text, "-Xlog") {
		return ""
	}
	if file, ok := strings.CutPrefix(o.Text, "-Xloggc:"); ok {
		return file
	}
	// The form is -Xlog:WHAT:OUTPUT:DECORATORS.
	parts := strings.SplitN(o.Text, ":", 4)
	if len(parts) < 3 {
		return ""
	}
	return strings.TrimPrefix(parts[2], "file=")
}

// The spellings of the options that size the heap.
var (
	maxHeap     = []string{"-Xmx", "-XX:MaxHeapSize="}
	initialHeap = []string{"-Xms", "-XX:InitialHeapSize="}
	heapSizes   = slices.Concat(maxHeap, initialHeap, []string{"-Xmn"})
)

// HeapSize is an option that sizes the heap.
type HeapSize struct {
	Option
	Bytes int64
	// Malformed is set if the JVM cannot read the size.
	Malformed bool
}

// HeapSize reads the option as a size of the heap, if it is one.
func (o Option) HeapSize() (size HeapSize, ok bool) {
	for _, prefix := range heapSizes {
		if text, ok := strings.CutPrefix(o.Text, prefix); ok && !o.Opaque && o.Text != unknownMaxHeap {
			bytes, wellFormed := parseSize(text)
			return HeapSize{o, bytes, !wellFormed}, true
		}
	}
	return HeapSize{}, false
}

// MaxHeap returns the -Xmx that takes effect, if that is known and well-formed.
func (line CommandLine) MaxHeap() (size HeapSize, known bool) { return line.lastSize(maxHeap) }

// InitialHeap returns the -Xms that takes effect, if there is one that is known and well-formed.
func (line CommandLine) InitialHeap() (size HeapSize, known bool) { return line.lastSize(initialHeap) }

// HeapWithin returns the most that the heap can grow to under a memory limit in bytes, and the option that decides it.
func (line CommandLine) HeapWithin(limit int64) (size HeapSize, known bool) {
	if _, isSet := line.Last(maxHeap...); isSet || !line.IsWhole() {
		return line.MaxHeap()
	}
	share, _ := line.Last("-XX:MaxRAMPercentage=")
	percent, err := strconv.ParseFloat(share.Value(), 64)
	if err != nil || !(percent >= 0 && percent <= 100) {
		return HeapSize{}, false
	}
	if memory, bytes, set := line.sizeOf("-XX:MaxRAM="); set {
		share, limit = memory, bytes
	}
	size = HeapSize{Option: share, Bytes: int64(float64(limit) * percent / 100)}
	// Without -Xmx, the JVM raises the maximum to the initial size.
	if initial, set := line.InitialHeap(); set && initial.Bytes > size.Bytes {
		return initial, true
	}
	return size, true
}

// RegionSize returns the size of G1's regions, or 0 if another collector may run or the JVM chooses it.
func (line CommandLine) RegionSize() (bytes int64) {
	if _, bytes, set := line.sizeOf("-XX:G1HeapRegionSize="); set && line.IsOn("UseG1GC") {
		return bytes
	}
	return 0
}

// MaxMetaspace returns the limit on the JVM's classes, if there is a well-formed one.
func (line CommandLine) MaxMetaspace() (option Option, bytes int64, set bool) {
	return line.sizeOf("-XX:MaxMetaspaceSize=")
}

// MaxBuffer returns the size of the largest record that ZooKeeper reads. The option is zero where the default holds.
func (line CommandLine) MaxBuffer() (option Option, bytes int64, known bool) {
	const byDefault = 0xfffff
	option, isSet := line.Property("jute.maxbuffer")
	if bytes, err := strconv.ParseInt(option.Value(), 0, 32); err == nil {
		return option, bytes, true
	}
	// Java ignores a value that is not a number.
	return option, byDefault, isSet || line.IsWhole()
}

func (line CommandLine) sizeOf(prefix string) (option Option, bytes int64, set bool) {
	option, _ = line.Last(prefix)
	bytes, set = parseSize(option.Value())
	return option, bytes, set
}

func (line CommandLine) lastSize(prefixes []string) (HeapSize, bool) {
	option, _ := line.Last(prefixes...)
	size, ok := option.HeapSize()
	return size, ok && !size.Malformed
}

// parseSize reads a number with an optional k, m, g or t, as the JVM does.
func parseSize(text string) (bytes int64, ok bool) {
	digits, shift, base := strings.ToLower(text), 0, 10
	if digits == "" {
		return 0, false
	}
	if unit := strings.IndexByte("kmgt", digits[len(digits)-1]); unit >= 0 {
		digits, shift = digits[:len(digits)-1], 10*(unit+1)
	}
	if hex, isHex := strings.CutPrefix(digits, "0x"); isHex {
		digits, base = hex, 16
	}
	number, err := strconv.ParseUint(digits, base, 63-shift)
	return int64(number) << shift, err == nil
}
