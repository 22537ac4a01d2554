package e2e

import (
	"errors"
	"strings"
	"testing"

	solrcontrollers "github.com/apache/solr-operator/controllers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

func solrCloud(metadata, provided string) string {
	return "apiVersion: solr.apache.org/v1beta1\nkind: SolrCloud\nmetadata: {" + metadata + "}\n" +
		"spec: {zookeeperRef: {provided: " + provided + "}}\n"
}

// reconcileSolr lets both real operators act. Solr's stops at its first error.
func (c *cluster) reconcileSolr(t *testing.T, name string) (err error) {
	solrcontrollers.UseZkCRD(true)
	solr := solrcontrollers.SolrCloudReconciler{Client: c, Scheme: c.Scheme()}
	owned := client.ObjectKey{Namespace: "default", Name: name + "-solrcloud-zookeeper"}
	for range 3 {
		_, solrErr := solr.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "default", Name: name}})
		err = errors.Join(err, solrErr, operators.Reconcile(t.Context(), c, owned))
	}
	return err
}

func TestSolrCloudsAtAdmission(t *testing.T) {
	t.Parallel()
	const disk, smallDisk = "{persistence: {spec: {resources: {requests: {storage: 9Gi}}}}}", "{persistence: {}}"
	const broken = "{config: {initLimit: -1}}"
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	apply := func(manifest string, args ...string) outcome {
		return c.kubectl(t, manifest, append([]string{"apply", "-f", "-"}, args...)...)
	}
	apply(solrCloud("name: legacy", "{replicas: 2, config: {initLimit: -1, tickTime: 0}}")).expect(t, 0)
	installed := c.install(t, "", "solrClouds.enabled=true")
	replica := installed.startReplicas(t, 1)[0]
	eventually(t, "SolrClouds are judged", func() error {
		said := apply(solrCloud("name: search", broken), "--dry-run=server")
		return unless(strings.Contains(said.output, "spec.zookeeperRef.provided.config.initLimit"), "%s", said.output)
	})

	apply(solrCloud("name: search", disk)).expect(t, 0)
	check(t, c.reconcileSolr(t, "search"))
	// Until a member has run, a smaller disk would pass as a repair.
	check(t, operators.StartStatefulSetController(t.Context(), c.Config))
	eventually(t, "a smaller disk is denied", func() error {
		said := apply(solrCloud("name: search", smallDisk), "--dry-run=server")
		return errors.Join(c.markPodsReady(t.Context()), unless(said.status == 1, "%s", said.output))
	})
	apply(solrCloud("name: search", smallDisk)).
		expectStderr(t, 1, "Forbidden", "provided.persistence.spec.resources.requests[storage]", "[disk-shrunk]")
	runCommand(t, c.Command("webhook", "check", "--live", "-"), solrCloud("name: search", smallDisk)).expect(t, 1, "[disk-shrunk]")
	runCommand(t, c.Command("webhook", "check", "--live", "-"), solrCloud("name: search", disk)).expect(t, 0, "0 denied, 0 warnings")
	runCommand(t, c.Command("webhook", "plan", "-o", "json", "-"), solrCloud("name: search", disk)).expect(t, 0, `"none"`)
	apply(solrCloud("name: search, labels: {team: a}", disk), "--dry-run=server").expectStderr(t, 0, "metadata.labels[team]: every member restarts")
	apply(solrCloud("name: search, annotations: {webhook.zookeeper.pravega.io/allow: disk-shrunk}", smallDisk)).
		expectStderr(t, 0, "allowed by annotation")
	// What the annotation let in must not be denied out of sight.
	check(t, c.reconcileSolr(t, "search"))

	apply(solrCloud("name: sidecar", "{initContainers: [{name: a, image: a, restartPolicy: Always}]}")).
		expectStderr(t, 0, "Warning: spec.zookeeperRef.provided.initContainers[0].restartPolicy", "[unknown-field]")
	apply(solrCloud("name: secret", "{volumes: [{name: a, configMap: {name: absent}}], volumeMounts: [{name: a, mountPath: /a}]}")).
		expectStderr(t, 0, "Warning: spec.zookeeperRef.provided.volumes[0].configMap", "absent")

	replica.Stop()
	apply(solrCloud("name: unseen", broken)).expect(t, 0)

	// No setting of the administrator's may stop Solr from writing its defaults. Its broken cluster is denied, as any is.
	installed.startReplicas(t, 1, everyRuleDenies()...)
	eventually(t, "SolrClouds are judged again", func() error {
		return unless(apply(solrCloud("name: even", "{replicas: 2}"), "--dry-run=server").status == 1, "not denied")
	})
	if err := c.reconcileSolr(t, "legacy"); err == nil || strings.Contains(err.Error(), "SolrCloud.solr.apache.org") {
		t.Errorf("only the cluster should be denied: %v", err)
	}
	c.kubectl(t, "", "get", "solrcloud", "legacy", "-o", "jsonpath={.spec.zookeeperRef.provided.image}").expect(t, 0, "pravega/zookeeper")
}

