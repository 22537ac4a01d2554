package rules

import (
	"testing"

	"github.com/distribution/reference"
	"pgregory.net/rapid"
)

func TestTheParserTakesEveryPlainReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		image := rapid.StringMatching(plainReference.String()).Filter(isPlainReference).Draw(t, "image")
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			t.Fatal(err)
		}
	})
}
