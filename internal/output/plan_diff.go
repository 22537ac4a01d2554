package output

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Diff returns a unified diff of the children's YAML, which is empty if none changes.
func Diff(before, after []operator.Child) (string, error) {
	var names []string
	texts := map[string]*[2][]string{}
	for side, children := range [][]operator.Child{before, after} {
		for _, child := range children {
			name := child.Kind + "/" + plaintext.Line(child.Object.GetName())
			if !slices.Contains(names, name) {
				names, texts[name] = append(names, name), new([2][]string)
			}
			lines, err := linesOf(child)
			if err != nil {
				return "", err
			}
			texts[name][side] = lines
		}
	}
	var diff strings.Builder
	for _, name := range names {
		const context = 3
		unified := difflib.UnifiedDiff{A: texts[name][0], B: texts[name][1], FromFile: "before/" + name, ToFile: "after/" + name, Context: context}
		if err := difflib.WriteUnifiedDiff(&diff, unified); err != nil {
			return "", err
		}
	}
	return diff.String(), nil
}

func linesOf(child operator.Child) (lines []string, err error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(child.Object)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	text, err := yaml.Marshal(fields)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, plaintext.Line(strings.TrimSuffix(line, "\n"))+"\n")
	}
	return lines, err
}
