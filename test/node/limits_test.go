//go:build node

package node

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

// These are admitted without a finding, and fail. A manifest does not show which files a node has.
func TestKnownLimit(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]struct{ fragment, symptom string }{
		"a seccomp profile that the node lacks": {
			"spec: {pod: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: missing.json}}}}",
			"cannot load seccomp profile",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fragments := []string{quickProbes, replicas(1), limit.fragment}
			if findings := findingsOf(t, manifestOf(t, fragments...)); len(findings) > 0 {
				t.Fatalf("this is no longer a limit: %s", admissiontest.Brief(findings))
			}
			create(t, fragments...).mustFail(limit.symptom)
		})
	}
}
