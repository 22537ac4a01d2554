package rules

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

func TestAMisplacedProtectLabel(t *testing.T) {
	const label, key = "{" + api.ProtectLabel + ": 'True'}", "[" + api.ProtectLabel + "]"
	cases{
		"an annotation":      {Object: "metadata: {annotations: " + label + "}", Want: "warn protection-misplaced metadata.annotations" + key},
		"on the pods":        {Object: "spec: {pod: {annotations: " + label + "}}", Want: "warn protection-misplaced spec.pod.annotations" + key},
		"on the PVCs":        {Object: "spec: {persistence: {annotations: " + label + "}}", Want: "warn protection-misplaced spec.persistence.annotations" + key},
		"in the spec":        {Object: "spec: {labels: " + label + "}", Want: "warn protection-misplaced spec.labels" + key},
		"protected, as well": {Object: "{metadata: {labels: " + label + "}, spec: {pod: {labels: " + label + "}}}"},
		"turned off":         {Object: "spec: {pod: {labels: {" + api.ProtectLabel + ": 'false'}}}"},
	}.Check(t, reviewer(t))
}
