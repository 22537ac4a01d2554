package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
)

const solrHead = "apiVersion: solr.apache.org/v1beta1\nkind: SolrCloud\nmetadata:\n  name: search\n"

// solrCloud puts the lines of a provided block from line 8 on.
func solrCloud(lines ...string) string {
	return solrHead + "spec:\n  zookeeperRef:\n    provided:\n      " + strings.Join(lines, "\n      ") + "\n"
}

func shortField(field string) string {
	return strings.Replace(field, "spec.zookeeperRef.provided", "…", 1)
}

func TestFindingsOnASolrCloudHaveItsFieldAndLine(t *testing.T) {
	byHelm := func(manifest string) string {
		return strings.Replace(manifest, solrHead, solrHead+"  labels: {app.kubernetes.io/managed-by: Helm}\n", 1)
	}
	for _, c := range []struct{ manifest, want, message string }{
		{solrCloud("replicas: 3"), "", ""},
		{solrHead, "", ""},
		{solrCloud("chroot: []") + "  replicas: x\n  replicas: y\n  bogus: 1\n  dataStorage: 1\nstatus: 1\n", "", ""},
		{solrCloud("acl: {a: 1}"), "8 warn acl-not-enforced ….acl", "skipACL=yes"},
		{
			solrCloud("zookeeperPodPolicy:", "  env:", "  - name: A", "  - name: B="),
			"11 deny child-refused ….zookeeperPodPolicy.env[1].name", "Kubernetes would refuse",
		},
		{solrCloud("zookeeperPodPolicy:", "  env:", "  - {name: A, value: 1}"), "10 deny schema ….zookeeperPodPolicy.env[0].value", "quote it"},
		{solrCloud("image: {tag: 3.9}"), "8 deny schema ….image.tag", `as in "3.9"`},
		{solrCloud("image: {pullPolicy: always}"), "8 deny schema ….image.pullPolicy", `"Always"`},
		{solrCloud("image: {imagePullSecret: [a]}"), "8 deny schema ….image.imagePullSecret", "a string is needed"},
		{solrCloud("replicas: 0"), "8 deny schema ….replicas", "0: should be greater"},
		{solrCloud("maxUnavailableReplicas: 0"), "8 deny schema ….maxUnavailableReplicas", "0: should be greater"},
		{solrCloud("persistence: {reclaimPolicy: delete}"), "8 deny schema ….persistence.reclaimPolicy", `"Delete"`},
		{solrCloud("- a"), "7 deny schema …", "a mapping is needed"},
		{solrCloud("replicas: 3000000000"), "8 deny undecodable ….replicas", "every SolrCloud"},
		{
			solrCloud("ephemeral: {emptydirvolumesource: {sizeLimit: '1e-999999999'}}"),
			"8 deny too-large ….ephemeral.emptydirvolumesource.sizeLimit", "",
		},
		{solrCloud("replica: 3"), "8 deny unknown-field ….replica", "did you mean spec.zookeeperRef.provided.replicas"},
		{solrHead + "spec:\n  zookeeperref: {}\n", "6 deny unknown-field spec.zookeeperref", "did you mean spec.zookeeperRef?"},
		{solrHead + "spec:\n  zookeeperRef: {provide: {}}\n", "6 deny unknown-field spec.zookeeperRef.provide", "did you mean spec.zookeeperRef.provided?"},
		{solrHead + "spec:\n  zookeeperRef: {replicas: 5}\n", "6 deny unknown-field spec.zookeeperRef.replicas", "move it to spec.zookeeperRef.provided.replicas"},
		{byHelm(solrCloud("zookeeperPodPolicy: {resources: {limits: {cpu: 1}}}")), "9 warn value-respelled ….zookeeperPodPolicy.resources.limits[cpu]", `write "1"`},
		{byHelm(solrCloud("zookeeperPodPolicy: {resources: {limits: {cpu: '1'}}}", "image: {tag: 0.2.15}", "chroot: /a", solrDisks)), "", ""},
		{byHelm(solrHead + "spec: {}"), "", ""},
		{solrCloud("zookeeperPodPolicy: {resources: {limits: {cpu: 1}}}"), "", ""},
		{solrCloud("resources: {}"), "8 deny unknown-field ….resources", "move it to spec.zookeeperRef.provided.zookeeperPodPolicy.resources"},
		{solrCloud("triggerRollingRestart: true"), "8 deny unknown-field ….triggerRollingRestart", "zookeeperPodPolicy.annotations"},
		{
			solrCloud("initContainers:", "- {name: a, image: a, restartPolicy: Always}"),
			"9 warn unknown-field ….initContainers[0].restartPolicy", "",
		},
		{solrCloud("replicas: 3", "replicas: 5"), "9 deny duplicate-field ….replicas", "line 8"},
		{solrHead + "  labels:\n    version: 1\n", "6 deny schema metadata.labels[version]", "quote it"},
		{solrHead + "spec:\n  solrAddressability:\n    kubeDomain: a b\n", "7 deny cluster-domain spec.solrAddressability.kubeDomain", ""},
	} {
		r := webhook(t, c.manifest, "check", "-", "-o", "json")
		var got []string
		for _, f := range r.findings(t) {
			got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Rule, " ", shortField(f.Field)))
			if f.Name != "search" || !strings.Contains(f.Message, c.message) {
				t.Errorf("want %q of search: %+v", c.message, f)
			}
		}
		if strings.Join(got, "; ") != c.want || (r.status == 1) != strings.Contains(c.want, "deny") || r.status == 2 {
			t.Errorf("exit status %d, and %q instead of %q\n%s", r.status, got, c.want, c.manifest)
		}
	}
}

