package operator

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

func TestVariantWith(t *testing.T) {
	const newer = "spec.pod.resources.claims spec.volumes.image " + kubernetes134Field
	for fields, want := range map[string]Variant{
		"":                          {},
		"spec.pod.resources.claims": {IsFork: true},
		"spec.logging":              {IsFork: true},
		newer + " spec.pod.containerSecurityContext": {IsFork: true},
		newer:                               {IsFork: true, Images: images.Pravega, Tag: "0.2.15"},
		newer + " " + embeddedMetadataField: {IsFork: true, Images: images.Adobe, ClearsFailedUpgrade: true},
		newer + " spec.logging":             {IsFork: true, Images: images.Adobe, ClearsFailedUpgrade: true, UpdatesPDB: true, HasLogging: true},
	} {
		if got := VariantWith(strings.Fields(fields)); got != want {
			t.Errorf("%s: got %+v", fields, got)
		}
	}
}
