//go:build slow

package cli

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
)

type files = map[string]string

func merged(all ...files) files {
	result := files{}
	for _, more := range all {
		maps.Copy(result, more)
	}
	return result
}

// sized is a cluster that loses disks when it shrinks. The lines go into its metadata.
func sized(replicas any, metadata ...string) string {
	return ordersWith(strings.Join(append(metadata, ""), "\n") + fmt.Sprintf("spec:\n  replicas: %v\n", replicas) +
		"  pod: {terminationGracePeriodSeconds: 60}\n  persistence: {reclaimPolicy: Delete}")
}

const inKafka = "  namespace: kafka"

func annotated(pair string) string { return "  annotations: {" + pair + "}" }

func object(apiVersion, kind, metadata string, spec ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec:\n  %s\n", apiVersion, kind, metadata, strings.Join(spec, "\n  "))
}

func fluxFolder(name, path string, spec ...string) string {
	spec = append([]string{"path: " + path, "sourceRef: {kind: GitRepository, name: flux-system}"}, spec...)
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: "+name+", namespace: flux-system", spec...)
}

func fluxRelease(spec ...string) string {
	spec = append([]string{"chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}"}, spec...)
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: orders, namespace: kafka", spec...)
}

func argoApp(name, source string, spec ...string) string {
	return object("argoproj.io/v1alpha1", "Application", "name: "+name+", namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]",
		append([]string{"destination: {namespace: kafka}", source}, spec...)...)
}

func configMap(name, namespace, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: %s}\ndata: {%s}\n", name, namespace, data)
}

func gitSource(name, url string, spec ...string) string {
	return object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: "+name+", namespace: flux-system", append(spec, "url: "+url)...)
}

func chartWith(template string) files {
	return files{"chart/Chart.yaml": "{apiVersion: v2, name: own, version: 1.0.0}", "chart/values.yaml": "size: 3\n", "chart/templates/zk.yaml": template}
}

var (
	sizedChart = chartWith(sized("{{ .Values.size }}"))
	// bootstrapped is what "flux bootstrap" leaves: a Kustomization that deploys its own folder.
	bootstrapped = files{
		"site/flux-system/kustomization.yaml": "resources: [sync.yaml]",
		"site/flux-system/sync.yaml":          gitSource("flux-system", "ssh://git@example.com/platform") + "---\n" + fluxFolder("flux-system", "./site"),
		"site/apps.yaml":                      fluxFolder("apps", "./apps"),
	}
	fiveInApps = merged(bootstrapped, files{"apps/zk.yaml": sized(5, inKafka), "apps/web.yaml": configMap("web", "kafka", "")})
	fiveByFlux = merged(bootstrapped, sizedChart, files{"apps/zk.yaml": fluxRelease("values: {size: 5}"), "apps/web.yaml": configMap("web", "kafka", "")})
	toOther    = files{"site/other.yaml": fluxFolder("other", "./other"), "apps/zk.yaml": ""}
)

const (
	keptByFlux = "kustomize.toolkit.fluxcd.io/prune: disabled"
	fromVars   = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
	fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	toThree    = `patches: [{target: {kind: ZookeeperCluster}, patch: "- {op: replace, path: /spec/replicas, value: 3}"}]`
)

func runBranches(t *testing.T, all map[string]branch) {
	for name, b := range all {
		t.Run(name, b.run)
	}
}

