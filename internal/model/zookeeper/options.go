package zookeeper

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// XX is an -XX option, taken apart.
type XX struct {
	// Sign is '+' or '-' for a switch, and else 0.
	Sign     byte
	Name     string
	Value    string
	HasValue bool
}

// XX takes the option apart, if it is an -XX one.
func (o Option) XX() (xx XX, ok bool) {
	rest, ok := strings.CutPrefix(o.Text, "-XX:")
	if !ok || o.Opaque {
		return XX{}, false
	}
	if strings.HasPrefix(rest, "+") || strings.HasPrefix(rest, "-") {
		xx.Sign, rest = rest[0], rest[1:]
	}
	xx.Name, xx.Value, xx.HasValue = strings.Cut(rest, "=")
	return xx, true
}

// These are the options that people tune. Any other may well exist, and is no fault.
var (
	// Collectors lists the switches of which only one may be on.
	Collectors = strings.Fields(`UseSerialGC UseParallelGC UseG1GC UseZGC UseShenandoahGC UseConcMarkSweepGC UseEpsilonGC`)

	switches = slices.Concat(Collectors, strings.Fields(`AlwaysPreTouch CrashOnOutOfMemoryError DisableExplicitGC ExitOnOutOfMemoryError
		ExplicitGCInvokesConcurrent HeapDumpOnOutOfMemoryError IgnoreUnrecognizedVMOptions OmitStackTraceInFastThrow
		ParallelRefProcEnabled PerfDisableSharedMem PrintCommandLineFlags PrintFlagsFinal PrintGCDetails TieredCompilation
		UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseCompressedOops UseContainerSupport UseLargePages UseNUMA
		UseParallelOldGC UsePerfData UseStringDeduplication UseTransparentHugePages`))
	numbers = strings.Fields(`ActiveProcessorCount ConcGCThreads G1HeapRegionSize G1MaxNewSizePercent G1NewSizePercent G1ReservePercent
		InitialHeapSize InitiatingHeapOccupancyPercent MaxDirectMemorySize MaxGCPauseMillis MaxHeapFreeRatio MaxHeapSize
		MaxMetaspaceFreeRatio MaxMetaspaceSize MaxNewSize MaxRAM MaxRAMFraction MaxTenuringThreshold MetaspaceSize MinHeapFreeRatio
		MinHeapSize MinMetaspaceFreeRatio MinRAMFraction NewRatio NewSize ParallelGCThreads ReservedCodeCacheSize SurvivorRatio
		ThreadStackSize TieredStopAtLevel VMThreadStackSize`)
	percentages = strings.Fields(`InitialRAMPercentage MaxRAMPercentage MinRAMPercentage`)
	texts       = strings.Fields(`ErrorFile HeapDumpPath NativeMemoryTracking OnOutOfMemoryError`)

	// Java 11, which the operator's image has, refuses these.
	removed = strings.Fields(`CMSIncrementalMode GCLogFileSize NumberOfGCLogFiles PrintAdaptiveSizePolicy PrintGCApplicationConcurrentTime
		PrintGCApplicationStoppedTime PrintGCCause PrintGCDateStamps PrintGCTimeStamps PrintHeapAtGC PrintPromotionFailure
		PrintReferenceGC PrintTenuringDistribution UseCGroupMemoryLimitForHeap UseGCLogFileRotation UseParNewGC`)
	// Java 11 takes these only after UnlockExperimentalVMOptions.
	experimental = strings.Fields(`G1MaxNewSizePercent G1NewSizePercent UseEpsilonGC UseZGC`)

	knownOptions = slices.Concat(switches, numbers, percentages, texts, removed)
)

// IsRemoved reports whether only Java 8 and earlier take the option.
func (xx XX) IsRemoved() bool { return slices.Contains(removed, xx.Name) }

// IsExperimental reports whether Java 11 wants the option unlocked.
func (xx XX) IsExperimental() bool { return slices.Contains(experimental, xx.Name) }

// Misuse says how a known option must be written, if every JVM refuses this form.
func (xx XX) Misuse() string {
	takesValue := xx.Sign == 0 && xx.HasValue
	switch {
	case slices.Contains(switches, xx.Name) && (xx.Sign == 0 || xx.HasValue):
		return "-XX:+" + xx.Name
	case slices.Contains(numbers, xx.Name) && (!takesValue || !isNumber(xx.Value)):
		return "-XX:" + xx.Name + "= with a whole number, and at most k, m or g after it"
	case slices.Contains(percentages, xx.Name) && (!takesValue || !isPercentage(xx.Value)):
		return "-XX:" + xx.Name + "= with a bare number up to 100, such as 75.0"
	}
	return ""
}

func isNumber(text string) bool {
	_, ok := parseSize(strings.TrimPrefix(text, "-"))
	return ok
}

func isPercentage(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number >= 0 && number <= 100
}

// NearMiss returns the known option that this one is a typo away from, or "".
func (xx XX) NearMiss() string {
	if slices.Contains(knownOptions, xx.Name) {
		return ""
	}
	nearest, fewest := "", 1+min(2, len(xx.Name)/7)
	for _, known := range knownOptions {
		if max(len(known)-len(xx.Name), len(xx.Name)-len(known)) >= fewest {
			continue
		}
		if typos := levenshtein.ComputeDistance(strings.ToLower(xx.Name), strings.ToLower(known)); typos < fewest {
			nearest, fewest = known, typos
		}
	}
	return nearest
}

// StackSize reads the option as -Xss, if it is that.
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
