package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// An environment variable may hold a secret, so these rules quote only the names of options.

// Every JVM refuses a smaller stack.
const minStack = 100 << 10

var className = regexp.MustCompile(`^[a-z]\w*(\.\w+)*\.[A-Z]\w*$`)

var jvmOptionInvalid = &validation.Rule{
	ID: "jvm-option-invalid", Severity: validation.Deny,
	Consequence: "Every JVM exits on this command line. The start script splits JVMFLAGS and SERVER_JVMFLAGS at each " +
		"space and keeps their quotes, and java takes the first word without a hyphen for the class to run.",
	Remedy:  "Write options without quotes. One that needs a space can go in JAVA_TOOL_OPTIONS, which understands them.",
	Example: `spec: {pod: {env: [{name: JVMFLAGS, value: '-XX:OnOutOfMemoryError="kill -9 %p"'}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		jvm := c.Member().JVM
		strict := isStrict(jvm)
		for _, option := range jvm {
			if problem, remedy := optionFault(option, strict); problem != "" {
				found.Add(variableField(option.Index), "%s", problem).Fix("%s", remedy).RestsOn(option.Text)
			}
		}
		checkCollectors(jvm, found)
	},
}

// isStrict reports whether the JVM is certain to exit on an option that it does not know.
func isStrict(jvm zookeeper.CommandLine) bool {
	return jvm.IsWhole() && !jvm.IsOn("IgnoreUnrecognizedVMOptions")
}

func optionFault(option zookeeper.Option, strict bool) (problem, remedy string) {
	_, isHeapSize := option.HeapSize()
	stack, wellFormed, isStackSize := option.StackSize()
	xx, isXX := option.XX()
	switch {
	case option.Opaque, isHeapSize:
	case option.Unclosed:
		return "a quote is never closed, so the JVM would exit", "close it"
	case isXX && xx.Misuse() != "":
		return "the JVM would refuse this form of " + xx.Name + " and exit", "write " + xx.Misuse()
	case option.ReachesEveryJVM() && !strict:
	case !strings.HasPrefix(option.Text, "-"):
		return strayWordFault(option)
	case isStackSize && (!wellFormed || stack > 0 && stack <= minStack):
		return "the JVM would refuse this stack size and exit", "write -Xss as a whole number with k or m, as in -Xss512k"
	case !strict:
	case isMiscased(option.Text):
		return "the JVM minds letter case, and would exit", "write -Xmx, -Xms, -Xss and -XX: exactly so"
	}
	return "", ""
}

func strayWordFault(option zookeeper.Option) (problem, remedy string) {
	switch {
	case className.MatchString(option.Text) && !option.ReachesEveryJVM():
		// An image may have a main class that wraps ZooKeeper's.
		return "", ""
	case option.Variable == zookeeper.HeapVariable:
		return `a space splits this into two words, so the JVM would exit`, `write a bare number of megabytes, such as "2048"`
	case strings.ContainsAny(option.Text, `"'`):
		return "quotes here reach java as they are, and group nothing, so it would exit", "remove them, and put an option " +
			"that needs a space in JAVA_TOOL_OPTIONS"
	}
	return "a word here does not start with a hyphen, so java would exit", "write only options, with no space inside one"
}

func isMiscased(text string) bool {
	return slices.ContainsFunc([]string{"-Xmx", "-Xms", "-Xss", "-XX:"}, func(prefix string) bool {
		return len(text) >= len(prefix) && text[:len(prefix)] != prefix && strings.EqualFold(text[:len(prefix)], prefix)
	})
}

func checkCollectors(jvm zookeeper.CommandLine, found *validation.Collector) {
	var chosen []string
	for _, name := range zookeeper.Collectors {
		if jvm.IsOn(name) {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) > 1 {
		last, _ := jvm.Last("-XX:+"+chosen[0], "-XX:+"+chosen[1])
		found.Add(variableField(last.Index), "the JVM would exit on two garbage collectors, %s and %s", chosen[0], chosen[1]).
			Fix("keep one").RestsOn(chosen...).BetweenItems()
	}
}

var jvmOptionDoubtful = &validation.Rule{
	ID: "jvm-option-doubtful", Severity: validation.Warn,
	Consequence: "The JVM exits on an -XX option that it does not know. This one is a typo away from a known one, or " +
		"one that Java 11, which the operator's image has, no longer takes or wants unlocked. Or jute.maxbuffer is so " +
		"small that it cannot have been meant as bytes.",
	Remedy: "Write the option that the message names, or remove it. " +
		"-Xlog:gc has replaced the options that printed garbage collections.",
	Example: `spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:+UseG1Gc"}]}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		jvm := c.Member().JVM
		checkMaxBuffer(jvm, found)
		if jvm.IsOn("IgnoreUnrecognizedVMOptions") {
			return
		}
		unlocked := false
		for _, option := range jvm {
			unlocked = unlocked || option.Opaque || option.Text == "-XX:+UnlockExperimentalVMOptions"
			xx, isXX := option.XX()
			if !isXX {
				continue
			}
			if problem, remedy := likelyFault(xx, unlocked, hasStockImage(c)); problem != "" {
				found.Add(variableField(option.Index), "%s", problem).Fix("%s", remedy).RestsOn(xx.Name)
			}
		}
	},
}

// The operator's own requests are smaller.
const minJuteBuffer = 1024

func checkMaxBuffer(jvm zookeeper.CommandLine, found *validation.Collector) {
	option, _ := jvm.Property("jute.maxbuffer")
	if bytes, err := strconv.ParseInt(option.Value(), 0, 32); err == nil && bytes < minJuteBuffer {
		found.Add(variableField(option.Index),
			"jute.maxbuffer is in bytes, so ZooKeeper would drop every request over %d bytes", bytes).
			Fix("write one such as 8388608").RestsOn(option.Text)
	}
}

func likelyFault(xx zookeeper.XX, unlocked, isJava11 bool) (problem, remedy string) {
	if meant := xx.NearMiss(); meant != "" {
		return "the JVM exits on an option that it does not know, and " +
			quote(xx.Name) + " looks like a typo", "write " + meant
	}
	switch {
	case xx.IsRemoved():
		return "Java 11 and later exit on " + xx.Name, "remove it"
	case xx.IsExperimental() && !unlocked && (isJava11 || xx.Name != "UseZGC"):
		return "Java 11 exits on " + xx.Name + " as experimental", "write -XX:+UnlockExperimentalVMOptions before it"
	}
	return "", ""
}