func TestFluxKustomizations(t *testing.T) {
	apps := func(spec ...string) files { return files{"site/apps.yaml": fluxFolder("apps", "./apps", spec...)} }
	gone, kept := files{"site/apps.yaml": ""}, files{"apps/zk.yaml": sized(5, inKafka, annotated(keptByFlux))}
	variable := files{"apps/zk.yaml": sized("${SIZE}", inKafka)}
	secret := func(text string) files {
		return files{"site/vars.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData: {SIZE: " + text + "}\n"}
	}
	runBranches(t, map[string]branch{
		"it is renamed":         {Expect: "deletes", Base: fiveInApps, Branch: files{"site/apps.yaml": fluxFolder("services", "./apps")}, stdout: []string{"1 to create"}},
		"its file is renamed":   {Expect: "passes", Base: fiveInApps, Branch: merged(gone, files{"site/all.yaml": fiveInApps["site/apps.yaml"]})},
		"another takes over":    {Expect: "deletes", Base: fiveInApps, Branch: merged(toOther, files{"other/zk.yaml": sized(5, inKafka)})},
		"a safe move":           {Expect: "passes", Base: merged(fiveInApps, kept), Branch: merged(toOther, files{"other/zk.yaml": sized(5, inKafka)})},
		"a safe move, smaller":  {Expect: "deletes", Base: merged(fiveInApps, kept), Branch: merged(toOther, files{"other/zk.yaml": sized(3, inKafka)})},
		"the mark comes late":   {Expect: "deletes", Base: fiveInApps, Branch: merged(toOther, files{"other/zk.yaml": kept["apps/zk.yaml"]})},
		"without prune":         {Expect: "passes", Base: merged(fiveInApps, apps("prune: false")), Branch: gone, stdout: []string{"stays as it is"}},
		"prune is turned on":    {Expect: "deletes", Base: merged(fiveInApps, apps("prune: false")), Branch: merged(apps("prune: true"), files{"apps/zk.yaml": ""})},
		"it orphans":            {Expect: "passes", Base: merged(fiveInApps, apps("deletionPolicy: Orphan")), Branch: gone},
		"it deletes anyway":     {Expect: "deletes", Base: merged(fiveInApps, apps("prune: false", "deletionPolicy: Delete")), Branch: gone},
		"a mark for all":        {Expect: "passes", Base: merged(fiveInApps, apps("commonMetadata: {annotations: {"+keptByFlux+"}}")), Branch: gone},
		"a new kustomization":   {Expect: "deletes", Base: fiveInApps, Branch: files{"apps/kustomization.yaml": "resources: [web.yaml]"}},
		"the source ignores it": {Expect: "deletes", Base: fiveInApps, Branch: files{".sourceignore": "apps/zk.yaml\n"}},
		"a component":           {Expect: "deletes", Base: merged(fiveInApps, files{"small/kustomization.yaml": "kind: Component\n" + toThree}), Branch: apps("components: [../small]")},
		"an unknown field":      {Expect: "incomplete", Base: fiveInApps, Branch: apps("kubeConfig: {secretRef: {name: a}}"), stderr: []string{"site/apps.yaml:7", "spec.kubeConfig"}},
		"another branch": {
			Expect: "incomplete", Base: fiveInApps, stderr: []string{"sync.yaml:5", "spec.ref"},
			Branch: files{"site/flux-system/sync.yaml": strings.Replace(bootstrapped["site/flux-system/sync.yaml"], "  url:", "  ref: {branch: next}\n  url:", 1)},
		},
		"a neighbour's unknown field": {
			Expect: "passes", Base: merged(fiveInApps, files{"site/web.yaml": fluxFolder("web", "./web"), "web/a.yaml": configMap("a", "web", "")}),
			Branch: files{"site/web.yaml": fluxFolder("web", "./web", "kubeConfig: {secretRef: {name: a}}")},
		},
		"another repository's root": {
			Expect: "passes", Branch: files{"site/demo.yaml": ""},
			Base: merged(fiveInApps, files{"site/demo.yaml": gitSource("demo", "https://example.com/demo") + "---\n" +
				strings.Replace(fluxFolder("demo", "./"), "name: flux-system}", "name: demo}", 1)}),
		},
		"a variable from a ConfigMap": {
			Expect: "deletes", Base: merged(fiveInApps, variable, apps(fromVars), files{"site/vars.yaml": configMap("vars", "flux-system", `SIZE: "5"`)}),
			Branch: files{"site/vars.yaml": configMap("vars", "flux-system", `SIZE: "3"`)},
		},
		"a variable from its own folder": {
			Expect: "deletes", Base: merged(fiveInApps, variable, apps(fromVars), files{"apps/vars.yaml": configMap("vars", "flux-system", `SIZE: "5"`)}),
			Branch: files{"apps/vars.yaml": configMap("vars", "flux-system", `SIZE: "3"`)},
		},
		"a variable from a Secret":      {Expect: "incomplete", Base: merged(fiveInApps, variable, apps(fromSecret), secret("a")), Branch: secret("b"), stderr: []string{"${SIZE}"}},
		"a Secret that it does not use": {Expect: "passes", Base: merged(fiveInApps, apps(fromSecret), secret("a")), Branch: secret("b")},
		"a neighbour of an unknown variable": {
			Expect: "passes", Base: merged(fiveInApps, variable, apps(fromSecret)), Branch: files{"apps/web.yaml": configMap("web", "kafka", "a: b")},
		},
		"a manifest is adopted, smaller": {Expect: "deletes", Base: files{"apps/zk.yaml": sized(5, inKafka)}, Branch: merged(bootstrapped, files{"apps/zk.yaml": sized(3, inKafka)})},
		"another site's Namespace": {
			Expect: "passes", Branch: files{"trial/infra/kafka.yaml": ""},
			Base: files{
				"sites/live/all.yaml": fluxFolder("infra", "./live/infra") + "---\n" + fluxFolder("apps", "./live/apps"), "sites/trial/all.yaml": fluxFolder("infra", "./trial/infra"),
				"live/infra/kafka.yaml": kafkaNamespace, "trial/infra/kafka.yaml": kafkaNamespace, "live/apps/zk.yaml": sized(5, inKafka),
			},
		},
		"the CRD goes": {
			Expect: "deletes", Branch: files{"site/crd.yaml": ""}, stdout: []string{"deleted together with the CustomResourceDefinition"},
			Base: merged(fiveInApps, files{"site/crd.yaml": object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: zookeeperclusters.zookeeper.pravega.io", "{}")}),
		},
	})
}

// This has the layout of Flux's example repository: each site copies an artifact together, and patches a release in it.
func TestSitesThatShareTheirNames(t *testing.T) {
	patch := func(size string) string {
		return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: orders, namespace: kafka", "values: {size: "+size+"}")
	}
	base := merged(sizedChart, files{
		"apps/base/kustomization.yaml": "resources: [namespace.yaml, release.yaml]", "apps/base/namespace.yaml": kafkaNamespace, "apps/base/release.yaml": fluxRelease(),
	})
	for site, size := range map[string]string{"staging": "3", "production": "5"} {
		maps.Copy(base, files{
			"apps/" + site + "/kustomization.yaml":                 "resources: [../base]\npatches: [{path: values.yaml}]",
			"apps/" + site + "/values.yaml":                        patch(size),
			"clusters/" + site + "/flux-system/kustomization.yaml": "resources: [sync.yaml]",
			"clusters/" + site + "/flux-system/sync.yaml":          strings.Replace(bootstrapped["site/flux-system/sync.yaml"], "./site", "./clusters/"+site, 1),
			"clusters/" + site + "/apps.yaml":                      strings.Replace(fluxFolder("apps", "./"+site), "GitRepository, name: flux-system", "ExternalArtifact, name: apps", 1),
			"clusters/" + site + "/artifacts.yaml": object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "name: all, namespace: flux-system",
				"sources: [{alias: git, kind: GitRepository, name: flux-system}]",
				"artifacts: [{name: apps, copy: [{from: '@git/apps/base/**', to: '@artifact/base/'}, {from: '@git/apps/"+site+"/**', to: '@artifact/"+site+"/'}]}]"),
		})
	}
	runBranches(t, map[string]branch{
		"production shrinks": {Expect: "deletes", Base: base, Branch: files{"apps/production/values.yaml": patch("3")}, stdout: []string{"from 5 to 3", "1 to update"}},
		"staging grows":      {Expect: "passes", Base: base, Branch: files{"apps/staging/values.yaml": patch("5")}, stdout: []string{"from 3 to 5", "1 to update"}},
		"staging goes":       {Expect: "deletes", Base: base, Branch: files{"clusters/staging/apps.yaml": ""}, stdout: []string{"0 to update, 1 to delete"}},
		"the Namespace goes": {Expect: "deletes", Base: base, Branch: files{"apps/base/kustomization.yaml": "resources: [release.yaml]"}, stdout: []string{"2 to delete"}},
	})
}

const kafkaNamespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: kafka}\n"