const (
	solrDisks     = "persistence: {reclaimPolicy: Delete}"
	solrElsewhere = solrHead + "spec: {zookeeperRef: {connectionInfo: {internalConnectionString: 'zk:2181'}}}\n"
)

func TestASolrCloudWithItsOwnZooKeeperIsAnotherObject(t *testing.T) {
	webhook(t, solrElsewhere+"---\n"+head, "check", "-").expect(t, 0).stdoutHas(t, "1 cluster checked", "1 other object")
}

func TestASolrCloudNeedsAName(t *testing.T) {
	webhook(t, strings.Replace(solrHead, "name: search", "namespace: a", 1), "check", "-").expect(t, 1).
		stdoutHas(t, "metadata.name: required")
	webhook(t, strings.Replace(solrHead, "name:", "generateName:", 1), "check", "-").expect(t, 0).stdoutHas(t, "0 warnings")
}

func TestAnUpdateOfASolrCloudIsDeniedUntilItsAuthorAllowsIt(t *testing.T) {
	old := writeFile(t, t.TempDir(), "old.yaml", solrCloud("persistence: {spec: {resources: {requests: {storage: 9Gi}}}}"))
	shrunk := solrCloud("persistence: {}")
	webhook(t, shrunk, "check", "-", "--old", old).expect(t, 1).stdoutHas(t, "from 9Gi to 5Gi", "disk-shrunk")
	allowed := strings.Replace(shrunk, "spec:", "  annotations: {webhook.zookeeper.pravega.io/allow: disk-shrunk}\nspec:", 1)
	webhook(t, allowed, "check", "-", "--old", old).expect(t, 0).stdoutHas(t, "allowed by annotation")
}

func TestPlansOfSolrClouds(t *testing.T) {
	base := solrCloud(solrDisks, "replicas: 5")
	dump := base + `---
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: search-solrcloud-zookeeper, resourceVersion: "1", labels: &own {solr-cloud: search, technology: zookeeper}}
spec:
  replicas: 3
  labels: *own
  image: {pullPolicy: IfNotPresent}
  persistence: {reclaimPolicy: Delete, spec: {resources: {requests: {storage: 5Gi}}}}
`
	for name, c := range map[string]struct{ old, manifest, want string }{
		"unchanged":  {base, base, "search none"},
		"Solr's own": {base, base + "  replicas: 9\n", "search none"},
		"upgrade":    {base, solrCloud(solrDisks, "replicas: 5", "image: {tag: 0.2.15}"), "search update, restart ….image.tag:10"},
		"scale-down": {
			base, solrCloud(solrDisks, "replicas: 3"), "search update, delete-disks ….replicas:9, remove-members ….replicas:9",
		},
		"own label": {
			base, strings.Replace(base, "spec:", "  labels: {team: a}\nspec:", 1), "search update, restart metadata.labels[team]:5",
		},
		"own label removed": {
			strings.Replace(base, "spec:", "  labels: {team: a}\nspec:", 1), base, "search update, restart metadata.labels[team]:3",
		},
		"another ZooKeeper": {base, solrElsewhere, "search update, ignored spec.zookeeperRef.connectionInfo:5"},
		"deleted": {
			base + "---\n" + head, head, "zk none; search delete, delete-disks ….persistence.reclaimPolicy:0, remove-members ….replicas:0",
		},
		"the dumped cluster wins": {dump, base, "search update, add-members ….replicas:9"},
	} {
		t.Run(name, func(t *testing.T) {
			r := webhook(t, c.manifest, "plan", "-", "-o", "json", "--old", writeFile(t, t.TempDir(), "old.yaml", c.old)).expect(t, 0)
			var parsed struct{ Plans []check.Plan }
			if err := json.Unmarshal([]byte(r.stdout), &parsed); err != nil {
				t.Fatal(err)
			}
			var plans []string
			for _, plan := range parsed.Plans {
				text := fmt.Sprint(plan.Name, " ", plan.Action)
				for _, effect := range plan.Effects {
					text += fmt.Sprint(", ", effect.Type, " ", shortField(effect.Field), ":", effect.Line)
				}
				plans = append(plans, text)
			}
			if got := strings.Join(plans, "; "); got != c.want {
				t.Errorf("\ngot  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestOnlyAnACLThatAnEditAddsIsWarnedOf(t *testing.T) {
	old := "--old=" + writeFile(t, t.TempDir(), "old.yaml", solrCloud("acl: {secret: a}"))
	webhook(t, solrCloud("acl: {secret: b}", "replicas: 5"), "check", "-", old).expect(t, 0).stdoutHas(t, "0 warnings")
	added := solrCloud("acl: {secret: a}", "readOnlyAcl: {secret: b}")
	webhook(t, added, "check", "-", old).expect(t, 0).stdoutHas(t, "provided.readOnlyAcl", "1 warning")
	webhook(t, added, "check", "-", old, "--rule=acl-not-enforced=off").expect(t, 0).stdoutHas(t, "0 warnings")
}
