package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

const head = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata: {name: zk}\n"

func read(t *testing.T, text string) *File {
	t.Helper()
	file, err := Read("zk.yaml", strings.NewReader(text), false)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func objectsOf(t *testing.T, text string) (objects []*Object) {
	t.Helper()
	for document, err := range read(t, text).Documents() {
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, document.Objects()...)
	}
	return objects
}

var spec = fieldpath.Parse("spec")

func TestBytesAreWrittenAsTheyWereRead(t *testing.T) {
	const text = "a: é 😀\r\n"
	littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, byteOrderMark + text, littleEndian, bigEndian} {
		file := read(t, saved)
		written, err := file.Bytes()
		if file.Text() != text || string(written) != saved || err != nil {
			t.Errorf("%q is read as %q, and written as %q: %v", saved, file.Text(), written, err)
		}
	}
}

func TestABrokenDocumentHidesNoOther(t *testing.T) {
	var got []string
	file := read(t, "kind: A\n---\nb:\n\tc: 1\n---\n{\"kind\": \"B\"} {\"kind\": \"List\", \"items\": [{\"kind\": \"C\"}]}")
	for document, err := range file.Documents() {
		if err != nil {
			got = append(got, file.Describe(err).Error())
			continue
		}
		for _, o := range document.Objects() {
			got = append(got, o.GetKind())
		}
	}
	want := []string{"A", "zk.yaml:4: this line is indented with a tab, which YAML forbids: use spaces", "B", "C"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLocate(t *testing.T) {
	o := objectsOf(t, `# first
---
spec:
  a.b: 1
  a: {b: "2"}
  l[0]: 3
  l: [x, &shared {k: 4}]
  merged: {<<: *shared}
  yes: 5
`)[0]
	for _, c := range []struct {
		path fieldpath.Path
		want string
	}{
		{spec.Child("a.b"), `4:3 "1" bare exact`},
		{spec.Key("a.b"), `4:3 "1" bare exact`},
		{spec.Child("a", "b"), `5:7 "2" exact`},
		{spec.Child("l[0]"), `6:3 "3" bare exact`},
		{spec.Child("l").Index(0), `7:7 "x" bare exact`},
		{spec.Child("l").Index(2), `7:3 ""`},
		{spec.Child("merged", "k"), `7:19 "4" bare exact`},
		{spec.Child("true"), `9:3 "5" bare exact`},
		{spec.Child("a", "absent"), `5:3 ""`},
		{fieldpath.Parse("absent"), `3:1 ""`},
	} {
		place, exact := o.Locate(c.path)
		got := fmt.Sprintf("%d:%d %q", place.Line, place.Column, place.Scalar)
		if place.IsBare {
			got += " bare"
		}
		if exact {
			got += " exact"
		}
		if got != c.want {
			t.Errorf("%#v: got %s, want %s", c.path, got, c.want)
		}
	}
}

func TestDuplicates(t *testing.T) {
	o := objectsOf(t, "spec:\n  l:\n  - a.b: 1\n    a.b: 2\n  m:\n    <<: {k: 1}\n    k: 2\n    j: 1\n    j: 2\n")[0]
	found := o.Duplicates()
	if len(found) != 2 {
		t.Fatalf("got %+v", found)
	}
	if first := found[0]; !first.Field.Equal(spec.Child("l").Index(0).Child("a.b")) || first.FirstLine != 3 || first.Position.Line != 4 {
		t.Errorf("got %+v", first)
	}
	if !found[1].Field.Equal(spec.Child("m", "j")) {
		t.Errorf("got %+v", found[1])
	}
}

func TestMoveFields(t *testing.T) {
	move := Move{From: spec.Child("a.b[0]"), To: spec.Child("to", "a.b[0]"), AsString: true}
	for name, c := range map[string]struct{ before, after string }{
		"with its comment":    {"spec:\n  # why\n  a.b[0]: 1\n", "spec:\n  to:\n    # why\n    a.b[0]: \"1\"\n"},
		"not over a value":    {before: "spec:\n  a.b[0]: 1\n  to:\n    a.b[0]: 2\n"},
		"not into a scalar":   {before: "spec:\n  a.b[0]: 1\n  to: 2\n"},
		"not a shared anchor": {before: "spec: &shared\n  a.b[0]: 1\nother: *shared\n"},
	} {
		t.Run(name, func(t *testing.T) {
			file := read(t, c.before)
			made, err := file.MoveFields(func(*Object) []Move { return []Move{move} })
			if err != nil || file.Text() != cmp.Or(c.after, c.before) || (len(made) == 1) != (c.after != "") {
				t.Errorf("%v, %v:\n%s", made, err, file.Text())
			}
		})
	}
}

func TestConvertThereAndBack(t *testing.T) {
	const original = head + "spec:\n  'labels': {labels: a} # labels\n"
	file := read(t, original)
	clusters, changed, err := file.Convert(api.V2alpha1)
	if clusters != 1 || !changed || err != nil || !strings.HasSuffix(file.Text(), "'commonLabels': {labels: a} # labels\n") {
		t.Fatalf("%d, %t, %v:\n%s", clusters, changed, err, file.Text())
	}
	if _, _, err := file.Convert(api.V1beta1); err != nil || file.Text() != original {
		t.Errorf("%v:\n%s", err, file.Text())
	}
}

func TestNearMiss(t *testing.T) {
	for text, want := range map[string]string{
		"{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster}":      "",
		"{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZooKeeperCluster}":      "kind",
		"{apiVersion: zookeeper.pravega.io/v1, kind: ZookeeperCluster}":           "apiVersion",
		"{apiVersion: v1beta1, kind: ZookeeperCluster}":                           "apiVersion",
		"{apiVersion: zookeeper.stackable.tech/v1alpha1, kind: ZookeeperCluster}": "",
		"{apiVersion: bookkeeper.pravega.io/v1alpha1, kind: BookkeeperCluster}":   "",
	} {
		if f, _ := objectsOf(t, text)[0].NearMiss(); f.Field.String() != want {
			t.Errorf("%s: got %q, want %q", text, f.Field, want)
		}
	}
}

func TestAClusterIsEncodedAsKubernetesWould(t *testing.T) {
	const odd = head + `spec: {"\U0001F600": "<a&b>\u2028\b\f\x7f", "\uFFFD": [1.5, 1e21, 1e-7, -0.0, 9007199254740993, null], Z: {}, a: []}`
	for _, text := range []string{odd, string(fixtures.Payload("object-typical"))} {
		o := objectsOf(t, text)[0]
		want, wantErr := o.MarshalJSON()
		got, err := conversion.EncodeAs(&o.Unstructured, api.V1beta1)
		if err != nil || wantErr != nil || !bytes.Equal(got, bytes.TrimSpace(want)) {
			t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
		}
	}
}
