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
		expect(t, 0).stderrHas(t, "prod/merge.yaml: converted", "flux/apps.yaml"+left, "other/kustomization.yaml"+left+"/spec/labels").
		neitherStreamHas(t, "prod/merge.yaml"+left)
	webhook(t, "", "convert", "--to=v1beta1", "-w", ".").expect(t, 0).neitherStreamHas(t, "left")
}

func TestExclude(t *testing.T) {
	const template = head + "spec: ["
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
	webhook(t, "", "check", "--exclude=[a", "new").expect(t, exitFailed).stderrHas(t, "the glob is invalid")
}

func TestStdinFilename(t *testing.T) {
	args := []string{"check", "-o=github", "--stdin-filename=chart/values.yaml", "-"}
	webhook(t, head+"spec: {replicas: 4}", args...).expect(t, 0).stdoutHas(t, "::warning file=chart/values.yaml,line=5,")
	webhook(t, "a: [", args...).expect(t, exitFailed).stdoutHas(t, "::error file=chart/values.yaml,")
}

func TestAnOldWithoutClustersMakesCreates(t *testing.T) {
	webhook(t, head, "check", "--old", t.TempDir(), "-").expect(t, 0).stdoutHas(t, "1 cluster checked")
	webhook(t, head, "check", "--old", writeFile(t, t.TempDir(), "old.yaml", ""), "-").expect(t, 0).
		stdoutHas(t, "1 cluster checked")
	webhook(t, head, "check", "--old", filepath.Join(t.TempDir(), "absent"), "-").expect(t, exitFailed).
		stderrHas(t, "no such file")
}

func TestItemsOfATypedListNeedNoKind(t *testing.T) {
	const list = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperClusterList\nitems:\n" +
		"- metadata: {name: zk}\n  spec: {replicas: 4}\n"
	webhook(t, list, "check", "-").expect(t, 0).stdoutHas(t, "-:5:10: warn: spec.replicas", "1 cluster checked")
	webhook(t, list, "default", "-").expect(t, 0).stdoutHas(t, "pravega/zookeeper")
	const second = "- {metadata: {name: b}, spec: {labels: {}}}\n"
	for _, more := range [][2]string{{"", ""}, {second, strings.Replace(second, "labels", "commonLabels", 1)}} {
		want := strings.Replace(list, "v1beta1", "v2alpha1", 1) + more[1]
		if got := webhook(t, list+more[0], "convert", "--to=v2alpha1", "-").expect(t, 0).stdout; got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	path := writeFile(t, t.TempDir(), "list.yaml", strings.Replace(list, "replicas: 4", "size: 5", 1))
	webhook(t, "", "check", "--fix", path).expect(t, 0).stderrHas(t, "moved spec.size to spec.replicas")
	// kubectl fills in nothing if an item has one of the two.
	webhook(t, list+"  apiVersion: zookeeper.pravega.io/v1beta1\n", "check", "-").expect(t, exitDenied).
		stdoutHas(t, "[wrong-kind]")
}
