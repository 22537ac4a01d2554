package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestReadmeIsCurrent(t *testing.T) { fixtures.Golden(t, chartFile("README.md"), must(readme())) }

func TestAValueNeedsAComment(t *testing.T) {
	_, err := parseValues([]byte("group:\n  # Explained.\n  one: 1\n  two: {}\n"))
	if err == nil || !strings.Contains(err.Error(), "line 4: group.two") {
		t.Error(err)
	}
}

type schema struct {
	Properties, Definitions map[string]schema
	Ref                     string `json:"$ref"`
}

// paths stops at the values that are documented as a whole.
func (s schema) paths(prefix string, documented []string, definitions map[string]schema) (paths []string) {
	for name, property := range s.Properties {
		if definition, isReference := strings.CutPrefix(property.Ref, "#/definitions/"); isReference {
			property = definitions[definition]
		}
		if path := prefix + name; len(property.Properties) == 0 || slices.Contains(documented, path) {
			paths = append(paths, path)
		} else {
			paths = append(paths, property.paths(path+".", documented, definitions)...)
		}
	}
	return paths
}

func TestSchemaHasTheDocumentedValues(t *testing.T) {
	documented := []string{"enabled", "global"}
	for _, v := range must(parseValues(must(os.ReadFile(chartFile("values.yaml"))))) {
		documented = append(documented, v.path)
	}
	var root schema
	if err := json.Unmarshal(must(os.ReadFile(chartFile("values.schema.json"))), &root); err != nil {
		t.Fatal(err)
	}
	inSchema := root.paths("", documented, root.Definitions)
	slices.Sort(documented)
	slices.Sort(inSchema)
	if diff := cmp.Diff(documented, inSchema); diff != "" {
		t.Errorf("-values.yaml +values.schema.json:\n%s", diff)
	}
}
