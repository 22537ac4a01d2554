package serve

import (
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// solrCloud makes one from its provided block, and more members of its metadata.
func solrCloud(t testing.TB, metadata, provided string) string {
	encoded, err := yaml.YAMLToJSON([]byte("{apiVersion: solr.apache.org/v1beta1, kind: SolrCloud, metadata: {name: search, " + metadata +
		"}, spec: {zookeeperRef: {provided: " + provided + "}}}"))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func solrReview(old, object string) string {
	if old == "" {
		return admissionOf(`"operation":"CREATE","kind":{"kind":"SolrCloud"},"object":` + object)
	}
	return admissionOf(`"operation":"UPDATE","kind":{"kind":"SolrCloud"},"oldObject":` + old + `,"object":` + object)
}

func TestSolrCloudsAreValidatedByTheirCluster(t *testing.T) {
	const (
		broken, smallDisk = "{config: {initLimit: -1}}", "{persistence: {}}"
		disk              = "{persistence: {spec: {resources: {requests: {storage: 9Gi}}}}}"
		defaulted         = "{config: {initLimit: -1}, replicas: 3, chroot: /, image: {repository: pravega/zookeeper, pullPolicy: IfNotPresent}}"
		allow             = "annotations: {webhook.zookeeper.pravega.io/allow: 'disk-shrunk,config-range'}"
		deleting          = "deletionTimestamp: '2026-01-01T00:00:00Z'"
	)
	const howToAllow = " (to overrule the denial, add the annotation webhook.zookeeper.pravega.io/allow: disk-shrunk) [disk-shrunk]"
	cloud := func(provided string) string { return solrCloud(t, "", provided) }
	elsewhere := strings.Replace(cloud(broken), `"provided"`, `"connectionInfo":{},"provided"`, 1)
	for name, c := range map[string]struct {
		old, object string
		code        int32
		// said is part of the denial or the warnings. If it is empty, no warning is expected.
		said string
	}{
		"sound": {object: cloud("{}")},
		"broken": {
			object: cloud(broken), code: 422, said: `SolrCloud.solr.apache.org "search" is invalid: spec.zookeeperRef.provided.config.initLimit`,
		},
		"broken by an edit":  {old: cloud("{}"), object: cloud(broken), code: 403, said: "[config-range]"},
		"Solr's defaults":    {old: cloud(broken), object: cloud(defaulted)},
		"being deleted":      {old: solrCloud(t, deleting, "{}"), object: solrCloud(t, deleting, broken)},
		"feigned deletion":   {old: cloud("{}"), object: solrCloud(t, deleting, broken), code: 403, said: "[config-range]"},
		"another ZooKeeper":  {old: cloud("{}"), object: elsewhere},
		"newly provided":     {old: elsewhere, object: cloud(broken), code: 403, said: "[config-range]"},
		"shrunk":             {old: cloud(disk), object: cloud(smallDisk), code: 403, said: "or create a new SolrCloud" + howToAllow},
		"shrunk and allowed": {old: cloud(disk), object: solrCloud(t, allow, smallDisk), said: "allowed by annotation: disks cannot"},
		"allowed only here":  {object: solrCloud(t, allow, broken), said: "to which Solr copies no annotation"},
		"labels alone": {
			old: cloud("{}"), object: solrCloud(t, "labels: {team: a}", "{}"), said: "metadata.labels: this restarts every member",
		},
	} {
		t.Run(name, func(t *testing.T) {
			response, status := admit(t, newHooks(t), ValidateSolr, solrReview(c.old, c.object))
			said, code := strings.Join(response.Warnings, "\n"), int32(0)
			if response.Result != nil {
				said, code = said+response.Result.Message, response.Result.Code
			}
			if status != http.StatusOK || code != c.code || response.Allowed != (code == 0) ||
				!strings.Contains(said, c.said) || c.said == "" && said != "" {
				t.Errorf("HTTP %d, code %d: %s", status, code, said)
			}
		})
	}
}

func TestEachRouteTakesOnlyItsOwnKind(t *testing.T) {
	misrouted := map[Hook]string{Validate: solrReview("", solrCloud(t, "", "{}")), ValidateSolr: admissionOf(creating("spec: {}"))}
	for hook, body := range misrouted {
		if response, _ := admit(t, newHooks(t), hook, body); response.Allowed || response.Result.Code != http.StatusBadRequest {
			t.Errorf("%s: %+v", hook, response)
		}
	}
}

// A SolrCloud's paths are longer than the cluster's, so the preview must be cut after they are translated.
func TestASolrCloudsPreviewFitsInAWarning(t *testing.T) {
	edited := solrCloud(t, "", `{zookeeperPodPolicy: {annotations: {a: b}, labels: {c: d}, env: [{name: E}], nodeSelector: {f: g},
		tolerations: [{operator: Exists}], resources: {requests: {cpu: 1}}}}`)
	review := strings.Replace(solrReview(solrCloud(t, "", "{}"), edited), `"operation"`, `"dryRun":true,"operation"`, 1)
	response, _ := admit(t, newHooks(t), ValidateSolr, review)
	if len(response.Warnings) == 0 {
		t.Fatal("there is no preview")
	}
	preview := response.Warnings[0]
	if len(preview) > 256 || !strings.HasPrefix(preview, "spec.zookeeperRef.provided.") || !strings.HasSuffix(preview, "... [plan]") {
		t.Errorf("got %d characters: %s", len(preview), preview)
	}
}
