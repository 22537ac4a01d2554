// Command chartreadme prints the chart's README, with a row for each value from the comments in values.yaml.
package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

//go:embed introduction.md
var introduction string

func main() {
	page, err := readme()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	fmt.Print(page)
}

func chartFile(name string) string {
	return filepath.Join(controlplane.Root(), "config/webhook/chart", name)
}

func readme() (string, error) {
	source, err := os.ReadFile(chartFile("values.yaml"))
	if err != nil {
		return "", err
	}
	values, err := parseValues(source)
	if err != nil {
		return "", fmt.Errorf("values.yaml: %w", err)
	}
	lines := []string{introduction, "| Value | Default | Meaning |", "|---|---|---|"}
	inCell := strings.NewReplacer("|", `\|`).Replace
	for _, v := range values {
		lines = append(lines, fmt.Sprintf("| `%s` | `%s` | %s |", v.path, inCell(v.defaultJSON), inCell(v.meaning)))
	}
	return strings.Join(lines, "\n") + "\n", nil
}

type value struct{ path, defaultJSON, meaning string }

func parseValues(source []byte) ([]value, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	return valuesIn(document.Content[0], "")
}

// A key with a comment is a value, and one without is a group of values.
func valuesIn(mapping *yaml.Node, prefix string) (values []value, err error) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, node := pair[0], pair[1]
		path := prefix + key.Value
		switch {
		case key.HeadComment != "":
			encoded, err := asJSON(node)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			values = append(values, value{path, encoded, strings.ReplaceAll(strings.TrimPrefix(key.HeadComment, "# "), "\n# ", " ")})
		case node.Kind == yaml.MappingNode && len(node.Content) > 0:
			group, err := valuesIn(node, path+".")
			if err != nil {
				return nil, err
			}
			values = append(values, group...)
		default:
			return nil, fmt.Errorf("line %d: %s needs a comment above it", key.Line, path)
		}
	}
	return values, nil
}

func asJSON(node *yaml.Node) (string, error) {
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		return "", err
	}
	encoded, err := json.Marshal(decoded)
	return string(encoded), err
}
