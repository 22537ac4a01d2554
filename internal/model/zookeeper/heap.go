package zookeeper

import (
	"slices"
	"strconv"
	"strings"
)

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

// MaxMetaspace returns the limit on the JVM's classes, if there is a well-formed one.
func (line CommandLine) MaxMetaspace() (option Option, bytes int64, set bool) {
	option, _ = line.Last("-XX:MaxMetaspaceSize=")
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