func TestHelmReleases(t *testing.T) {
	release := func(spec ...string) files { return files{"apps/zk.yaml": fluxRelease(spec...)} }
	const five, from = "values: {size: 5}", "valuesFrom: [{kind: ConfigMap, name: size}]"
	generator := files{
		"apps/kustomization.yaml": "namespace: kafka\nresources: [zk.yaml]\nconfigurations: [names.yaml]\nconfigMapGenerator: [{name: size, files: [values.yaml]}]",
		"apps/names.yaml":         "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}]",
		"apps/values.yaml":        "size: 5\n", "apps/web.yaml": "# none\n",
	}
	longName := func(last string) files { return release(five, "releaseName: "+strings.Repeat("a", 60)+last) }
	runBranches(t, map[string]branch{
		"it moves to another Kustomization": {Expect: "deletes", Base: fiveByFlux, Branch: merged(toOther, files{"other/zk.yaml": fluxRelease(five)})},
		"its Kustomization goes":            {Expect: "deletes", Base: fiveByFlux, Branch: files{"site/apps.yaml": ""}},
		"it goes while suspended":           {Expect: "passes", Base: merged(fiveByFlux, release(five, "suspend: true")), Branch: files{"apps/zk.yaml": ""}},
		"its default name is spelled out":   {Expect: "passes", Base: fiveByFlux, Branch: release(five, "releaseName: orders", "timeout: 9m")},
		"a long name changes":               {Expect: "deletes", Base: merged(fiveByFlux, longName("a")), Branch: longName("b")},
		"its chart is renamed":              {Expect: "deletes", Base: fiveByFlux, Branch: files{"chart/Chart.yaml": "{apiVersion: v2, name: other, version: 1.0.0}"}},
		"the chart's default":               {Expect: "deletes", Base: merged(fiveByFlux, release(), files{"chart/values.yaml": "size: 5"}), Branch: files{"chart/values.yaml": "size: 3"}},
		"a generated ConfigMap":             {Expect: "deletes", Base: merged(fiveByFlux, release(from), generator), Branch: files{"apps/values.yaml": "size: 3\n"}},
		"a post-renderer":                   {Expect: "deletes", Base: fiveByFlux, Branch: release(five, "postRenderers: [{kustomize: {"+toThree+"}}]")},
		"it starts to force":                {Expect: "incomplete", Base: fiveByFlux, Branch: release(five, "upgrade: {force: true, timeout: 1m}"), stderr: []string{"spec.upgrade.force"}},
		"an optional ConfigMap is missing": {
			Expect: "incomplete", Base: merged(fiveByFlux, release(five, "valuesFrom: [{kind: ConfigMap, name: a, optional: true}]")),
			Branch: release("values: {size: 7}", "valuesFrom: [{kind: ConfigMap, name: a, optional: true}]"), stdout: []string{"add-members"},
		},
		"a ConfigMap of another Kustomization": {
			Expect: "deletes", Base: merged(fiveByFlux, release(from), files{"site/size.yaml": configMap("size", "kafka", `values.yaml: "size: 5"`)}),
			Branch: files{"site/size.yaml": configMap("size", "kafka", `values.yaml: "size: 3"`)},
		},
		"a hook": {
			Expect: "deletes", Base: merged(fiveByFlux, chartWith(sized("{{ .Values.size }}", annotated("helm.sh/hook: post-upgrade")))),
			Branch: release("values: {size: 7}"), stdout: []string{"helm.sh/hook"},
		},
		"a template behind another API": {
			Expect: "deletes", Branch: release("values: {size: 3}"),
			Base: merged(fiveByFlux, chartWith("{{ if .Capabilities.APIVersions.Has \"cert-manager.io/v1\" }}\n"+sized("{{ .Values.size }}")+"{{ end }}")),
		},
		"a template for the first install": {
			Expect: "incomplete", Branch: release(five, "commonMetadata: {labels: {a: b}}"),
			Base: merged(fiveByFlux, chartWith("{{ if .Release.IsInstall }}\n"+sized("{{ .Values.size }}")+"{{ end }}")),
		},
	})
}

