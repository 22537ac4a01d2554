package rules

import (
	"fmt"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

func TestUnknownRules(t *testing.T) {
	allowing := func(ids string, replicas int) string {
		return fmt.Sprintf("{metadata: {annotations: {%s: %q}}, spec: {replicas: %d}}", api.AllowAnnotation, ids, replicas)
	}
	cases{
		"an old typo beside a new entry": {Before: allowing("slip", 3), Object: allowing("disk-shrunk, slip", 5)},
		"one typo for another": {
			Before: allowing("slip", 3), Object: allowing("slop", 5), Want: "deny unknown-rule " + allowField.String(),
		},
	}.Check(t, reviewer(t, "unknown-rule=deny"))
}
