package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enterRepository writes a tree of files, and makes it the working folder.
func enterRepository(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		writeFile(t, ".", name, content)
	}
}

func (r result) lacks(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.stdout+r.stderr, phrase) {
			t.Errorf("%q is in:\n%s%s", phrase, r.stdout, r.stderr)
		}
	}
}

// As a whole object, this has an unknown field and a misplaced one.
const partOfACluster = head + "spec:\n  size: 5\n  pod:\n    $patch: replace\n"

func TestPatchesAreNotWholeObjects(t *testing.T) {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	for name, c := range map[string]struct{ patch, kustomization, text string }{
		"patches":               {"prod/p.yaml", "prod/kustomization.yaml", "patches: [{path: p.yaml}]"},
		"patches of old":        {"prod/p.yaml", "prod/kustomization.yaml", "patches: [p.yaml]"},
		"patchesStrategicMerge": {"prod/p.yaml", "prod/kustomization.yml", "patchesStrategicMerge: [./p.yaml]"},
		"patchesJson6902":       {"prod/p.yaml", "prod/Kustomization", "patchesJson6902: [{path: p.yaml, target: {kind: ZookeeperCluster}}]"},
		"a transformer":         {"prod/p.yaml", "prod/kustomization.yaml", `transformers: ["{kind: PatchTransformer, path: p.yaml}"]`},
		"in a subfolder":        {"prod/a/b/p.yaml", "prod/kustomization.yaml", "patches: [{path: a/b/p.yaml}]"},
		"in a folder beside":    {"common/p.yaml", "prod/kustomization.yaml", "patches: [{path: ../common/p.yaml}]"},
		"in a Component":        {"big/p.yaml", "big/kustomization.yaml", component + "patches: [{path: p.yaml}]"},
		"beside a wrong type":   {"prod/p.yaml", "prod/kustomization.yaml", "resources: 3\npatches: [{path: p.yaml}]"},
		"saved on Windows":      {"prod/p.yaml", "prod/kustomization.yaml", "\uFEFF---\r\npatches:\r\n- path: p.yaml\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{".git/HEAD": "", "base/zk.yaml": head, c.patch: partOfACluster, c.kustomization: c.text}
			if strings.HasPrefix(c.text, component) {
				files["prod/kustomization.yaml"] = "components: [../big]"
			}
			enterRepository(t, files)
			const advice = "kustomize build prod | webhook check -"
			webhook(t, "", "check", "--fix", "--old", ".", ".").expect(t, 0, "1 cluster checked", "1 kustomize patch not checked", advice)
			webhook(t, "", "check", "--ignore-unrelated", "--fix", c.patch).expect(t, 0, "0 clusters checked", advice)
			webhook(t, "", "check", c.patch).expect(t, exitFailed, advice, "holds no ZookeeperCluster")
			webhook(t, "", "check", "--old", c.patch, "base").expect(t, 0).lacks(t, "warn:")
			printed := webhook(t, "", "default", "base", c.patch).expect(t, 0, advice).stdout
			if !strings.HasSuffix(printed, "---\n"+partOfACluster) || contentOf(t, c.patch) != partOfACluster {
				t.Errorf("the patch has changed:\n%s\n%s", printed, contentOf(t, c.patch))
			}
			webhook(t, partOfACluster, "check", "--stdin-filename", c.patch, "-").expect(t, exitDenied, c.patch+":6:3")
		})
	}
}

func TestOnlyPatchesForClustersAreCounted(t *testing.T) {
	enterRepository(t, map[string]string{
		"a/zk.yaml":            head + "spec: {replicas: 4}",
		"a/kustomization.yaml": "resources: [zk.yaml]",
		"b c/web.yaml":         "{apiVersion: apps/v1, kind: Deployment}",
		"b c/ops.json":         `[{"op": "remove", "path": "/spec/pod"}]`,
		"b c/kustomization.yaml": `patches:
- path: ../a/zk.yaml
- path: web.yaml
- {path: ops.json, target: {kind: "Zoo.*"}}
- {patch: "[]", target: {kind: Deployment}}
- patch: |
    kind: ZookeeperCluster
`,
	})
	webhook(t, "", "check", ".").expect(t, 0, "[even-ensemble]", "2 kustomize patches not checked", "build 'b c' |").lacks(t, "mentions")
}