func TestApplications(t *testing.T) {
	app := func(source string, spec ...string) files {
		return files{"argo/orders.yaml": argoApp("orders", source, spec...)}
	}
	const inApps = "source: {path: apps}"
	plain := merged(app(inApps), files{"apps/zk.yaml": sized(5), "apps/web.yaml": configMap("web", "kafka", "")})
	marked := func(option string) files {
		return merged(plain, files{"apps/zk.yaml": sized(5, annotated("argocd.argoproj.io/sync-options: "+option))})
	}
	overlay := merged(plain, files{"apps/kustomization.yaml": "resources: [zk.yaml]"})
	set := func(namespace string) files {
		return files{"argo/set.yaml": object("argoproj.io/v1alpha1", "ApplicationSet", "name: all", "generators: [{git: {directories: [{path: apps/*}]}}]",
			"template: {spec: {destination: {namespace: "+namespace+"}}}")}
	}
	inSet := merged(set("a"), files{"apps/orders/zk.yaml": sized(5), "apps/web/a.yaml": configMap("web", "a", "")})
	runBranches(t, map[string]branch{
		"Prune=false":               {Expect: "passes", Base: marked("Prune=false"), Branch: files{"apps/zk.yaml": ""}},
		"Prune=false, and it goes":  {Expect: "deletes", Base: marked("Prune=false"), Branch: files{"argo/orders.yaml": ""}},
		"Delete=false, and it goes": {Expect: "passes", Base: marked("Delete=false"), Branch: files{"argo/orders.yaml": ""}},
		"into a subfolder":          {Expect: "deletes", Base: plain, Branch: files{"apps/zk.yaml": "", "apps/sub/zk.yaml": sized(5)}},
		"into a subfolder, with recurse": {
			Expect: "passes", Base: plain, Branch: merged(app("source: {path: apps, directory: {recurse: true}}"), files{"apps/zk.yaml": "", "apps/sub/zk.yaml": sized(5)}),
		},
		"source becomes sources": {Expect: "passes", Base: plain, Branch: app("sources: [{path: apps}]")},
		"it starts to force":     {Expect: "deletes", Base: plain, Branch: app(inApps, "syncPolicy: {syncOptions: [Force=true, Replace=true]}")},
		"another revision":       {Expect: "incomplete", Base: plain, Branch: app("source: {path: apps, targetRevision: v2}"), stderr: []string{"spec.source.targetRevision"}},
		"a plugin":               {Expect: "incomplete", Base: plain, Branch: app("source: {path: apps, plugin: {name: a}}")},
		"a patch":                {Expect: "deletes", Base: overlay, Branch: app("source: {path: apps, kustomize: {" + toThree + "}}")},
		"a prefix":               {Expect: "deletes", Base: overlay, Branch: app("source: {path: apps, kustomize: {namePrefix: a-}}")},
		"a glob of values": {
			Expect: "deletes", Branch: files{"env/b.yaml": "size: 3"},
			Base: merged(sizedChart, app("source: {path: chart, helm: {valueFiles: [../env/*.yaml]}}"), files{"env/a.yaml": "size: 5"}),
		},
		"the root Application goes": {Expect: "deletes", Base: merged(plain, files{"root.yaml": argoApp("root", "source: {path: argo}")}), Branch: files{"root.yaml": ""}},
		"an ApplicationSet changes": {Expect: "incomplete", Base: inSet, Branch: set("b")},
		"a folder of a set moves":   {Expect: "incomplete", Base: inSet, Branch: files{"apps/orders/zk.yaml": "", "apps/shop/zk.yaml": sized(5)}},
		"a neighbour in a set":      {Expect: "passes", Base: inSet, Branch: files{"apps/web/a.yaml": configMap("web", "a", "a: b")}},
	})
}

