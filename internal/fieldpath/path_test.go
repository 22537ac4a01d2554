package fieldpath

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Path{
		"a.b[10].c":        {{"a", false}, {"b", false}, {"10", true}, {"c", false}},
		"labels[x.io/y]":   {{"labels", false}, {"x.io/y", true}},
		"a.b[c":            {{"a", false}, {"b[c", false}},
		"a[0].labels[b]c]": {{"a", false}, {"0", true}, {"labels", false}, {"b]c", true}},
	} {
		if got := Parse(text); !slices.Equal(got, want) || got.String() != text {
			t.Errorf("%s: got %#v", text, got)
		}
	}
}

func TestPathsAreNeverChanged(t *testing.T) {
	list := Parse("spec.containers[0]").Parent()
	first, second := list.Index(1).Child("name"), list.Key("x")
	if first.String() != "spec.containers[1].name" || second.String() != "spec.containers[x]" || list.String() != "spec.containers" {
		t.Error(first, second, list)
	}
	if index, rest, ok := first.CutItem(list); !ok || index != 1 || rest.String() != "name" {
		t.Error(index, rest, ok)
	}
	if _, _, ok := second.CutItem(list); ok {
		t.Error("a key was taken for an index")
	}
}

func TestIndexesSortByNumber(t *testing.T) {
	want := []Path{Parse("a"), Parse("a[2].z"), Parse("a[10].b"), Parse("ab")}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, Compare)
	if !slices.EqualFunc(got, want, Path.Equal) {
		t.Error(got)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"containers[0].name", "nodeSelector[a.b]", "containers[-1]", "[", "a..b", "securityContext.runAsUser"} {
		f.Add(seed)
	}
	pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "a"}}, NodeSelector: map[string]string{"a.b": "c"}}
	f.Fuzz(func(t *testing.T, text string) {
		path, at := Parse(text), reflect.ValueOf(pod)
		if len(path) > len(text) {
			t.Errorf("%d steps from %d bytes", len(path), len(text))
		}
		for _, step := range path {
			if at, _ = Follow(at, step); !at.IsValid() {
				t.Fatalf("%v leads nowhere", step)
			}
		}
		Leaves(at)
	})
}
