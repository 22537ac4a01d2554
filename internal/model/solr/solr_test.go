package solr_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func read(t *testing.T, manifest string) *solr.Cloud {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return solr.Read(admissiontest.Resource(t, encoded))
}

// cloud is a SolrCloud with a provided block.
func cloud(provided string) string {
	return "{metadata: {name: search}, spec: {zookeeperRef: {provided: " + provided + "}}}"
}

func derive(t *testing.T, manifest string, stored []byte) *solr.Cluster {
	t.Helper()
	cluster, err := read(t, manifest).Cluster(stored)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func review(t *testing.T, before, manifest string) validation.Findings {
	t.Helper()
	var stored []byte
	if before != "" {
		stored = derive(t, before, nil).JSON
	}
	encoded, err := yaml.YAMLToJSON([]byte("{apiVersion: " + solr.APIVersion + ", " + strings.TrimPrefix(manifest, "{")))
	if err != nil {
		t.Fatal(err)
	}
	return admissiontest.Review(t, admissiontest.Reviewer(t, rules.All()), encoded, stored)
}

func TestFindingsAreAtTheSolrCloudsFields(t *testing.T) {
	const at = " spec.zookeeperRef.provided"
	const disk, smallDisk = "{persistence: {spec: {resources: {requests: {storage: 9Gi}}}}}", "{persistence: {}}"
	for name, c := range (admissiontest.Cases{
		"defaults":        {Object: "{metadata: {name: search}}"},
		"Solr's fields":   {Object: "{metadata: {name: a}, spec: {replicas: x, y: 1, dataStorage: 3, zookeeperRef: {provided: {chroot: 1}}}}"},
		"even":            {Object: cloud("{replicas: 4}"), Want: "warn even-ensemble" + at + ".replicas"},
		"zero":            {Object: cloud("{config: {tickTime: 0}}"), Want: "warn zero-replaced" + at + ".config.tickTime"},
		"long name":       {Object: "{metadata: {name: a234567890123456789012345678901}}", Want: "deny child-refused metadata.name"},
		"longest name":    {Object: "{metadata: {name: a23456789012345678901234567890}}"},
		"inherited label": {Object: "{metadata: {name: a, labels: {kind: x}}}", Want: "warn label-overwritten metadata.labels[kind]"},
		"pull secret": {
			Object: cloud("{image: {imagePullSecret: registry}}"), Want: "warn pull-secrets-ignored" + at + ".image.imagePullSecret",
		},
		"domain": {
			Object: "{metadata: {name: a}, spec: {solrAddressability: {kubeDomain: 'a b'}}}",
			Want:   "deny cluster-domain spec.solrAddressability.kubeDomain",
		},
		"endless quantity": {
			Object: cloud("{zookeeperPodPolicy: {resources: {limits: {cpu: '1e-999999999'}}}}"),
			Want:   "deny too-large" + at + ".zookeeperPodPolicy.resources.limits[cpu]",
		},
		"shrunk": {
			Before: cloud(disk), Object: cloud(smallDisk), Want: "deny disk-shrunk" + at + ".persistence.spec.resources.requests[storage]",
		},
		"shrunk and allowed": {
			Before: cloud(disk),
			Object: "{metadata: {name: search, annotations: {webhook.zookeeper.pravega.io/allow: disk-shrunk}}, " +
				"spec: {zookeeperRef: {provided: " + smallDisk + "}}}",
			Want: "warn disk-shrunk" + at + ".persistence.spec.resources.requests[storage]",
		},
		"Solr gains disks": {
			Before: "{metadata: {name: a}}", Object: "{metadata: {name: a}, spec: {dataStorage: {persistent: {}}}}",
			Want: "deny storage-type-changed spec.dataStorage.persistent; warn finalizer-stranded" + at + ".persistence.reclaimPolicy",
		},
		"tag removed": {
			Before: cloud("{persistence: {}, image: {tag: 0.2.15}}"), Object: cloud(smallDisk), Want: "warn image-reset" + at + ".image.tag",
		},
		"old fault": {Before: cloud("{persistence: {}, replicas: 4}"), Object: cloud("{persistence: {}, replicas: 4, image: {tag: x}}")},
	}) {
		t.Run(name, func(t *testing.T) {
			if got := admissiontest.Brief(review(t, c.Before, c.Object)); got != c.Want {
				t.Errorf("\ngot  %s\nwant %s", got, c.Want)
			}
		})
	}
}

func TestASolrCloudThatConnectsElsewhereHasNoCluster(t *testing.T) {
	if read(t, "{metadata: {name: a}, spec: {zookeeperRef: {connectionInfo: {}, provided: {}}}}") != nil {
		t.Error("Solr drops the provided block beside a connectionInfo, but it was read")
	}
}