func TestConvertNamesThePatchesThatItLeaves(t *testing.T) {
	const ours = "target: {kind: ZookeeperCluster}"
	const sidecar = "[{op: add, path: /spec/containers/-, value: {name: a}}]"
	enterRepository(t, map[string]string{
		".git/HEAD":               "",
		"base/zk.yaml":            head,
		"base/kustomization.yaml": "resources: [zk.yaml]",
		"prod/kustomization.yaml": `resources: [../base]
components: [../big]
patches:
- {path: file.yaml, ` + ours + `}
- {path: fine.yaml, ` + ours + `}
- {path: pod.yaml, target: {kind: Pod}}
- {path: merge.yaml}
- {patch: "[{op: add, path: /spec/persistence, value: {spec: {}}}]", target: {kind: ZookeeperCluster, version: v1beta1}}
`,
		"prod/file.yaml":           sidecar,
		"prod/pod.yaml":            sidecar,
		"prod/fine.yaml":           "[{op: add, path: /spec/pod/labels, value: {}}, {op: add, path: /spec/labelsOfAFork, value: 1}]",
		"prod/merge.yaml":          head + "spec: {labels: {a: b}}\n",
		"big/kustomization.yaml":   "kind: Component\npatchesStrategicMerge:\n- |\n  " + indented(head+"spec: {domainName: a}", "  "),
		"other/kustomization.yaml": `patches: [{patch: "[{op: move, from: /spec/labels, path: /spec/a}]", ` + ours + `}]`,
		"flux/apps.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n" +
			`spec: {patches: [{patch: "` + sidecar + `", ` + ours + `}]}`,
	})
	const left = ": left a kustomize patch that does not fit v2alpha1: change "
	const want = "base/zk.yaml: converted to v2alpha1\n" +
		"big/kustomization.yaml" + left + "/spec/domainName to /spec/externalDNSDomain, apiVersion v1beta1 to v2alpha1\n" +
		"prod/file.yaml" + left + "/spec/containers to /spec/extraContainers\n" +
		"prod/kustomization.yaml" + left + "/spec/persistence/spec to /spec/persistence/volumeClaimSpec, target.version v1beta1 to v2alpha1\n" +
		"prod/merge.yaml" + left + "/spec/labels to /spec/commonLabels, apiVersion v1beta1 to v2alpha1\n"
	if got := webhook(t, "", "convert", "--to=v2alpha1", "-w", "base").expect(t, 0).stderr; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	webhook(t, "", "convert", "--to=v2alpha1", "-w", ".").
		expect(t, 0, "prod/merge.yaml: converted", "flux/apps.yaml"+left, "other/kustomization.yaml"+left+"/spec/labels").
		lacks(t, "prod/merge.yaml"+left)
	webhook(t, "", "convert", "--to=v1beta1", "-w", ".").expect(t, 0).lacks(t, "left")
}

func TestExclude(t *testing.T) {
	const template = "replicas: {{ .Values.size }}"
	enterRepository(t, map[string]string{
		"new/zk.yaml": head, "new/charts/zk/templates/a.yaml": template,
		"old/zk.yaml": head, "old/charts/zk/templates/a.yaml": template,
	})
	for glob, excludes := range map[string]bool{
		"templates": true, "templates/": true, "a.yaml": true, "charts/**": true, "./charts/*": true, "**/templates/*.{yml,yaml}": true,
		"charts/**/a.yaml": true, "plates": false, "charts/*.yaml": false, "b.yaml": false,
	} {
		status := map[bool]int{true: 0, false: exitFailed}[excludes]
		t.Run(glob, func(t *testing.T) {
			webhook(t, "", "check", "--exclude", glob, "--old", "old", "new").expect(t, status)
			webhook(t, "", "check", "--exclude", glob, "new/zk.yaml", "new/charts/zk/templates/a.yaml").expect(t, status)
			webhook(t, "", "default", "--exclude", glob, "new").expect(t, status)
			webhook(t, "", "convert", "--to=v2alpha1", "--exclude", glob, "new").expect(t, status)
		})
	}
	webhook(t, "", "check", "--exclude=[a", "new").expect(t, exitFailed, "no glob")
}

func TestStdinFilename(t *testing.T) {
	args := []string{"check", "-o=github", "--stdin-filename=chart/values.yaml", "-"}
	webhook(t, head+"spec: {replicas: 4}", args...).expect(t, 0, "::warning file=chart/values.yaml,line=5,")
	webhook(t, "a: [", args...).expect(t, exitFailed, "::error file=chart/values.yaml,")
}

