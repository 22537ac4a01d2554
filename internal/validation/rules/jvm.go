package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// An environment variable may hold a secret, so these rules quote only the names of options.

// Every JVM refuses a stack of this size or less.
const minStack = 132 << 10

var className = regexp.MustCompile(`^[a-z]\w*(\.\w+)*\.[A-Z]\w*$`)

var jvmOptionInvalid = &validation.Rule{
	ID: "jvm-option-invalid", Severity: validation.Deny,
	Consequence: "The JVM exits on this command line. The start script splits JVMFLAGS and SERVER_JVMFLAGS at each " +
		"space and keeps their quotes, and java takes the first word without a hyphen for the class to run. It also exits " +
		"on two garbage collectors, and on an option that the image's Java lacks, or that must be unlocked first.",
	Remedy: "Write options without quotes. One that needs a space can go in JAVA_TOOL_OPTIONS, which understands them. " +
		"-Xlog:gc has replaced the options that printed garbage collections.",
	Example: `spec: {pod: {env: [{name: JVMFLAGS, value: '-XX:OnOutOfMemoryError="kill -9 %p"'}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		jvm := c.Member().JVM
		strict := isStrict(jvm)
		for _, option := range jvm {
			if problem, remedy := optionFault(option, strict); problem != "" {
				f := found.Add(variableField(option.Index), "%s", problem).Fix("%s", remedy).DependsOn(option.Text)
				assumeImageIf(option.Variable == zookeeper.HeapVariable, c, f)
			}
		}
		for refused := range refusedOptions(c) {
			if refused.isCertain {
				refused.report(found)
			}
		}
		checkCollectors(c, found)
	},
}

// isStrict reports whether the JVM is certain to exit on an option that it does not know.
func isStrict(jvm zookeeper.CommandLine) bool {
	return jvm.IsWhole() && !jvm.IsOn("IgnoreUnrecognizedVMOptions")
}

func optionFault(option zookeeper.Option, strict bool) (problem, remedy string) {
	_, isHeapSize := option.HeapSize()
	stack, wellFormed, isStackSize := option.StackSize()
	switch {
	case option.Opaque, option.IsImages(), isHeapSize:
	case option.Unclosed:
		return "the JVM would exit, because a quote is never closed", "close it"
	case option.ReachesEveryJVM() && !strict:
	case !strings.HasPrefix(option.Text, "-"):
		return strayWordFault(option)
	case isStackSize && (!wellFormed || stack > 0 && stack <= minStack):
		return "the JVM would refuse this stack size and exit", "write -Xss as a whole number with k or m, as in -Xss512k"
	case !strict:
	case isMiscased(option.Text):
		return "the JVM would exit, because its options are case-sensitive", "write -Xmx, -Xms, -Xss and -XX: exactly so"
	}
	return "", ""
}

func strayWordFault(option zookeeper.Option) (problem, remedy string) {
	switch {
	case className.MatchString(option.Text) && !option.ReachesEveryJVM():
		// An image may have a main class that wraps ZooKeeper's.
		return "", ""
	case option.Variable == zookeeper.HeapVariable:
		return `the JVM would exit, because a space splits this into two words`, `write a bare number of megabytes, such as "2048"`
	case strings.ContainsAny(option.Text, `"'`):
		return "the JVM would exit, because quotes here are passed on as text and do not group words",
			"remove them, and put an option that needs a space in JAVA_TOOL_OPTIONS"
	}
	return "the JVM would exit, because a word here does not start with a hyphen", "write only options, with no space inside one"
}

func isMiscased(text string) bool {
	return slices.ContainsFunc([]string{"-Xmx", "-Xms", "-Xss", "-XX:"}, func(prefix string) bool {
		return len(text) >= len(prefix) && text[:len(prefix)] != prefix && strings.EqualFold(text[:len(prefix)], prefix)
	})
}

