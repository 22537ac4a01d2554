package schema

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func TestTheEmbeddedCRDIsTheGeneratedOne(t *testing.T) {
	generated := must(os.ReadFile("builtin-crd.yaml"))
	fixtures.Golden(t, "builtin-crd.json", string(must(yaml.YAMLToJSON(generated)))+"\n")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
