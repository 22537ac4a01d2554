//go:build node

package node

import (
	"slices"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// findingsOf is the webhook's verdict on a create.
func findingsOf(t *testing.T, manifest []byte) validation.Findings {
	t.Helper()
	return admissiontest.Review(t, admissiontest.Reviewer(t, rules.All()), manifest, nil)
}

func hasFinding(findings validation.Findings, rule string) bool {
	return slices.ContainsFunc(findings, func(finding validation.Finding) bool { return finding.Rule.ID == rule })
}
