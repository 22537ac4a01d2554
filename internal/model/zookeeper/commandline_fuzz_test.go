package zookeeper

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
)

var variablesInOrder = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", HeapVariable, "SERVER_JVMFLAGS", "JVMFLAGS", "_JAVA_OPTIONS"}

func lineOf(variables ...corev1.EnvVar) CommandLine {
	return commandLineOf(Environment{isWhole: true, variables: variables}, apacheLauncher)
}

// FuzzCommandLineOrder puts any text into any two of the variables.
func FuzzCommandLineOrder(f *testing.F) {
	f.Add(uint8(0), `-Da='b c' "-Xmx1g`, uint8(4), "-Xmx2g\t-cp /lib -XX:-UseG1GC")
	f.Add(uint8(2), "512m -Xms1", uint8(3), "$(MORE) @file -p")
	f.Add(uint8(1), strings.Repeat("-p a -Db ", maxWords), uint8(1), `'' "'" '"'`)
	f.Fuzz(func(t *testing.T, first uint8, firstText string, second uint8, secondText string) {
		variable := func(which uint8, text string) corev1.EnvVar {
			return corev1.EnvVar{Name: variablesInOrder[int(which)%len(variablesInOrder)], Value: text}
		}
		variables := []corev1.EnvVar{variable(first, firstText), variable(second, secondText)}
		line := lineOf(variables...)
		if !slices.IsSortedFunc(line, func(a, b Option) int {
			return slices.Index(variablesInOrder, a.Variable) - slices.Index(variablesInOrder, b.Variable)
		}) {
			t.Errorf("out of the JVM's order: %+v", line)
		}
		words := map[string]int{}
		for _, option := range line {
			if words[option.Variable]++; words[option.Variable] > maxWords+1 {
				t.Fatalf("%s gives more than %d words", option.Variable, maxWords)
			}
			isOverridden := option.Index == 0 && variables[0].Name == variables[1].Name
			if isOverridden || option.Index >= 0 && variables[option.Index].Name != option.Variable {
				t.Errorf("%+v is blamed on the wrong variable", option)
			}
			if !option.Opaque && strings.Contains(option.Text, "$(") {
				t.Errorf("%+v is taken literally", option)
			}
		}

		line = lineOf(append(variables, corev1.EnvVar{Name: "_JAVA_OPTIONS", Value: "-Xmx7m -XX:+UseG1GC -Da=b"})...)
		heap, _ := line.MaxHeap()
		if property, _ := line.Property("a"); heap.Bytes != 7<<20 || !line.IsOn("UseG1GC") || property.Value() != "b" {
			t.Errorf("the last options do not win: %+v", line)
		}
		line = lineOf(append(variables, corev1.EnvVar{Name: "_JAVA_OPTIONS", Value: "@file"})...)
		if _, known := line.MaxHeap(); known || line.IsOn("UseG1GC") || line.IsWhole() {
			t.Errorf("something is certain before a file of options: %+v", line)
		}

		checkQuoting(t, firstText, secondText)
	})
}

// checkQuoting writes words as a user would for the JVM, and wants them back.
func checkQuoting(t *testing.T, words ...string) {
	t.Helper()
	var text string
	for _, word := range words {
		if word == "" || !utf8.ValidString(word) {
			return
		}
		text += ` "` + strings.ReplaceAll(word, `"`, `"'"'"`) + `"`
	}
	if got, unclosed := splitAsJVM(text); unclosed || !slices.Equal(got, words) {
		t.Errorf("%s is split into %q", text, got)
	}
	if _, unclosed := splitAsJVM(text + ` '`); !unclosed {
		t.Errorf("the open quote after %s is missed", text)
	}
}