func TestRepositoriesWithoutDeployers(t *testing.T) {
	const listed = "releases: [{name: orders, namespace: kafka, chart: chart, values: [prod.yaml]}]\n"
	withValues := merged(sizedChart, files{"prod.yaml": "size: 5\n"})
	remote := files{"o/kustomization.yaml": "resources: [github.com/example/web, zk.yaml, web.yaml]", "o/zk.yaml": sized(5), "o/web.yaml": configMap("web", "a", "")}
	runBranches(t, map[string]branch{
		"an overlay moves": {
			Expect: "passes", Base: files{"a/kustomization.yaml": "resources: [zk.yaml]", "a/zk.yaml": sized(5)},
			Branch: files{"a/kustomization.yaml": "", "a/zk.yaml": "", "b/kustomization.yaml": "resources: [zk.yaml]", "b/zk.yaml": sized(5)},
		},
		"all environments move": {
			Expect: "passes", Base: files{"a/eu/zk.yaml": sized(5), "a/us/zk.yaml": sized(3)},
			Branch: files{"a/eu/zk.yaml": "", "a/us/zk.yaml": "", "b/eu/zk.yaml": sized(5), "b/us/zk.yaml": sized(3)},
		},
		"one environment replaces another": {
			Expect: "deletes", Branch: files{"eu/kustomization.yaml": "", "ap/kustomization.yaml": "resources: [../zk.yaml]"},
			Base: files{"zk.yaml": sized(5), "eu/kustomization.yaml": "resources: [../zk.yaml]", "us/kustomization.yaml": "resources: [../zk.yaml]"},
		},
		"a broken file is repaired":    {Expect: "incomplete", Base: files{"zk.yaml": sized(5) + "a: ["}, Branch: files{"zk.yaml": sized(5)}},
		"beside a remote base":         {Expect: "deletes", Base: remote, Branch: files{"o/zk.yaml": sized(3)}},
		"a neighbour of a remote base": {Expect: "passes", Base: remote, Branch: files{"o/web.yaml": configMap("web", "a", "a: b")}},
		"a release is listed, smaller": {Expect: "deletes", Base: withValues, Branch: files{".zookeeper-webhook.yaml": listed, "prod.yaml": "size: 3\n"}},
		"a release is listed, larger":  {Expect: "passes", Base: withValues, Branch: files{".zookeeper-webhook.yaml": listed, "prod.yaml": "size: 7\n"}},
		"a release is renamed": {
			Expect: "deletes", Base: merged(withValues, files{".zookeeper-webhook.yaml": listed}),
			Branch: files{".zookeeper-webhook.yaml": strings.Replace(listed, "orders", "shop", 1)},
		},
		"a helmfile's listed values": {
			Expect: "passes", Branch: files{"prod.yaml": "size: 7\n"},
			Base: merged(withValues, files{".zookeeper-webhook.yaml": listed, "helmfile.yaml": "releases: [{name: orders, chart: ./chart, values: [prod.yaml]}]"}),
		},
		"values of a stock chart":    {Expect: "incomplete", Base: files{"prod.yaml": "replicas: 5\npersistence: {reclaimPolicy: Delete}"}, Branch: files{"prod.yaml": "replicas: 3"}},
		"values of some other chart": {Expect: "passes", Base: files{"zk.yaml": sized(5), "web.yaml": "image: {tag: a}"}, Branch: files{"web.yaml": "image: {tag: b}"}},
		"a key that the chart ignores": {
			Expect: "passes", Args: []string{"$STOCK", "--values=prod.yaml"}, Base: files{"prod.yaml": "pod: {labels: {a: b}}\n"},
			Branch: files{"prod.yaml": "pod: {labels: {a: b}}\npersistence:\n  reclaimpolicy: Retain\n"},
			stdout: []string{"prod.yaml:3:3: warn", "did you mean persistence.reclaimPolicy?", "1 warning"},
		},
	})
}

