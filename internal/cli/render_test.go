package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// places returns FILE:LINE:COLUMN and the rule of each finding.
func (r result) places(t *testing.T) string {
	t.Helper()
	var places []string
	for _, f := range r.findings(t) {
		places = append(places, fmt.Sprintf("%s:%d:%d %s", filepath.ToSlash(f.File), f.Line, f.Column, f.Rule))
	}
	return strings.Join(places, ", ")
}

func withBase(spec string, more map[string]string) map[string]string {
	files := map[string]string{".git/HEAD": "", "base/zk.yaml": head + "spec:\n" + spec, "base/kustomization.yaml": "resources: [zk.yaml]"}
	maps.Copy(files, more)
	return files
}

const (
	onBase      = "resources: [../base]\n"
	patchToFour = head + "spec:\n  replicas: 4\n"
	toOurKind   = "target: {kind: ZookeeperCluster}"
	opToFour    = "- op: replace\n  path: /spec/replicas\n  value: 4\n"
)

func TestAFindingLandsWhereItsOwnerWouldEdit(t *testing.T) {
	const k, even = "prod/kustomization.yaml", " even-ensemble"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a patch":               {map[string]string{k: onBase + "patches: [{path: p.yaml}]", "prod/p.yaml": patchToFour}, "prod/p.yaml:6:3" + even},
		"patchesStrategicMerge": {map[string]string{k: onBase + "patchesStrategicMerge: [p.yaml]", "prod/p.yaml": patchToFour}, "prod/p.yaml:6:3" + even},
		"in a folder beside":    {map[string]string{k: onBase + "patches: [{path: ../all/p.yaml}]", "all/p.yaml": patchToFour}, "all/p.yaml:6:3" + even},
		"a JSON patch":          {map[string]string{k: onBase + "patches: [{path: p.yaml, " + toOurKind + "}]", "prod/p.yaml": opToFour}, "prod/p.yaml:3:3" + even},
		"inline":                {map[string]string{k: onBase + "patches:\n- patch: |\n    " + indented(patchToFour, "    ")}, k + ":9:7" + even},
		"inline JSON":           {map[string]string{k: onBase + "patches:\n- " + toOurKind + "\n  patch: |\n    " + indented(opToFour, "    ")}, k + ":7:7" + even},
		"in one line":           {map[string]string{k: onBase + "patches:\n- " + toOurKind + "\n  patch: '- {op: add, path: /spec/replicas, value: 4}'"}, k + ":4:3" + even},
		"a transformer": {
			map[string]string{k: onBase + "transformers: [t.yaml]", "prod/p.yaml": patchToFour, "prod/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: p.yaml}"},
			"prod/p.yaml:6:3" + even,
		},
		"a Component": {
			map[string]string{k: onBase + "components: [../big]", "big/p.yaml": patchToFour, "big/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]"},
			"big/p.yaml:6:3" + even,
		},
		"the later of two": {
			map[string]string{k: onBase + "patches: [{path: a.yaml}, {path: b.yaml}]", "prod/a.yaml": patchToFour, "prod/b.yaml": patchToFour}, "prod/b.yaml:6:3" + even,
		},
		"an appended item": {
			map[string]string{k: onBase + "patches: [{path: p.yaml, " + toOurKind + "}]", "prod/p.yaml": "- op: add\n  path: /spec/pod/env/-\n  value:\n    name: ZK_SERVER_HEAP\n    value: 2g"},
			"prod/p.yaml:5:5 heap-invalid",
		},
		"an unknown field": {map[string]string{k: onBase + "patches: [{path: p.yaml}]", "prod/p.yaml": head + "spec:\n  size: 5"}, "prod/p.yaml:6:3 unknown-field"},
		"a prefix":         {map[string]string{k: onBase + "namePrefix: a.b-"}, k + ":1:1 child-refused"},
		"saved on Windows": {
			map[string]string{k: "\uFEFF" + strings.ReplaceAll(onBase+"patches:\n- path: p.yaml\n", "\n", "\r\n"), "prod/p.yaml": "\uFEFF" + strings.ReplaceAll(patchToFour, "\n", "\r\n")},
			"prod/p.yaml:6:3" + even,
		},
		"two environments under one root": {
			map[string]string{
				k: onBase + "namespace: a\npatches: [{path: p.yaml}]", "test/kustomization.yaml": onBase + "namespace: b\npatches: [{path: p.yaml}]",
				"prod/p.yaml": patchToFour, "test/p.yaml": patchToFour, "kustomization.yaml": "resources: [prod, test]",
			},
			"prod/p.yaml:6:3" + even + ", test/p.yaml:6:3" + even,
		},
	} {
		t.Run(name, func(t *testing.T) {
			enterRepository(t, withBase("  replicas: 3\n  pod: {env: [{name: A, value: b}]}", c.files))
			if got := webhook(t, "", "check", "-o=json", "."); got.places(t) != c.want {
				t.Errorf("got %q, want %q\n%s", got.places(t), c.want, got.stderr)
			}
		})
	}
}

