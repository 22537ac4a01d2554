package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func stockChart(name string) string {
	if name == "solr" {
		return must(controlplane.ModuleFile("github.com/apache/solr-operator", "helm/solr"))
	}
	return must(controlplane.ModuleFile("github.com/pravega/zookeeper-operator", "charts/zookeeper"))
}

// withEachHelm runs a test in a new repository, whose shell has $zookeeper and $solr for the stock charts.
func withEachHelm(t *testing.T, test func(*testing.T, gitRepository)) {
	t.Parallel()
	for name, tool := range map[string]string{"Helm 3": controlplane.Helm3, "Helm 4": "helm"} {
		t.Run(name, func(t *testing.T) {
			r := newGitRepository(t)
			r.env[1] = strings.Replace(r.env[1], "PATH=", "PATH="+filepath.Dir(controlplane.Tool(tool))+":", 1)
			r.env = append(r.env, "zookeeper="+stockChart("zookeeper"), "solr="+stockChart("solr"))
			r.run(t, "helm version --short").expect(t, 0, "v"+name[len("Helm "):])
			test(t, r)
		})
	}
}

func helmRelease(chart, rest string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: orders, namespace: kafka}\nspec:\n" +
		"  chart: {spec: {chart: " + chart + ", sourceRef: {kind: HelmRepository, name: upstream}}}\n" + rest
}

func application(source string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: orders}\nspec:\n  destination: {namespace: kafka}\n" + source
}

func under(indentation, text string) string {
	return indentation + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+indentation) + "\n"
}

func TestBothStockChartsGetAVerdictAndAPlan(t *testing.T) {
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		for chart, c := range map[string]struct {
			values, remedy string
			// line is that of the size in the values.
			line int
		}{
			"zookeeper": {"hooks: {backoffLimit: 4}\nreplicas: SIZE\n", "first set pod.terminationGracePeriodSeconds", 2},
			"solr": {
				"replicas: 4\nzk:\n  provided:\n    replicas: SIZE\n    persistence: {reclaimPolicy: Delete}\n",
				"first set zk.provided.zookeeperPodPolicy.terminationGracePeriodSeconds", 4,
			},
		} {
			for file, form := range map[string]struct {
				text, args string
				// offset is the number of lines before the values.
				offset int
			}{
				"values.yaml":      {c.values, "$" + chart + " --values values.yaml -n kafka", 0},
				"release.yaml":     {helmRelease(chart, "  values:\n"+under("    ", c.values)), "--chart " + chart + "=$" + chart + " .", 6},
				"application.yaml": {application("  source:\n    chart: " + chart + "\n    helm:\n      values: |\n" + under("        ", c.values)), "--chart " + chart + "=$" + chart + " .", 9},
			} {
				t.Run(chart+"/"+file, func(t *testing.T) {
					setSize := func(size string) { r.write(t, map[string]string{file: strings.Replace(form.text, "SIZE", size, 1)}) }
					setSize("5")
					r.run(t, "git add -A && git commit -qm five").expect(t, 0)
					if said := r.run(t, "webhook check "+form.args).expect(t, 0, "1 cluster checked: 0 denied, 0 warnings"); strings.Contains(said, "note") {
						t.Error(said)
					}
					r.run(t, "webhook plan --base HEAD "+form.args).expect(t, 0, "1 target with unchanged inputs")
					setSize("4")
					r.run(t, "webhook check "+form.args).expect(t, 0, fmt.Sprintf("%s:%d:", file, form.offset+c.line), "[even-ensemble]")
					r.run(t, "webhook plan --base HEAD --fail-on delete-disks "+form.args).expect(t, 1, "zookeeper-4 is deleted", c.remedy, "kafka/")
					r.run(t, "git rm -qf "+file).expect(t, 0)
				})
			}
		}
	})
}

var ownChart = map[string]string{
	"chart/Chart.yaml":  "{apiVersion: v2, name: own, version: 1.0.0}",
	"chart/values.yaml": "web: {replicas: 4}\nsize: 3\nheap: 512\n",
	"chart/templates/zk.yaml": "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata:\n  name: {{ .Release.Name }}\n" +
		"spec:\n  replicas: {{ .Values.size }}\n  pod: {env: [{name: SERVER_JVMFLAGS, value: -Xmx{{ .Values.heap }}m}]}\n",
}

