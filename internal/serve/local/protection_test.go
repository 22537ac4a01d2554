package local

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// "make generate" writes the copies through this test.
func TestEveryInstallHasTheSameProtection(t *testing.T) {
	const notice = "# \"make generate\" copies this from internal/serve/local/protection.yaml.\n"
	for _, folder := range []string{"base", "chart"} {
		fixtures.Golden(t, "../../../config/webhook/"+folder+"/protection.yaml", notice+protectionManifests)
	}
}
