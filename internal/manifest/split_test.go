//go:build slow

package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestADumpOfAnySizeIsReadItemByItem(t *testing.T) {
	const count = 20
	filler := strings.Repeat("x", maxDocumentSize/count+1)
	repeated := func(format, separator string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i, filler)
		}
		return strings.Join(items, separator)
	}
	asKubectl := "apiVersion: v1\nitems:\n" +
		repeated("- kind: Node\n  metadata:\n    name: n%d\n\n# a comment\n  text: |\n    - %s\n", "") + "kind: List\n"
	for name, c := range map[string]struct {
		text     string
		lastLine int
	}{
		"as kubectl writes it": {asKubectl, 3 + 7*(count-1)},
		"with CRLF":            {strings.ReplaceAll(asKubectl, "\n", "\r\n"), 3 + 7*(count-1)},
		"indented, and typed":  {"---\nkind: NodeList\nitems:\n" + repeated("  - {metadata: {name: n%d}, text: %s}\n", ""), 3 + count},
		"JSON":                 {`{"items": [` + repeated(`{"metadata": {"name": "n%d"}, "text": "%s"}`, ",\n") + `], "kind": "NodeList"}`, count},
	} {
		t.Run(name, func(t *testing.T) {
			var objects []*Object
			for file, err := range (Search{Stdin: strings.NewReader(c.text), TakesDumps: true}).Files([]string{Stdin}) {
				if err != nil {
					t.Fatal(err)
				}
				for document, err := range file.Documents() {
					if err != nil {
						t.Fatal(err)
					}
					objects = append(objects, document.Objects()...)
				}
			}
			if len(objects) != count || slices.ContainsFunc(objects, func(o *Object) bool { return o.GetKind() != "Node" }) {
				t.Fatalf("there are %d objects, or not all are Nodes", len(objects))
			}
			if place, _ := objects[count-1].Locate(nil); objects[count-1].GetName() != "n19" || place.Line != c.lastLine {
				t.Errorf("the last is %s, on line %d", objects[count-1].GetName(), place.Line)
			}
		})
	}
}
