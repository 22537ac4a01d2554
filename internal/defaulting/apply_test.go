package defaulting

import (
	"bytes"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// checkAgainstLibrary holds Apply, and the patch itself, to RFC 6902. Only white space and escapes may differ.
func checkAgainstLibrary(t failer, object, patch []byte, got jsontext.Value) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		t.Fatalf("%s: %v", patch, err)
	}
	var want jsontext.Value
	if want, err = operations.ApplyWithOptions(object, &jsonpatch.ApplyOptions{}); err != nil {
		t.Fatalf("the patch %s does not apply to %s: %v", patch, object, err)
	}
	if got = got.Clone(); got.Format() != nil || want.Format() != nil || !bytes.Equal(got, want) {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestApplyRemovesAndAppends(t *testing.T) {
	object := fixtures.Cluster(`{metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}, spec: {ports: [{name: client}], pod: null}}`)
	if got := defaulted(t, object); bytes.Contains(got, []byte("deletion")) || !bytes.Contains(got, []byte("quorum")) {
		t.Errorf("got %s", got)
	}
}