func checkCollectors(c *cluster.Cluster, found *validation.Collector) {
	jvm := c.Member().JVM
	var chosen []zookeeper.Option
	for _, name := range zookeeper.Collectors {
		if jvm.IsOn(name) && mayClash(c, zookeeper.XX{Name: name}) {
			option, _ := jvm.Last("-XX:+" + name)
			chosen = append(chosen, option)
		}
	}
	if len(chosen) < 2 {
		return
	}
	first, _ := chosen[0].XX()
	second, _ := chosen[1].XX()
	if chosen[1].IsImages() {
		chosen[0], chosen[1], first, second = chosen[1], chosen[0], second, first
	}
	if chosen[0].IsImages() {
		f := found.Add(variableField(chosen[1].Index), "the image turns on %s, and the JVM would exit with %s as a second "+
			"garbage collector",
			first.Name, second.Name).
			Fix("add -XX:-%s to SERVER_JVMFLAGS, or remove this", first.Name).DependsOn(first.Name, second.Name)
		assumeImageIf(true, c, f)
		return
	}
	last, _ := jvm.Last(chosen[0].Text, chosen[1].Text)
	found.Add(variableField(last.Index), "the JVM would exit on two garbage collectors, %s and %s", first.Name, second.Name).
		Fix("keep one").DependsOn(first.Name, second.Name).BetweenItems()
}

// mayClash is false for a collector that the image's Java lacks, which is reported as that. Where only some of the Javas
// lack it, those exit too, unless they skip unknown options.
func mayClash(c *cluster.Cluster, collector zookeeper.XX) bool {
	javas := c.Image.Javas()
	lacking := slices.DeleteFunc(slices.Clone(javas), func(java int) bool { return collector.On(java).Exists() })
	return len(lacking) == 0 || len(lacking) < len(javas) && isStrict(c.Member().JVM)
}

var jvmOptionDoubtful = &validation.Rule{
	ID: "jvm-option-doubtful", Severity: validation.Warn,
	Consequence: "The JVM exits on an option that it does not know. This one looks like a typo, or is known to no Java, " +
		"or is refused by every Java that the image is likely to have. Or jute.maxbuffer is so small that it cannot have " +
		"been meant as bytes.",
	Remedy:  "Write the option that the message names, or remove it.",
	Example: `spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:+UseG1Gc"}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		checkMaxBuffer(c.Member().JVM, found)
		for refused := range refusedOptions(c) {
			if !refused.isCertain {
				refused.report(found)
			}
		}
		checkUnlistedOptions(c, found)
		checkShenandoah(c, found)
	},
}

// The operator's own requests are smaller.
const minJuteBuffer = 1024

func checkMaxBuffer(jvm zookeeper.CommandLine, found *validation.Collector) {
	if option, bytes, known := jvm.MaxBuffer(); known && bytes < minJuteBuffer {
		found.Add(variableField(option.Index),
			"jute.maxbuffer is in bytes, so ZooKeeper would drop every request over %d bytes", bytes).
			Fix("write one such as 8388608").DependsOn(option.Text)
	}
}

var maxBufferLowered = &validation.Rule{
	ID: "max-buffer-lowered", Severity: validation.Warn,
	Consequence: `A member that meets a znode or a logged write above jute.maxbuffer cannot load its data, and exits with ` +
		`"Unreasonable length". Without the property, the limit is 1 MiB.`,
	Remedy: "Keep the limit, unless nothing that large was ever written. If a member has failed already, put the limit back, " +
		"and then delete that member's pod.",
	Before:  `spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: -Djute.maxbuffer=8388608}]}}`,
	Example: `spec: {}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		_, was, knewLimit := u.Old.Member().JVM.MaxBuffer()
		option, now, knowsLimit := u.Member().JVM.MaxBuffer()
		if !knewLimit || !knowsLimit || now >= was || u.NoMemberRan() {
			return
		}
		at := envField
		if option.Text != "" {
			at = variableField(option.Index)
		}
		found.Add(at, "this lowers jute.maxbuffer to %d bytes, and a restarted member may be unable to load a larger znode or "+
			"logged write", now).
			Fix("keep -Djute.maxbuffer=%d, unless nothing that large was ever written", was)
	},
}
