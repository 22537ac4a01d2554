package rawjson

import (
	"strings"
	"testing"
)

func TestLookupReadsAsKubernetesDoes(t *testing.T) {
	const document = `{"a": {"b": 1, "b": 2.50, "null": null, "\u0063": "x"}, "list": [{"b": 1}]}`
	for path, want := range map[string]string{"a.b": "2.50", "a.c": `"x"`, "a.null": "", "a.b.c": "", "list.b": "", "A": ""} {
		if got := Lookup([]byte(document), strings.Split(path, ".")...); string(got) != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestAMalformedResourceIsNamed(t *testing.T) {
	for document, want := range map[string]string{
		`[]`: "the document must be an object", `{"metadata": 1}`: `"/metadata" must be an object`, `{} {}`: "after the JSON value",
	} {
		if _, err := ParseResource([]byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
}