func TestAnOldWithoutClustersMakesCreates(t *testing.T) {
	webhook(t, head, "check", "--old", t.TempDir(), "-").expect(t, 0, "1 cluster checked")
	webhook(t, head, "check", "--old", writeFile(t, t.TempDir(), "old.yaml", ""), "-").expect(t, 0, "1 cluster checked")
	webhook(t, head, "check", "--old", filepath.Join(t.TempDir(), "absent"), "-").expect(t, exitFailed, "no such file")
}

func TestWhatMayHideAClusterIsNamed(t *testing.T) {
	object := func(apiVersion, kind, rest string) string {
		return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: a}\n" + rest
	}
	const flux, argo = "helm.toolkit.fluxcd.io/v2", "argoproj.io/v1alpha1"
	for _, c := range []struct{ file, text, want string }{
		{"a.yaml", object(flux, "HelmRelease", "spec: {chart: {spec: {chart: zookeeper}}}"), "HelmRelease a in a.yaml"},
		{"a.yaml", object(argo, "Application", "spec: {source: {path: apps/ZooKeeper}}"), "Application a in a.yaml"},
		{"a.yaml", object("v1", "ConfigMap", `data: {zk: "kind: ZookeeperCluster"}`), "ConfigMap a in a.yaml"},
		{"values.yaml", "zookeeper: {replicas: 5}", "values.yaml"},
		{"zookeeper/prod.yaml", "replicas: 5", "zookeeper/prod.yaml"},
		{"kustomization.yaml", "helmCharts: [{name: zookeeper}]", "kustomization.yaml"},
		{"kustomization.yaml", "resources: [zookeeper.yaml]", ""},
		{"a.yaml", object(flux, "HelmRelease", "# needs zookeeper\nspec: {chart: {spec: {chart: kafka}}}"), ""},
		{"a.yaml", object("v1", "ConfigMap", `data: {connect: "zookeeper:2181"}`), ""},
		{"a.yaml", object("rbac.authorization.k8s.io/v1", "Role", "rules: [{resources: [zookeeperclusters]}]"), ""},
		{"a.yaml", object("monitoring.coreos.com/v1", "ServiceMonitor", "spec: {jobLabel: zookeeper}"), ""},
	} {
		t.Run(c.want, func(t *testing.T) {
			enterRepository(t, map[string]string{"zk.yaml": head, c.file: c.text})
			for _, flag := range []string{"--ignore-unrelated=false", "--ignore-unrelated"} {
				summary := webhook(t, "", "check", flag, ".").expect(t, 0).stdout
				if _, named, _ := strings.Cut(strings.TrimSpace(summary), "mentions ZooKeeper, but not checked: "); named != c.want {
					t.Errorf("%s, %s: %s", c.text, flag, summary)
				}
			}
			if c.want != "" {
				webhook(t, "", "check", "-o=json", ".").expect(t, 0, "note: cannot judge "+c.want, "helm template")
			}
		})
	}
}

func TestAnUnrelatedFileThatCannotBeReadIsNamed(t *testing.T) {
	webhook(t, "zookeeper:\n\treplicas: 5", "check", "--ignore-unrelated", "--stdin-filename=a.yaml", "-").expect(t, 0, "not checked: a.yaml")
}

func TestItemsOfATypedListNeedNoKind(t *testing.T) {
	const list = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperClusterList\nitems:\n" +
		"- metadata: {name: zk}\n  spec: {replicas: 4}\n"
	webhook(t, list, "check", "-").expect(t, 0, "-:5:10: warn: spec.replicas", "1 cluster checked")
	webhook(t, list, "default", "-").expect(t, 0, "pravega/zookeeper")
	const second = "- {metadata: {name: b}, spec: {labels: {}}}\n"
	for _, more := range [][2]string{{"", ""}, {second, strings.Replace(second, "labels", "commonLabels", 1)}} {
		want := strings.Replace(list, "v1beta1", "v2alpha1", 1) + more[1]
		if got := webhook(t, list+more[0], "convert", "--to=v2alpha1", "-").expect(t, 0).stdout; got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	path := writeFile(t, t.TempDir(), "list.yaml", strings.Replace(list, "replicas: 4", "size: 5", 1))
	webhook(t, "", "check", "--fix", path).expect(t, 0, "moved spec.size to spec.replicas")
	// kubectl fills in nothing if an item has one of the two.
	webhook(t, list+"  apiVersion: zookeeper.pravega.io/v1beta1\n", "check", "-").expect(t, exitDenied, "[wrong-kind]")
}
