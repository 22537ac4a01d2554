package state

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
)

func TestAnArchiveAnswersAsAnIndexDoes(t *testing.T) {
	for _, kind := range Kinds() {
		archive, index := NewArchive(kind), Index{}
		for _, at := range [][2]string{{"a", "two"}, {"a", "one"}, {"b", "three"}} {
			object := kind.empty()
			object.SetNamespace(kind.Scope(at[0]))
			object.SetName(at[1])
			object.SetLabels(map[string]string{"app": at[1]})
			object = kind.Trim(object)
			index.Put(object)
			if err := archive.Put(object); err != nil {
				t.Fatal(err)
			}
		}
		for _, namespace := range []string{"a", "a", "b", "empty", "a"} {
			for _, q := range []Query{{Whole: []*Kind{kind}}, {Named: map[*Kind][]string{kind: {"two", "three", "one", "none"}}}} {
				q.Namespace = namespace
				if got, want := archive.Answer(q), index.Answer(kind, q); !equality.Semantic.DeepEqual(got, want) {
					t.Errorf("%s in %s: got %v, want %v", kind.Name, namespace, got, want)
				}
			}
		}
	}
}
