package cli

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

const protectLabels = "labels: {" + api.ProtectLabel + ": 'true'}"

func TestAPlanPredictsARefusedDeletion(t *testing.T) {
	labelled, plain := ordersWith("  "+protectLabels+"\nspec: {}"), ordersWith("spec: {}")
	cloud := "apiVersion: solr.apache.org/v1beta1\nkind: SolrCloud\nmetadata: {name: search, " + protectLabels + "}"
	inProtectedNamespace := "--state=" + folderWith(t, "ns.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop, "+protectLabels+"}}")
	for name, c := range map[string]struct{ old, flag, refusal string }{
		"no label":                {plain, "-n=shop", ""},
		"its own":                 {labelled, "-n=shop", "protect on it:"},
		"with --warn-only":        {labelled, "--warn-only", "protect on it:"},
		"turned off":              {labelled, "--rule=deletion-protected=off", ""},
		"another value":           {strings.Replace(labelled, "'true'", "'false'", 1), "-n=shop", ""},
		"its namespace's":         {plain, inProtectedNamespace, "on its namespace"},
		"both":                    {labelled, inProtectedNamespace, "on it and on its namespace"},
		"a SolrCloud's":           {cloud, "-n=shop", ""},
		"a SolrCloud's namespace": {cloud, inProtectedNamespace, "protect on its namespace"},
	} {
		t.Run(name, func(t *testing.T) {
			planned := webhook(t, "", "plan", "-o=json", "--old", folderWith(t, "zk.yaml", c.old), c.flag, t.TempDir())
			if c.refusal == "" {
				planned.expect(t, 0).stdoutHas(t, `"action":"delete","denied":false`).neitherStreamHas(t, "deletion-protected")
				return
			}
			planned.expect(t, exitDenied).stdoutHas(t, `"action":"delete","denied":true`, c.refusal, "deletion-protected")
		})
	}
	planOf(t, labelled, plain).expect(t, 0).stdoutHas(t, "it removes the label")
}

func TestAuditNamesTheWaysAroundAProtection(t *testing.T) {
	for metadata, want := range map[string]string{
		"": "", protectLabels: "",
		"labels: {" + api.ProtectLabel + ": 'false'}":                                         "",
		"labels: {" + api.ProtectLabel + ": 'True'}, ownerReferences: [{kind: App, name: a}]": "its owner",
		protectLabels + ", ownerReferences: [{kind: Kafka, name: events}]":                    `its owner, the "Kafka" "events"`,
	} {
		// This API server shows neither the Namespace, nor the CRD, nor the policies, so nothing may be said of those.
		found := webhook(t, "", "audit", "-o=json", "--kubeconfig", serveClusters(t, named("zk", "metadata: {"+metadata+"}"))).expect(t, 0).findings(t)
		if want == "" && len(found) > 0 || want != "" && (len(found) != 1 || !strings.Contains(found[0].Message, want) || found[0].InTrouble) {
			t.Errorf("%s: got %+v", metadata, found)
		}
	}
}