func TestABaseIsCheckedThroughItsOverlays(t *testing.T) {
	// By itself the base is denied, since its mount has no volume.
	const volume = "patches: [{path: p.yaml}]\n"
	patch := head + "spec: {volumes: [{name: v, emptyDir: {}}]}"
	enterRepository(t, withBase("  replicas: 4\n  volumeMounts: [{name: v, mountPath: /v}]", map[string]string{
		"a/kustomization.yaml": onBase + volume + "namespace: a", "a/p.yaml": patch,
		"b/kustomization.yaml": onBase + volume + "namePrefix: b-", "b/p.yaml": patch,
	}))
	if got := webhook(t, "", "check", "-o=json", ".").expect(t, 0).places(t); got != "base/zk.yaml:6:3 even-ensemble" {
		t.Errorf("got %q", got)
	}
	webhook(t, "", "check", ".").expect(t, 0).stdoutHas(t, "2 clusters checked: 0 denied, 1 warning")
	webhook(t, "", "check", "base").expect(t, exitDenied)
	for _, named := range []string{"a", "a/p.yaml", "a/kustomization.yaml"} {
		webhook(t, "", "check", "--ignore-unrelated", named).expect(t, 0).stdoutHas(t, "1 cluster checked")
	}
	printed := webhook(t, "", "default", "base", "a/p.yaml").expect(t, exitDenied).stderrHas(t, "gets no defaults").stdout
	if !strings.HasSuffix(printed, "---\n"+patch) {
		t.Errorf("the patch has changed:\n%s", printed)
	}
}

func TestFixRepairsABaseAndLeavesItsPatches(t *testing.T) {
	patch := head + "spec:\n  size: 5\n"
	enterRepository(t, withBase("  size: 5\n", map[string]string{"prod/kustomization.yaml": onBase + "patches: [{path: p.yaml}]", "prod/p.yaml": patch}))
	webhook(t, "", "check", "--fix", ".").expect(t, exitDenied).stdoutHas(t, "prod/p.yaml:6:3: deny").stderrHas(t, "base/zk.yaml: moved")
	if contentOf(t, "prod/p.yaml") != patch {
		t.Error("the patch has changed")
	}
}

func gitOps(kind, spec string) string {
	group := map[string]string{"HelmRelease": "helm.toolkit.fluxcd.io/v2", "Kustomization": "kustomize.toolkit.fluxcd.io/v1"}[kind]
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\nspec: %s\n", cmp.Or(group, "argoproj.io/v1alpha1"), kind, spec)
}