func TestAFindingLandsOnTheValueThatCausesIt(t *testing.T) {
	inGit := func(rest string) string {
		return strings.Replace(helmRelease("./chart", rest), "HelmRepository", "GitRepository", 1)
	}
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  n: '4'\n  values.yaml: |\n    heap: 256\n    size: 4\n"
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		for name, c := range map[string]struct {
			files map[string]string
			want  string
		}{
			"the chart's own":  {map[string]string{"chart/values.yaml": "web: {replicas: 4}\nsize: 4\nheap: 512"}, "chart/values.yaml:2:1: warn"},
			"a part of a text": {map[string]string{"a.yaml": inGit("  values:\n    heap: 1\n")}, "a.yaml:7:5: deny"},
			"a literal": {
				map[string]string{"chart/templates/zk.yaml": strings.Replace(ownChart["chart/templates/zk.yaml"], "{{ .Values.size }}", "4", 1)},
				"chart/templates/zk.yaml:1:1: warn",
			},
			"a ConfigMap": {map[string]string{"a.yaml": inGit("  valuesFrom: [{kind: ConfigMap, name: settings}]\n"), "b.yaml": configMap}, "b.yaml:8:5: warn"},
			"a targetPath": {
				map[string]string{"a.yaml": inGit("  valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: 'n', targetPath: size}]\n"), "b.yaml": strings.Replace(configMap, "  n:", "  'n':", 1)},
				"b.yaml:5:3: warn",
			},
			"a patch of a release": {
				map[string]string{
					"base/a.yaml": inGit("  values: {size: 3}\n"), "base/kustomization.yaml": "resources: [a.yaml]",
					"prod/p.yaml": inGit("  values:\n    size: 4\n"), "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: p.yaml}]",
				},
				"prod/p.yaml:7:5: warn",
			},
			"a generated ConfigMap": {
				map[string]string{
					"o/a.yaml": inGit("  valuesFrom: [{kind: ConfigMap, name: settings}]\n"), "o/values.yaml": "heap: 256\nsize: 4\n",
					"o/kustomization.yaml": "resources: [a.yaml]\nconfigMapGenerator: [{name: settings, files: [values.yaml], options: {disableNameSuffixHash: true}}]",
				},
				"o/values.yaml:2:1: warn",
			},
			"a post-renderer": {
				map[string]string{"a.yaml": inGit("  postRenderers: [{kustomize: {patches: [{target: {kind: ZookeeperCluster}, patch: '- {op: add, path: /spec/replicas, value: 4}'}]}}]\n")},
				"a.yaml:2:1: warn",
			},
			"an object in the values": {
				map[string]string{
					"chart/templates/zk.yaml": "{{ toYaml .Values.object }}",
					"a.yaml":                  inGit("  values:\n    object:\n" + under("      ", ordersHead+"spec: {replicas: 4}")),
				},
				"a.yaml:11:14: warn",
			},
			"a parameter": {
				map[string]string{"a.yaml": application("  source:\n    path: chart\n    helm:\n      valuesObject: {size: 5}\n      parameters:\n      - name: size\n        value: '4'\n")},
				"a.yaml:12:9: warn",
			},
			"a second source's file": {
				map[string]string{
					"a.yaml":        application("  sources:\n  - {chart: own, helm: {valueFiles: [$values/env/prod.yaml]}}\n  - {ref: values}\n"),
					"env/prod.yaml": "# production\nsize: 4\n",
				},
				"env/prod.yaml:2:1: warn",
			},
		} {
			t.Run(name, func(t *testing.T) {
				r.run(t, "git clean -qfd").expect(t, 0)
				r.write(t, ownChart)
				r.write(t, c.files)
				if said := r.run(t, "webhook check . || true").expect(t, 0, c.want, "1 cluster checked"); strings.Contains(said, "note") {
					t.Error(said)
				}
			})
		}
	})
}

