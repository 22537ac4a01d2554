package check

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// diffOf returns a unified diff of the children's YAML, which is empty if none changes. Either side may be nil.
func diffOf(before, after *operator.Children) (string, error) {
	var names []string
	texts, mask := map[string]*[2][]string{}, redact.Mask{}
	for side, children := range []*operator.Children{before, after} {
		if children == nil {
			continue
		}
		for _, child := range children.All() {
			name := child.Kind + "/" + plaintext.LogLine(child.Object.GetName())
			if !slices.Contains(names, name) {
				names, texts[name] = append(names, name), new([2][]string)
			}
			lines, err := linesOf(child, children, mask)
			if err != nil {
				return "", err
			}
			texts[name][side] = lines
		}
	}
	var diff strings.Builder
	for _, name := range names {
		const context = 3
		unified := difflib.UnifiedDiff{A: texts[name][0], B: texts[name][1], FromFile: "before/" +
			name, ToFile: "after/" + name, Context: context}
		if err := difflib.WriteUnifiedDiff(&diff, unified); err != nil {
			return "", err
		}
	}
	return diff.String(), nil
}

func linesOf(child operator.Child, all *operator.Children, mask redact.Mask) (lines []string, err error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(child.Object)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	delete(fields, "data")
	fields = mask.Object(fields)
	if child.Object == all.ConfigMap {
		// The ConfigMap's files are the operator's own text, except for these entries of the user's.
		fields["data"] = all.WithConfig(mask.Entries(fieldpath.Parse("spec.config.additionalConfig"), all.AdditionalConfig))
	}
	text, err := yaml.Marshal(fields)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, plaintext.LogLine(strings.TrimSuffix(line, "\n"))+"\n")
	}
	return lines, err
}