func TestLivePlanMergesASolrCloud(t *testing.T) {
	t.Parallel()
	const edited = "{config: {initLimit: 20}}"
	const provided = "{config: {initLimit: 20}, zookeeperPodPolicy: {env: [{name: A, value: b}], nodeSelector: {pool: a}}}"
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	for name, flags := range map[string][]string{"applied": nil, "synced": {"--server-side", "--field-manager=flux"}} {
		plan := func(manifest string) outcome {
			return runCommand(t, c.Command("webhook", append([]string{"plan", "-"}, flags...)...), manifest)
		}
		apply := func(manifest string) {
			c.kubectl(t, manifest, append([]string{"apply", "-f", "-"}, flags...)...).expect(t, 0)
		}
		whole := solrCloud("name: "+name+", labels: {tier: a, team: a}", provided)
		less := solrCloud("name: "+name+", labels: {tier: a}", edited)
		plan(whole).expect(t, 0, "1 to create")
		apply(whole)
		c.kubectl(t, "", "label", "solrcloud", name, "someone=else").expect(t, 0)
		check(t, c.reconcileSolr(t, name))

		plan(whole).expect(t, 0, "1 unchanged")
		plan(less).expect(t, 0, "metadata.labels[team]: every member restarts", "zookeeperPodPolicy.env", "zookeeperPodPolicy.nodeSelector")
		apply(less)
		check(t, c.reconcileSolr(t, name))
		plan(less).expect(t, 0, "1 unchanged")
	}
	runCommand(t, c.Command("webhook", "plan", "-"), solrCloud("name: synced", "{}")).
		expect(t, 0, "metadata.labels[tier]: every member restarts", `by the field manager "flux"`)

	c.kubectl(t, "---"+strings.ReplaceAll(readerOfClusters, "kafka", "default"), "create", "-f", "-").expect(t, 0)
	runCommand(t, c.Command("webhook", "plan", "--as=reader", "-"), solrCloud("name: applied, labels: {tier: a}", edited)).
		withStderr(t, "the SolrCloud default/applied, so its manifest was taken to replace it").
		expect(t, 0, "every member restarts")
}

func TestTheLabelsOfAToolRestartNoSolrEnsemble(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	helm3, helm4 := c.chartOf(t, controlplane.Helm3), c.chartOf(t, "helm")
	for name, apply := range map[string]func(name, manifest string){
		"three": func(name, manifest string) { helm3(name, manifest).expect(t, 0) },
		"four":  func(name, manifest string) { helm4(name, manifest).expect(t, 0) },
		"flux": func(_, manifest string) {
			check(t, operators.ApplyAsFlux(t.Context(), c, fromJSON(must(yaml.YAMLToJSON([]byte(manifest))))))
		},
	} {
		// On ephemeral storage a restart gets a warning from check too.
		manifest := solrCloud("name: "+name+", namespace: default", "{replicas: 5, ephemeral: {}}")
		apply(name, manifest)
		check(t, c.reconcileSolr(t, name))
		runCommand(t, c.Command("webhook", "plan", "-"), manifest).expect(t, 0, "1 unchanged, as applied by")
		runCommand(t, c.Command("webhook", "check", "--live", "-"), manifest).expect(t, 0, "0 denied, 0 warnings")
		runCommand(t, c.Command("webhook", "plan", "-"), strings.Replace(manifest, "replicas: 5, ", "", 1)).expect(t, 0, "from 5 to 3")
	}
}