func TestADeployerThatCannotBeParsed(t *testing.T) {
	whole := argoApp("orders", "source: {path: apps}")
	broken := strings.Replace(whole, "  source", "\tsource", 1)
	enterBranch(t, files{"app.yaml": whole, "apps/zk.yaml": sized(5), "release.yaml": fluxRelease(), "chart/Chart.yaml": sizedChart["chart/Chart.yaml"], "chart/templates/zk.yaml": sized(5)})
	commit(t, "", files{"app.yaml": broken, "release.yaml": fluxRelease() + "a: ["})
	planBranch(t).expect(t, exitFailed).stderrHas(t, "app.yaml:6", "release.yaml:6").neitherStreamHas(t, "are deleted")
	webhook(t, "", "check", ".").expect(t, exitFailed).stderrHas(t, "app.yaml:6", "release.yaml:6")
}

func TestAVariableHidesNoOtherDenial(t *testing.T) {
	for _, spec := range []string{
		"spec:\n  replicas: ${N}\n  config: {initLimit: -1}",
		"spec: {replicas: ${N}, config: {initLimit: -1}}",
		"spec:\n  ports: [{name: client, containerPort: '${PORT}'}]\n  config: {initLimit: -1}",
		"spec:\n  persistence: {spec: {resources: {requests: {storage: '${SIZE}Gi'}}}}\n  config: {initLimit: -1}",
		"  namespace: ${NAMESPACE}\nspec:\n  config: {initLimit: -1}",
	} {
		enterRepository(t, files{"zk.yaml": ordersWith(spec)})
		if got := webhook(t, "", "check", "-o=json", ".").expect(t, exitDenied).stdoutHas(t, "it has the variable").stderrHas(t, "it has the variable").findings(t); len(got) != 1 || got[0].Rule != "config-range" {
			t.Errorf("%s: %+v", spec, got)
		}
	}
}

func TestAPlanSaysThatTheBaseHasMovedOn(t *testing.T) {
	for changed, isSaid := range map[string]bool{"apps/zk.yaml": true, "site/apps.yaml": true, "notes.yaml": false} {
		enterBranch(t, merged(fiveInApps, files{"notes.yaml": "a: b\n"}))
		git(t, "checkout", "-q", "main")
		commit(t, "", files{changed: contentOf(t, changed) + "# later\n"})
		git(t, "checkout", "-q", "change")
		if got := planBranch(t, "-o=markdown").expect(t, 0); strings.Contains(got.stdout, "since the merge base") != isSaid {
			t.Errorf("%s:\n%s", changed, got.stdout)
		}
	}
}

