package zookeeper

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

// ZooKeeper's own zkEnv.sh always passes -Xmx${ZK_SERVER_HEAP}m.
const (
	HeapVariable   = "ZK_SERVER_HEAP"
	DefaultHeapMiB = "1000"
)

// unknownMaxHeap stands for an -Xmx whose value is not known.
const unknownMaxHeap = "-Xmx unknown"

// Option is one word that the JVM gets.
type Option struct {
	Text string
	// Variable names the variable that holds the option. Index is its place in spec.pod.env, or -1 for the image's options.
	Variable string
	Index    int
	// Opaque stands for any number of options that come from a Secret or another source that cannot be read here.
	Opaque bool
	// Unclosed marks a quote without its end, in a variable that the JVM splits itself.
	Unclosed bool
}

// Value returns what follows the first equals sign.
func (o Option) Value() string {
	_, value, _ := strings.Cut(o.Text, "=")
	return value
}

// IsImages reports whether the option comes from the image, and not from the spec.
func (o Option) IsImages() bool { return o.Index < 0 }

// ReachesEveryJVM reports whether the option also goes to the helper that adds and removes members.
func (o Option) ReachesEveryJVM() bool { return slices.Contains(EveryJVMsVariables, o.Variable) }

// EveryJVMsVariables are read by Java itself, and not by ZooKeeper's scripts.
var EveryJVMsVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

// CommandLine is the server's options, in the order in which the JVM meets them. A later one wins.
type CommandLine []Option

func commandLineOf(env Environment, launcher *images.Launcher) CommandLine {
	line := make(CommandLine, 0, 4)
	line = line.with("JAVA_TOOL_OPTIONS", env.Get("JAVA_TOOL_OPTIONS"), splitAsJVM)
	line = line.with("JDK_JAVA_OPTIONS", env.Get("JDK_JAVA_OPTIONS"), splitAsJVM)
	line = line.withLauncher(launcher, env.Get(HeapVariable))
	line = line.with("SERVER_JVMFLAGS", env.Get("SERVER_JVMFLAGS"), splitAsShell)
	line = line.with("JVMFLAGS", env.Get("JVMFLAGS"), splitAsShell)
	return line.with("_JAVA_OPTIONS", env.Get("_JAVA_OPTIONS"), splitAsJVM)
}

func (line CommandLine) withLauncher(launcher *images.Launcher, heap Variable) CommandLine {
	if launcher == nil {
		return append(line, Option{Text: unknownMaxHeap, Index: -1})
	}
	for _, flag := range launcher.Flags {
		line = append(line, Option{Text: flag, Index: -1})
	}
	switch {
	case !launcher.ReadsHeapVariable:
		return line
	case heap.FromResource && heap.Hidden:
		return append(line, Option{Text: unknownMaxHeap, Variable: HeapVariable, Index: heap.Index})
	}
	heap.Value = "-Xmx" + cmp.Or(heap.Value, DefaultHeapMiB) + "m"
	return line.with(HeapVariable, heap, splitAsShell)
}

const (
	// Linux refuses to start a program with a longer environment variable.
	maxVariable = 128 << 10
	maxWords    = 250
)

// The launcher takes the next word as the value of these.
var takesNextWord = []string{
	"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--add-modules", "--limit-modules",
	"--add-opens", "--add-exports", "--add-reads", "--patch-module", "--enable-native-access",
}

func (line CommandLine) with(name string, variable Variable, split func(string) (words []string, unclosed bool)) CommandLine {
	if variable.Hidden || len(variable.Value) > maxVariable {
		return append(line, Option{Variable: name, Index: variable.Index, Opaque: true})
	}
	words, unclosed := split(variable.Value)
	for i := 0; i < len(words); i++ {
		option := Option{Text: words[i], Variable: name, Index: variable.Index}
		option.Opaque = i >= maxWords || hasReference(option.Text) || readsAFile(option.Text)
		option.Unclosed = unclosed && i == len(words)-1
		line = append(line, option)
		if i >= maxWords {
			break
		}
		if slices.Contains(takesNextWord, option.Text) {
			i++
		}
	}
	return line
}

func readsAFile(word string) bool {
	return strings.HasPrefix(word, "@") || strings.HasPrefix(word, "-XX:Flags=") ||
		strings.HasPrefix(word, "-XX:VMOptionsFile=")
}

// An unquoted variable is split at white space, and its quotes stay as they are.
func splitAsShell(text string) (words []string, unclosed bool) {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || c == '\t' || c == '\n' }), false
}

func splitAsJVM(text string) (words []string, unclosed bool) {
	var (
		word  strings.Builder
		quote rune
	)
	for _, c := range text + " " {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || !unicode.IsSpace(c):
			word.WriteRune(c)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if quote != 0 {
		words = append(words, word.String())
	}
	return words, quote != 0
}

// IsWhole reports whether every option can be seen.
func (line CommandLine) IsWhole() bool {
	return !slices.ContainsFunc(line, func(o Option) bool { return o.Opaque })
}

// Last returns the last option that starts with one of the prefixes, unless an opaque one comes after it.
func (line CommandLine) Last(prefixes ...string) (option Option, found bool) {
	for _, option := range slices.Backward(line) {
		if option.Opaque {
			break
		}
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(option.Text, prefix) }) {
			return option, true
		}
	}
	return Option{}, false
}

// Property returns the option that sets a system property.
func (line CommandLine) Property(name string) (option Option, found bool) {
	return line.Last("-D" + name + "=")
}

// IsOn reports whether an -XX switch is certain to be on.
func (line CommandLine) IsOn(name string) bool {
	for _, option := range slices.Backward(line) {
		if xx, ok := option.XX(); option.Opaque || ok && xx.Name == name {
			return !option.Opaque && xx.Sign == '+'
		}
	}
	return false
}
