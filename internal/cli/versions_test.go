package cli

import (
	"encoding/json"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func TestVersionsOfADump(t *testing.T) {
	fixtures.Golden(t, "testdata/versions.text", webhook(t, "", "versions", "testdata/crds.yaml").expect(t, 0).stdout)
	var parsed struct {
		CRDs []struct{ Name, Preferred string }
	}
	err := json.Unmarshal([]byte(webhook(t, "", "versions", "-o=json", "testdata/crds.yaml").stdout), &parsed)
	if err != nil || len(parsed.CRDs) != 4 || parsed.CRDs[0].Preferred != "v1" {
		t.Errorf("%v: %+v", err, parsed)
	}
	webhook(t, head, "versions", "-").expect(t, 2).stderrHas(t, "holds no CustomResourceDefinition")
	webhook(t, "", "crd", "testdata/crds.yaml").expect(t, 2).stderrHas(t, "another kind")
}