func TestSubmodules(t *testing.T) {
	enterBranch(t, files{"zk.yaml": sized(5)})
	inner, _ := os.Getwd()
	commit(t, "", files{"zk.yaml": sized(3)})
	git(t, "checkout", "-q", "main")
	enterBranch(t, nil)
	git(t, "submodule", "-q", "add", inner, "shared")
	commit(t, "", nil)
	git(t, "branch", "-f", "main")
	planBranch(t).expect(t, 0).stdoutHas(t, "1 unchanged")
	git(t, "-C", "shared", "checkout", "-q", "change")
	commit(t, "", nil)
	planBranch(t).expect(t, exitDenied).stdoutHas(t, "data-orders-4").neitherStreamHas(t, "incomplete")
	git(t, "submodule", "-q", "deinit", "shared")
	planBranch(t).expect(t, exitDenied).stderrHas(t, "shared: it is a submodule")
	planBranch(t, "--accept=shared").expect(t, 0)
	git(t, "branch", "-f", "main")
	planBranch(t).expect(t, 0).neitherStreamHas(t, "submodule")
}

func TestFilesUnderAGitFilter(t *testing.T) {
	enterBranch(t, nil)
	const rotate = "tr a-zA-Z n-za-mN-ZA-M"
	git(t, "config", "filter.crypt.clean", rotate)
	git(t, "config", "filter.crypt.smudge", rotate)
	commit(t, "", files{".gitattributes": "*.yaml filter=crypt\n*.png filter=crypt\n", "a.yaml": "a: b\n", "zk.yaml": sized(5), "logo.png": "a"})
	git(t, "branch", "-f", "main")
	commit(t, "", files{"logo.png": "b"})
	git(t, "config", "filter.crypt.clean", "touch ran; "+rotate)
	planBranch(t).expect(t, 0).stdoutHas(t, "1 unchanged")
	writeFile(t, ".", "zk.yaml", sized(3)+"\n")
	planBranch(t).expect(t, exitDenied).stderrHas(t, "zk.yaml: it is under a git filter")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the filter has run")
	}
	commit(t, "", files{"zk.yaml": sized(3)})
	planBranch(t).expect(t, exitDenied).stderrHas(t, "zk.yaml: it is under a git filter").neitherStreamHas(t, "a.yaml")
}

func TestLineEndsThatGitConvertsAreNoChange(t *testing.T) {
	enterBranch(t, merged(fiveByFlux, files{".gitattributes": "* text eol=crlf\n", "helmfile.yaml": "releases:\n- name: zookeeper\n"}))
	git(t, "rm", "-rq", "apps", "chart", "site", "helmfile.yaml")
	git(t, "reset", "-q", "--hard")
	if !strings.Contains(contentOf(t, "helmfile.yaml"), "\r\n") {
		t.Fatal("git has converted nothing")
	}
	planBranch(t).expect(t, 0).stdoutHas(t, "0 to update").neitherStreamHas(t, "incomplete")
}

func TestLinksOnBothSides(t *testing.T) {
	enterBranch(t, files{"base/kustomization.yaml": "resources: [../zk.yaml]", "zk.yaml": sized(5), "envs/prod/kustomization.yaml": "namespace: prod\nresources: [shared]"})
	if err := os.Symlink("../../base", "envs/prod/shared"); err != nil {
		t.Fatal(err)
	}
	commit(t, "", nil)
	git(t, "branch", "-f", "main")
	commit(t, "", files{"zk.yaml": sized(3)})
	planBranch(t).expect(t, exitDenied).stdoutHas(t, "prod/orders", "0 to create, 1 to update, 0 to delete").stderrHas(t, "prod/orders")
}