func TestUnrelatedFilesAreNotReported(t *testing.T) {
	enterRepository(t, map[string]string{
		"zk.yaml":                       head,
		"broken.yaml":                   "a: [",
		"latin.yaml":                    "caf\xe9: zookeeper",
		"dashboards/zookeeper.json":     `{"title": "ZooKeeper", "legend": "{{pod}}"}`,
		"kafka.yaml":                    "{apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, spec: {zkAddresses: [zookeeper]}}",
		"ansible.yaml":                  "- name: {{ zookeeper }} x",
		"web/kustomization.yaml":        "resources: [github.com/example/web]",
		"lost/kustomization.yaml":       "resources: [absent.yaml",
		"charts/web/Chart.yaml":         "name: web",
		"charts/web/templates/web.yaml": "{{ end }}",
		"charts/web/README.md":          "It needs no ZooKeeper.",
		"web-release.yaml":              gitOps("HelmRelease", "{chart: {spec: {chart: nginx}}}"),
	})
	t.Setenv("PATH", "")
	if r := webhook(t, "", "check", ".").expect(t, 0).stdoutHas(t, "1 cluster checked: 0 denied, 0 warnings"); r.stderr != "" || strings.Contains(r.stdout, "render") {
		t.Error(r.stdout, r.stderr)
	}
	webhook(t, "", "check", "broken.yaml").expect(t, exitFailed).stdoutHas(t, "[unreadable]")
}

var unrenderable = map[string]struct {
	files       map[string]string
	names, says string
}{
	"no chart": {map[string]string{"a.yaml": gitOps("HelmRelease", "{chart: {spec: {chart: solr}}, values: {n: SIZE}}")}, "a.yaml", "--chart solr=DIR"},
	"no helm": {
		map[string]string{"c/Chart.yaml": "name: c", "c/templates/zk.yaml": head + "spec: {{ .Values.spec }}", "c/values.yaml": "n: SIZE"}, "Chart.yaml", "install Helm",
	},
	"no dependency": {
		map[string]string{"c/Chart.yaml": "{name: c, dependencies: [{name: zookeeper}]}", "c/values.yaml": "n: SIZE"}, "Chart.yaml", "helm dependency build",
	},
	"a Secret": {
		map[string]string{
			"a.yaml":       gitOps("HelmRelease", "{chart: {spec: {chart: ./c, sourceRef: {kind: GitRepository}}}, valuesFrom: [{kind: Secret, name: s}]}"),
			"c/Chart.yaml": "name: c", "c/templates/zk.yaml": head, "s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {n: hunter2-SIZE}}",
		},
		"a.yaml", `from the Secret "s"`,
	},
	"a remote base": {
		map[string]string{"o/kustomization.yaml": "resources: [github.com/example/base]\npatches: [{path: p.yaml}]", "o/p.yaml": head + "spec: {replicas: SIZE}"},
		"kustomization.yaml", "remote base",
	},
	"a chart in an overlay": {map[string]string{"o/kustomization.yaml": "helmCharts: [{name: zookeeper, valuesInline: {n: SIZE}}]"}, "kustomization.yaml", "helmCharts"},
	"a variable":            {map[string]string{"a.yaml": ordersWith("spec:\n  replicas: ${N}\n  maxUnavailableReplicas: SIZE")}, "a.yaml", "${N}: substitute"},
	"a variable in braces":  {map[string]string{"a.yaml": ordersWith("spec: {replicas: ${N:?hunter2}, maxUnavailableReplicas: SIZE}")}, "a.yaml", "${N}: substitute"},
	"a variable in a base": {
		map[string]string{
			"b/a.yaml": ordersWith("spec:\n  replicas: ${N}\n  maxUnavailableReplicas: SIZE"), "b/kustomization.yaml": "resources: [a.yaml]",
			"x/kustomization.yaml": "resources: [../b]", "y/kustomization.yaml": "resources: [../b]",
		},
		"kustomization.yaml", "${N}",
	},
	"a loose template":   {map[string]string{"a.yaml": ordersWith("{{ if .x }}\nspec: {replicas: SIZE}")}, "a.yaml", "in no chart"},
	"stray values":       {map[string]string{"zookeeper/prod.yaml": "replicas: SIZE"}, "prod.yaml", "--values FILE"},
	"a folder elsewhere": {map[string]string{"a.yaml": gitOps("Kustomization", "{path: zookeeper, postBuild: {substitute: {A: x-SIZE}}}")}, "a.yaml", "not in this repository"},
	"jsonnet":            {map[string]string{"a.jsonnet": "{kind: 'ZookeeperCluster', spec: {replicas: SIZE}}"}, "a.jsonnet", "neither YAML nor JSON"},
	"an unused patch": {
		map[string]string{"c/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]", "c/p.yaml": head + "spec: {replicas: SIZE}"}, "kustomization.yaml", "no overlay here",
	},
}

