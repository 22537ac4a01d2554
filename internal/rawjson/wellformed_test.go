package rawjson

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	// It seeds the property tests.
	_ "github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

var (
	someSpace = rapid.SampledFrom([]string{"", "", " ", "\n\t\r "})
	someText  = rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.SampledFrom([]string{"a", "longer than a word", "é", `\\`, `\"`, `\n`, `\u0063`, `\ud83d\ude00`, "]", "}", "{", ",", ":", "'"})
		return `"` + strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "pieces"), "") + `"`
	})
	someScalar = rapid.OneOf(someText, rapid.SampledFrom([]string{"null", "true", "false", "0", "-1.5e+3"}))
)

func drawContainer(t *rapid.T, depth int) string {
	spaced := func(text string) string { return someSpace.Draw(t, "before") + text + someSpace.Draw(t, "after") }
	isObject := rapid.Bool().Draw(t, "isObject")
	items := make([]string, rapid.IntRange(0, 3).Draw(t, "items"))
	for i := range items {
		if isObject {
			items[i] = spaced(someText.Draw(t, "name")) + ":"
		}
		if depth > 0 && rapid.Bool().Draw(t, "isNested") {
			items[i] += spaced(drawContainer(t, depth-1))
		} else {
			items[i] += spaced(someScalar.Draw(t, "value"))
		}
	}
	if isObject {
		return spaced("{" + spaced(strings.Join(items, ",")) + "}")
	}
	return spaced("[" + spaced(strings.Join(items, ",")) + "]")
}

func TestWellFormedValuesReadAsAScannerReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := jsontext.Value(drawContainer(t, 3))
		var (
			members  Object
			elements []jsontext.Value
		)
		err := Scan(data, func(s *Scanner) (err error) {
			if s.Peek() == '{' {
				members, err = s.ReadObject()
				return err
			}
			return s.Array(func() error {
				element, err := s.Value()
				elements = append(elements, element)
				return err
			})
		})
		if err != nil || !reflect.DeepEqual(Members(data), members) || !reflect.DeepEqual(Elements(data), elements) {
			t.Fatalf("%s: got %q and %q, want %q and %q (%v)", data, Members(data), Elements(data), members, elements, err)
		}
	})
}
