package zookeeper

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The helper is zu.jar, which the operator's scripts run in a second JVM to add and remove members.

// JMXPortProperty makes a JVM listen for JMX.
const JMXPortProperty = "com.sun.management.jmxremote.port"

// HelperVariables returns the container's variables that give the helper's JVM its options.
func HelperVariables(all []corev1.EnvVar) (own []corev1.EnvVar) {
	for _, variable := range all {
		if slices.Contains(EveryJVMsVariables, variable.Name) && len(variable.Value) <= maxVariable {
			own = append(own, variable)
		}
	}
	return own
}

// HelperOptions returns the helper's command line in a container with these variables.
func HelperOptions(variables []corev1.EnvVar) CommandLine {
	return commandLineOf(Environment{variables: variables, isWhole: true}, nil).OfHelper()
}

// OfHelper returns the options that the helper gets too.
func (line CommandLine) OfHelper() CommandLine {
	return slices.DeleteFunc(slices.Clone(line), func(o Option) bool { return !o.ReachesEveryJVM() })
}

// These options always write to standard output, some of them only a deprecation warning.
var (
	logOptions      = []string{"-verbose", "-verbose:gc", "-verbose:class", "-verbose:jni"}
	printingOptions = []string{
		"-XX:+PrintGC", "-XX:+PrintGCDetails", "-XX:+PrintFlagsFinal", "-XX:+PrintCommandLineFlags", "-XX:+PrintVMOptions",
		"-XX:+PrintCompilation",
	}
	printingPrefixes = []string{"-Xloggc:", "-XX:StartFlightRecording"}
)

// Printer returns an option that is certain to make the JVM write to standard output.
func (line CommandLine) Printer() (option Option, found bool) {
	logsAreOff := false
	if line.IsOn("DisplayVMOutputToStderr") {
		return Option{}, false
	}
	for _, option := range slices.Backward(line) {
		switch text := option.Text; {
		case option.Opaque:
			return Option{}, false
		case text == "-Xlog:disable":
			logsAreOff = true
		case !logsAreOff && logsToOutput(text), slices.Contains(printingOptions, text) && line.IsOn(strings.TrimPrefix(text, "-XX:+")),
			slices.ContainsFunc(printingPrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) }):
			return option, true
		}
	}
	return Option{}, false
}

// logsToOutput reads -Xlog:WHAT:OUTPUT:DECORATORS, where WHAT is a list of TAGS=LEVEL and each part may be left out.
func logsToOutput(option string) bool {
	parts := append(strings.SplitN(option, ":", 4), "", "")
	if parts[0] != "-Xlog" {
		return slices.Contains(logOptions, option)
	}
	isVerbose := func(selector string) bool {
		tags, level, _ := strings.Cut(selector, "=")
		// Other tags may log nothing in a short run.
		return slices.Contains([]string{"", "all", "gc", "gc*", "class+load"}, tags) &&
			slices.Contains([]string{"", "info", "debug", "trace"}, level)
	}
	return (parts[2] == "" || parts[2] == "stdout") && slices.ContainsFunc(strings.Split(parts[1], ","), isVerbose)
}