func TestWhatCannotBeRenderedIsNamedOnceAndGatesAPlan(t *testing.T) {
	for name, c := range unrenderable {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{}
			for side, size := range map[string]string{"old": "5", "same": "5", "new": "3"} {
				files[side+"/.git/HEAD"], files[side+"/zk.yaml"] = "", head
				for name, content := range c.files {
					files[side+"/"+name] = strings.ReplaceAll(content, "SIZE", size)
				}
			}
			enterRepository(t, files)
			t.Setenv("PATH", "")
			checked := webhook(t, "", "check", "--fail-on=warn", "new").expect(t, 0).stdoutHas(t, "1 cluster checked: 0 denied").stderrHas(t, c.says)
			if said := checked.stdout + checked.stderr; strings.Count(said, "cannot render") != 1 || strings.Contains(said, "hunter2") ||
				strings.Count(said, c.names)+strings.Count(said, "b/a.yaml") != 1 {
				t.Error(said)
			}
			webhook(t, "", "plan", "--old=old", "--fail-on=delete-disks", "same").expect(t, 0).stdoutHas(t, "0 to update")
			webhook(t, "", "plan", "--old=old", "new").expect(t, 0).stdoutHas(t, "incomplete").neitherStreamHas(t, "0 to update")
			webhook(t, "", "plan", "--old=old", "--fail-on=delete-disks", "-o=markdown", "new").expect(t, exitDenied).
				stdoutHas(t, "**Missing:**").neitherStreamHas(t, "0 to update")
			webhook(t, "", "plan", "--old=old", "--fail-on=restart", "new/zk.yaml").expect(t, exitDenied).
				stderrHas(t, "as it was before")
		})
	}
}

func TestAVariableInFreeTextCountsOnlyIfItIsDenied(t *testing.T) {
	enterRepository(t, map[string]string{
		"shell.yaml": head + "spec: {initContainers: [{name: a, image: b, command: [sh, -c, 'echo ${HOME}']}]}",
		"heap.yaml":  head + "spec: {pod: {env: [{name: ZK_SERVER_HEAP, value: '${HEAP}'}]}}",
	})
	webhook(t, "", "check", ".").expect(t, 0).stdoutHas(t, "1 cluster checked").stderrHas(t, "heap.yaml:5: it has the variable ${HEAP}")
	webhook(t, contentOf(t, "heap.yaml"), "check", "-").expect(t, exitDenied).stdoutHas(t, "[heap-invalid]")
}

func TestARemoteBaseOfAnotherApplicationHidesNoCluster(t *testing.T) {
	enterRepository(t, withBase("  replicas: 4", map[string]string{
		"kustomization.yaml":     "resources: [base, web]",
		"web/kustomization.yaml": "resources: [github.com/example/web]\npatches: [{path: p.yaml}]\ngenerators: [g.yaml]",
		"web/p.yaml":             "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}", "web/g.yaml": "kind: ksops",
	}))
	webhook(t, "", "check", ".").expect(t, 0).stdoutHas(t, "base/zk.yaml:6:3").neitherStreamHas(t, "render")
}

func TestABrokenOverlayFailsAndPlansNoDeletion(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"no YAML":    {"new/kustomization.yaml": onBase + "patches: ["},
		"no file":    {"new/kustomization.yaml": onBase + "patches: [{path: absent.yaml}]"},
		"a circle":   {"new/kustomization.yaml": "resources: [../base, ../new]"},
		"a bad path": {"new/kustomization.yaml": onBase + "patches: [{" + toOurKind + `, patch: "- {op: replace, path: /spec/a/b, value: hunter2}"}]`},
		"a bad patch": {
			"new/kustomization.yaml": onBase + "patches: [{path: p.yaml}]", "new/p.yaml": head + "spec: {pod: {env: [{name: A, value: hunter2}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["old/kustomization.yaml"] = onBase
			enterRepository(t, withBase("  replicas: 3", files))
			webhook(t, "", "plan", "--old=old", "new").expect(t, exitFailed).stderrHas(t, "cannot render new/kustomization.yaml").neitherStreamHas(t, "delete", "hunter2", "deny")
		})
	}
}

