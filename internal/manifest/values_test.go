package manifest

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// spellings has every way to write a scalar on which two parsers might differ.
var spellings = append(strings.Fields(`a 0 -0 +1 -1 7 010 0o10 -0o10 0x1F 0b11 -0b11 1_000 09 1.0 3.10 .5 1e3 1E400 .inf .NaN 1:30 500m 0.2.15
	9223372036854775807 9223372036854775808 -9223372036854775809 2001-12-14 2001-12-14T21:59:43Z 2001-13-45 y N yes yEs No on OFF true True tRUE
	false null Null NULL nULL ~ << "<<" = --config "1" '1' "true" "" 'it''s' "\u00e9\/" "\x85" "\0" é [] {} [a,1,on] {a:1} {"a":1.0} {a} *a`),
	"", "! 1", "!!str 1", "!!int '1'", "!!binary aGk=", "!own a", "&a b", "&a {b: c}", "a # b", "a\t# b", "\t# b", "a\u2028b", "\uFEFFa",
	"|\n    1\n", ">-\n    a\n    b\n", "a\n    b", "- a", "? a")

// compareWithKubectl checks each document whose meaning came from its nodes.
// The rest have it from kubectl's parser, which chooses at random between the keys 0 and "0".
func compareWithKubectl(t rapid.TB, text string) {
	file, err := Read("zk.yaml", strings.NewReader(text))
	if err != nil {
		return
	}
	for d, err := range file.Documents() {
		if err != nil || !d.isPlain {
			continue
		}
		encoded := []byte(d.text)
		if !d.isJSON {
			encoded, err = yaml.YAMLToJSON(encoded)
		}
		var want any
		if err == nil {
			err = utiljson.Unmarshal(encoded, &want)
		}
		nameItems(want)
		if err != nil || !reflect.DeepEqual(d.value, want) {
			t.Fatalf("%q is %#v, but for kubectl %#v, %v", d.text, d.value, want, err)
		}
	}
}

func TestEachSpellingMeansWhatItDoesForKubectl(t *testing.T) {
	for _, spelling := range spellings {
		for _, layout := range []string{"X", "k: X\n", "X: v\n", "- X\n", "k: [X]", `{"k": X}`, "k: 1\nk: X\n", "a: &a {b: c}\nk:\n  X: *a\n"} {
			compareWithKubectl(t, strings.Replace(layout, "X", spelling, 1))
		}
	}
}

func TestAnyLayoutMeansWhatItDoesForKubectl(t *testing.T) {
	word := rapid.SampledFrom(spellings)
	lead := rapid.SampledFrom([]string{"", "", "", "  ", "- ", "  - ", "    ", "# "})
	end := rapid.SampledFrom([]string{"\n", "\n", "\r\n", " # note\n", "\n\n", "\nk:\n"})
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for range rapid.IntRange(1, 4).Draw(t, "lines") {
			key := rapid.OneOf(rapid.StringMatching("[a-c]"), word).Draw(t, "key")
			text.WriteString(lead.Draw(t, "lead") + key + ": " + word.Draw(t, "value") + end.Draw(t, "end"))
		}
		compareWithKubectl(t, text.String())
		compareWithKubectl(t, string(fixtures.AnySpec().Draw(t, "JSON")))
	})
}

func FuzzMeaningIsKubectls(f *testing.F) {
	for _, spelling := range spellings {
		f.Add("# head\nk: " + spelling + " # line\nlist:\n- a: [b, {c: d}] # line\n  # foot\n- " + spelling + "\n")
	}
	f.Fuzz(func(t *testing.T, text string) { compareWithKubectl(t, text) })
}

func TestAUsualManifestNeedsNoSecondParse(t *testing.T) {
	asJSON := fixtures.Payload("object-typical")
	asYAML, err := yaml.JSONToYAML(asJSON)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(asJSON), "# A comment.\n" + string(asYAML)} {
		if !objectsOf(t, text)[0].document.isPlain {
			t.Errorf("%.40q goes to kubectl's parser too", text)
		}
	}
}

func TestAClusterIsEncodedAsKubernetesWould(t *testing.T) {
	const odd = head + `spec: {"\U0001F600": "<a&b>\u2028\b\f\x7f", "\uFFFD": [1.5, 1e21, 1e-7, -0.0, 9007199254740993, null], Z: {}, a: []}`
	for _, text := range []string{odd, string(fixtures.Payload("object-typical"))} {
		o := objectsOf(t, text)[0]
		want, wantErr := o.MarshalJSON()
		got, err := EncodeAs(&o.Unstructured, api.V1beta1)
		if err != nil || wantErr != nil || !bytes.Equal(got, bytes.TrimSpace(want)) {
			t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
		}
	}
}