func TestTheSettingsFile(t *testing.T) {
	const name = ".zookeeper-webhook.yaml"
	enterBranch(t, files{"zk.yaml": sized(5)})
	commit(t, "", files{"zk.yaml": sized(4), name: "base: main\nfail-on: [delete-disks]\nnamespace: shop\nrule: {even-ensemble: deny}\n"})
	webhook(t, "", "check", ".").expect(t, exitDenied).stdoutHas(t, "deny: spec.replicas")
	webhook(t, "", "plan", "--rule=even-ensemble=off").expect(t, exitDenied).
		stdoutHas(t, "0 denied").
		stderrHas(t, "pass --accept shop/orders", "the branch changes "+name)
	webhook(t, "", "plan", "--accept=shop/orders").expect(t, exitDenied).stdoutHas(t, "1 denied")
	for text, says := range map[string]string{
		"kubeconfig: a": "cannot be set here", "show-errors: true": "cannot be set here", "fail-no: a": "fail-on", "crd: ../a": "outside the repository",
		"chart: {a: /tmp}": "outside the repository", "state: .": "name a file",
		"output: xml": "use one of", "releases: [{name: a}]": "each with name and chart", "a: [": name + ":1",
	} {
		writeFile(t, ".", name, text)
		webhook(t, "", "check", ".").expect(t, exitFailed).stderrHas(t, says)
	}
	writeFile(t, ".", name, "pull-charts: true")
	webhook(t, "", "check", ".").expect(t, 0).stderrHas(t, "counts only with --base")
}

func TestAPlanAnnotatesAPullRequest(t *testing.T) {
	enterBranch(t, files{"zk.yaml": sized(5), "helmfile.yaml": "# zookeeper"})
	commit(t, "", files{"zk.yaml": sized(3), "helmfile.yaml": "# zookeeper 2"})
	planBranch(t, "-o=github").expect(t, exitDenied).stdoutHas(t,
		"::warning file=zk.yaml,line=6,col=1,title=delete-disks::spec.replicas: ZookeeperCluster orders: the PVCs", "::warning file=helmfile.yaml,title=incomplete::")
}

func TestAPlanAllowsForToolsThatReplaceOrRecreate(t *testing.T) {
	const unsized = "spec: {pod: {terminationGracePeriodSeconds: 60}, persistence: {reclaimPolicy: Delete}}"
	const lastApplied = `  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{}}'}` + "\n"
	manifest := files{"apps/zk.yaml": ordersWith(inKafka + "\n" + unsized)}
	marked := func(pair string) files {
		return files{"apps/zk.yaml": ordersWith(inKafka + "\n" + annotated(pair) + "\n" + unsized)}
	}
	byArgo := func(options string) files {
		return merged(manifest, files{"app.yaml": argoApp("orders", "source: {path: apps}", "syncPolicy: {syncOptions: ["+options+"]}")})
	}
	byFlux := func(spec string) files {
		return merged(chartWith(manifest["apps/zk.yaml"]), files{"release.yaml": fluxRelease(spec)})
	}
	const stays, shrinks, goes = "", "data-orders-3 and data-orders-4 are deleted", "data-orders-0"
	for name, c := range map[string]struct {
		manager, metadata string
		files             files
		effect, note      string
	}{
		"Argo CD merges":              {"argocd-controller", lastApplied, byArgo(""), stays, ""},
		"Argo CD replaces":            {"argocd-controller", lastApplied, byArgo("Replace=true"), shrinks, ""},
		"Argo CD recreates":           {"argocd-controller", "", byArgo("Replace=true, Force=true"), goes, "creates it again"},
		"the object asks for that":    {"argocd-controller", "", marked("argocd.argoproj.io/sync-options: 'Force=true,Replace=true'"), goes, "creates it again"},
		"the Application is not here": {"argocd-controller", "", manifest, shrinks, "cannot tell"},
		"a hook of Helm":              {"helm", "", marked("helm.sh/hook: post-upgrade"), goes, "helm.sh/hook"},
		"kubectl knows no hooks":      {"kubectl-client-side-apply", lastApplied, marked("helm.sh/hook: post-upgrade"), stays, ""},
		"Flux forces":                 {"helm-controller", "", byFlux("upgrade: {force: true}"), shrinks, ""},
		"the HelmRelease is not here": {"helm-controller", "", manifest, shrinks, ""},
	} {
		t.Run(name, func(t *testing.T) {
			// Someone has scaled it up by hand.
			dump := sized(5, inKafka, asStored+c.metadata+"  managedFields: ["+entry(c.manager, "Update", "")+", "+entry("kubectl-patch", "Update", "'f:replicas': {}")+"]")
			old := folderWith(t, "dump.yaml", dump)
			useHelm(t)
			enterRepository(t, c.files)
			got := webhook(t, "", "plan", "--old", old, "--fail-on=delete-disks", ".")
			if c.effect == stays {
				got.expect(t, 0).neitherStreamHas(t, "delete-disks")
			} else {
				got.expect(t, exitDenied).stdoutHas(t, c.effect, c.note)
			}
		})
	}
}