func TestARepositoryCanNeitherDownloadNorReadOutside(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	outside := writeFile(t, t.TempDir(), "outside.yaml", patchToFour)
	for name, lines := range map[string]string{
		"a remote file":      "resources: [zk.yaml, " + server.URL + "/zk.yaml]",
		"a remote patch":     "resources: [zk.yaml]\npatches: [{path: " + server.URL + "/p.yaml}]",
		"a remote Component": "resources: [zk.yaml]\ncomponents: [" + server.URL + "/a/b.git//c]",
		"a file outside":     "resources: [zk.yaml, " + outside + "]",
		"a patch outside":    "resources: [zk.yaml]\npatches: [{path: " + outside + "}]",
		"git's own file":     "resources: [zk.yaml]\nconfigMapGenerator: [{name: a, files: [.git/HEAD]}]",
		"a program": "resources: [zk.yaml]\ntransformers:\n- |\n  apiVersion: example.com/v1\n  kind: A\n  metadata:\n    name: a\n" +
			"    annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}",
	} {
		t.Run(name, func(t *testing.T) {
			enterRepository(t, map[string]string{".git/HEAD": "x", "kustomization.yaml": lines, "zk.yaml": head, "run": "#!/bin/sh\ntouch ran"})
			if err := os.Chmod("run", 0o700); err != nil {
				t.Fatal(err)
			}
			webhook(t, "", "check", "--ignore-unrelated", ".").expect(t, 0).stderrHas(t, "cannot render kustomization.yaml").neitherStreamHas(t, "even-ensemble")
			if _, err := os.Stat("ran"); err == nil || requests.Load() > 0 {
				t.Errorf("the program ran, or there were %d requests", requests.Load())
			}
		})
	}
}

func TestAllowDowngradesOneRuleForOneCluster(t *testing.T) {
	const broken = "spec: {config: {initLimit: -1}}\n"
	both := head + broken + "---\n" + ordersWith(broken)
	webhook(t, both, "check", "--allow=zk=config-range", "-").expect(t, exitDenied).stdoutHas(t, "1 denied", "allowed by --allow")
	webhook(t, both, "check", "--allow=zk=config-range,orders=config-range", "-").expect(t, 0)
	webhook(t, both, "check", "--allow=other/zk=config-range", "-").expect(t, exitDenied).stdoutHas(t, "2 denied")
	webhook(t, both, "check", "--allow=zk=undecodable", "-").expect(t, exitFailed).stderrHas(t, "cannot be downgraded")
	webhook(t, both, "check", "--allow=config-range", "-").expect(t, exitFailed).stderrHas(t, "NAME=ID")
}

func TestSARIFHasFingerprintsOnlyWhereGitHubCanMakeNone(t *testing.T) {
	enterRepository(t, map[string]string{"zk.yaml": patchToFour})
	webhook(t, "", "check", "-o=sarif", ".").expect(t, 0).stdoutHas(t, "even-ensemble").neitherStreamHas(t, "partialFingerprints")
	webhook(t, patchToFour, "check", "-o=sarif", "-").expect(t, 0).stdoutHas(t, "partialFingerprints")
}

func TestABaseDoesNotPassForTheClusterOfItsLastOverlay(t *testing.T) {
	files := map[string]string{}
	for _, side := range []string{"overlay/", "listed/", "new/"} {
		files[side+"base/zk.yaml"], files[side+"base/kustomization.yaml"] = ordersWith(fiveDeleted), "resources: [zk.yaml]"
	}
	files["overlay/prod/kustomization.yaml"], files["listed/kustomization.yaml"] = onBase+"namespace: prod", "resources: [base]"
	enterRepository(t, files)
	webhook(t, "", "plan", "--old=overlay", "--fail-on=delete-disks", "new").expect(t, exitDenied).
		stdoutHas(t, "0 to create, 0 to update, 1 to delete")
	webhook(t, "", "plan", "--old=new", "--fail-on=delete-disks", "listed").expect(t, 0).stdoutHas(t, "1 unchanged")
}
