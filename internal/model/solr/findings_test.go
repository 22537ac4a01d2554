package solr_test

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func warningsOf(findings validation.Findings) (text string) {
	for _, f := range findings {
		if f.Severity == validation.Warn {
			text += response.Warning(f) + "\n"
		} else {
			text += f.Message() + "\n"
		}
	}
	return text
}

// Each case has a remedy, which a warning must still have room for, and the block that follows it, which gets no finding.
func TestRemediesAreOnesThatASolrCloudCanFollow(t *testing.T) {
	const disks, noDisks = "{persistence: {}}", "{ephemeral: {}}"
	extra := func(setting string) string { return "{config: {additionalConfig: {" + setting + "}}}" }
	for _, c := range []struct{ before, provided, remedy, fixed string }{
		{disks, "{}", "keep the disks with spec.zookeeperRef.provided.persistence, or create a new SolrCloud", disks},
		{"{}", disks, "stay without disks with spec.zookeeperRef.provided.ephemeral: {}", noDisks},
		{"", "{persistence: {}, ephemeral: {}}", "remove it, or remove spec.zookeeperRef.provided.persistence", noDisks},
		{
			disks, "{persistence: {}, config: {snapCount: 5000}}", "change any entry of spec.zookeeperRef.provided.zookeeperPodPolicy.annotations",
			"{persistence: {}, config: {snapCount: 5000}, zookeeperPodPolicy: {annotations: {a: b}}}",
		},
		{
			"", "{image: {imagePullSecret: a}}", "set zookeeperPodPolicy.serviceAccountName, and the operator creates that account",
			"{image: {imagePullSecret: a}, zookeeperPodPolicy: {serviceAccountName: a}}",
		},
		{"", "{containers: [{name: a, image: a, ports: [{containerPort: 8080}]}]}", "change this one, since Solr fixes", "{}"},
		{"", extra("admin.serverPort: '9'"), "remove it, since Solr fixes", "{}"},
		{"", extra("metricsProvider.httpPort: '9'"), "remove it, since Solr fixes", "{}"},
		{"", extra("clientPort: '9'"), "remove it: Solr fixes", "{}"},
		{disks, "{persistence: {spec: {selector: {matchLabels: {a: b}}}}}", "Solr does not pass this edit on", disks},
		{"{persistence: {reclaimPolicy: Delete}}", disks, "from the ZookeeperCluster's finalizers", "{persistence: {reclaimPolicy: Delete}}"},
		{"{replicas: 1}", "{replicas: 1, image: {tag: a}}", "move to a SolrCloud with spec.zookeeperRef.provided.persistence", "{replicas: 1}"},
		{"", "{config: {tickTime: 1e30}}", "the Solr operator cannot decode", "{}"},
		{"", "{image: {repository: 'spec.pod.env create a new cluster'}}", `"spec.pod.env create a new cluster:0.2.14"`, "{}"},
	} {
		before := c.before
		if before != "" {
			before = cloud(before)
		}
		if said := warningsOf(review(t, before, cloud(c.provided))); !strings.Contains(said, c.remedy) {
			t.Errorf("%s should get %q:\n%s", c.provided, c.remedy, said)
		}
		if said := warningsOf(review(t, before, cloud(c.fixed))); said != "" {
			t.Errorf("%s should get nothing:\n%s", c.fixed, said)
		}
	}
}

func TestTheLongestNameIsThatOfTheSolrCloud(t *testing.T) {
	findings := review(t, "", "{metadata: {name: "+strings.Repeat("a", 40)+"}}")
	if said := warningsOf(findings); len(findings) != 1 || !strings.Contains(said, "at most 30 ") {
		t.Errorf("%s\n%s", admissiontest.Brief(findings), said)
	}
}

func TestWhatWasEditedInTheClusterByHandStays(t *testing.T) {
	stored := fixtures.Cluster(`{metadata: {name: search-solrcloud-zookeeper, ownerReferences: [{kind: SolrCloud, controller: true}]},
		spec: {storageType: ephemeral, domainName: example.com, ports: [{name: client, containerPort: 2182}]}}`)
	cluster := derive(t, cloud("{persistence: {}}"), stored)
	if sent := cluster.Sent(); sent.Spec.DomainName != "example.com" || sent.ZookeeperPorts().Client != 2182 {
		t.Errorf("Solr copies neither field: %+v", sent.Spec)
	}
	findings := admissiontest.Review(t, admissiontest.Reviewer(t, rules.All()), cluster.JSON, cluster.Old)
	if !findings.Denied() || findings[0].Rule.ID != "storage-type-changed" {
		t.Errorf("Solr's ownership must not soften a denial that reaches the author: %s", admissiontest.Brief(findings))
	}
}

func TestTheAllowAnnotationIsAdvisedOnlyWhereItIsEnough(t *testing.T) {
	findings := review(t, cloud("{persistence: {}}"), cloud("{config: {initLimit: -1}}"))
	said := warningsOf(findings.WithAllowNote())
	if len(findings.Denials()) != 2 || strings.Count(said, "/allow") != 1 || !strings.Contains(said, "/allow: storage-type-changed)") {
		t.Errorf("%s\n%s", admissiontest.Brief(findings), said)
	}
}