func TestAnUmbrellaChartWhoseDependencyGitIgnores(t *testing.T) {
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		r.write(t, map[string]string{
			".gitignore":      "*.tgz",
			"app/Chart.yaml":  "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: zookeeper, alias: zk, version: 0.2.14, repository: '@upstream'}]}",
			"app/values.yaml": "zk:\n  replicas: 5\n",
		})
		r.run(t, "git add -A && git commit -qm five && sed -i.bak s/5/3/ app/values.yaml && rm app/*.bak").expect(t, 0)
		const plan, remedy = "webhook plan --base HEAD --fail-on delete-disks", "first set zk.pod.terminationGracePeriodSeconds"
		r.run(t, plan).withStderr(t, "helm dependency build").
			expect(t, 1, "incomplete")
		r.run(t, plan+" --chart zookeeper=$zookeeper").expect(t, 1, "are deleted", "app/values.yaml:2:3", remedy)
		r.run(t, "helm package $zookeeper -d app/charts && "+plan).expect(t, 1, "are deleted", "app/values.yaml:2:3", remedy)
	})
}

func TestAChartCanNeitherDownloadNorReadOutside(t *testing.T) {
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		r.write(t, ownChart)
		r.write(t, map[string]string{"chart/values.schema.json": `{"$ref": "` + server.URL + `/schema.json"}`})
		r.run(t, "webhook check chart").expect(t, 0, "1 cluster checked")
		if requests.Load() > 0 {
			t.Error("the schema was downloaded")
		}
		r.run(t, "helm template chart >/dev/null 2>&1 || true").expect(t, 0)
		if requests.Load() == 0 {
			t.Error("Helm alone should have tried, or this test shows nothing")
		}

		r.run(t, "echo secret > $HOME/outside && ln -s $HOME/outside chart/inside && webhook check chart").expectStderr(t, 2, "outside the repository")
		r.write(t, map[string]string{"chart/templates/large.yaml": `{{ range until 40 }}# {{ repeat 1000000 "a" }}` + "\n{{ end }}a: b"})
		r.run(t, "rm chart/inside && webhook check chart").expectStderr(t, 2, "more than")
		if runtime.GOOS == "linux" {
			r.write(t, map[string]string{"chart/templates/large.yaml": `{{ repeat 2000000000 "a" | len }}`})
			r.run(t, "webhook check chart").expectStderr(t, 2, "helm needs more than 1024 MiB")
		}
	})
}

func TestAnotherVersionOfAChartMakesAPlanIncomplete(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	r.write(t, map[string]string{"a.yaml": helmRelease("zookeeper, version: 0.2.14", "")})
	plan := "webhook plan --base HEAD --fail-on restart --chart zookeeper=" + stockChart("zookeeper")
	r.run(t, "git add -A && git commit -qm first && "+plan).expect(t, 0, "1 target with unchanged inputs")
	r.write(t, map[string]string{"a.yaml": helmRelease("zookeeper, version: 0.2.15", "")})
	r.run(t, plan).withStderr(t, "changes its chart's version", `rendered with "0.2.14"`).
		expect(t, 1, "incomplete")
}

func TestAVariableCountsOnlyIfItReachesTheCluster(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	r.write(t, ownChart)
	r.write(t, map[string]string{"chart/templates/zk.yaml": strings.Replace(ownChart["chart/templates/zk.yaml"], ".size", ".size | int", 1)})
	checkWith := func(values string) outcome {
		r.write(t, map[string]string{"a.yaml": helmRelease("own", "  values:\n    "+values)})
		return r.run(t, "webhook check --ignore-unrelated .")
	}
	checkWith("size: ${SIZE}").withStderr(t, "${SIZE}: substitute").expect(t, 0, "0 denied")
	checkWith("heap: ${HEAP}").withStderr(t, "${HEAP}: substitute").expect(t, 0, "0 denied")
	checkWith("host: ${HOST}").expect(t, 0, "1 cluster checked", "0 denied")
}

func TestAChartDoesNotPassForTheClusterOfItsRelease(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	r.write(t, ownChart)
	r.run(t, "git add -A && git commit -qm chart").expect(t, 0)
	r.write(t, map[string]string{"a.yaml": helmRelease("own", "")})
	r.run(t, "webhook plan --base HEAD && git add -A && git commit -qm release").expect(t, 0, "1 to create, 0 to update, 0 to delete")
	r.run(t, "rm a.yaml && webhook plan --base HEAD").expect(t, 0, "0 to create, 0 to update, 1 to delete")
}
