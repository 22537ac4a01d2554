package serve

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

const deletesPVCs = "spec: {persistence: {reclaimPolicy: Delete}}"

func deleting(kind, old, more string) string {
	return admissionOf(`"kind":{"kind":"` + kind + `"},"operation":"DELETE","object":null,"oldObject":` + old + more)
}

func deletingCluster(fragment, more string) string {
	return deleting("ZookeeperCluster", string(fixtures.Cluster(fragment)), more)
}

func TestADeletionOnlyGetsAWarning(t *testing.T) {
	const orphan, threePVCs = `,"options":{"propagationPolicy":"Orphan"}`, "the PVCs data-zk-0, data-zk-1 and data-zk-2 are deleted with the cluster"
	cloud := solrCloud(t, "", "{persistence: {reclaimPolicy: Delete}}")
	for name, c := range map[string]struct {
		hook       Hook
		body, want string
	}{
		"Delete":              {Validate, deletingCluster(deletesPVCs, ""), threePVCs},
		"a dry run":           {Validate, deletingCluster(deletesPVCs, `,"dryRun":true`), threePVCs},
		"orphaned disks":      {Validate, deletingCluster(deletesPVCs, orphan), threePVCs},
		"Retain":              {Validate, deletingCluster("spec: {}", ""), ""},
		"ephemeral":           {Validate, deletingCluster("spec: {storageType: Ephemeral}", ""), "spec.storageType: "},
		"orphaned pods":       {Validate, deletingCluster("spec: {storageType: ephemeral}", orphan), ""},
		"no finalizer":        {Validate, deletingCluster("{metadata: {uid: a}, "+deletesPVCs+", status: {metaRootCreated: true}}", ""), ""},
		"many members":        {Validate, deletingCluster("spec: {replicas: 2000000000, persistence: {reclaimPolicy: Delete}}", ""), "more are deleted"},
		"undecodable":         {Validate, deletingCluster("spec: {replicas: 3000000000, storageType: [], persistence: 1}", ""), ""},
		"no object":           {Validate, admissionOf(`"uid":"first","operation":"DELETE","oldObject":7`), ""},
		"another kind":        {Validate, deleting("SolrCloud", cloud, ""), ""},
		"the mutating phase":  {Mutate, deletingCluster(deletesPVCs, ""), ""},
		"a SolrCloud":         {ValidateSolr, deleting("SolrCloud", cloud, ""), "data-search-solrcloud-zookeeper-2 are deleted with the SolrCloud"},
		"an orphaned cluster": {ValidateSolr, deleting("SolrCloud", cloud, orphan), ""},
	} {
		response, _ := admit(t, NewHooks(admissiontest.Reviewer(t, rules.All(), "deletion-loses-data=deny")), c.hook, c.body)
		said := strings.Join(response.Warnings, "\n")
		if !response.Allowed || len(response.Warnings) > 1 || !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("%s: %+v", name, response)
		}
	}
}

func TestTheWarningOfADeletionCanBeTurnedOff(t *testing.T) {
	hooks := NewHooks(admissiontest.Reviewer(t, rules.All(), "deletion-loses-data=off"))
	if response, _ := admit(t, hooks, Validate, deletingCluster(deletesPVCs, "")); !response.Allowed || len(response.Warnings) > 0 {
		t.Errorf("%+v", response)
	}
}
