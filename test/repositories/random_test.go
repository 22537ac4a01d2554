package repositories

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

type files map[string]string

var sites = []string{"live", "trial"}

func kustomization(name, path string, spec ...string) string {
	return fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./%s
%s`, name, path, strings.Join(spec, ""))
}

const prunes = "  prune: true\n"

func bootstrap(site string) string { return kustomization("flux-system", "sites/"+site, prunes) }

func configMap(name, namespace, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: %s}\ndata:\n  %s\n", name, namespace, data)
}

func cluster(name, replicas, annotations string) string {
	return fmt.Sprintf(`apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: %s
  annotations: {%s}
spec:
  replicas: %s
  pod: {terminationGracePeriodSeconds: 60}
  persistence: {reclaimPolicy: Delete}
`, name, annotations, replicas)
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomRepository has two sites, which deploy the same two applications, each in a way of its own.
func randomRepository(r *rand.Rand) files {
	f := files{}
	size := func() string { return pick(r, "5", "7") }
	for _, app := range []string{"orders", "search"} {
		base, isRelease := "apps/"+app+"/base/", r.IntN(2) == 0
		patch := `{target: {kind: ZookeeperCluster}, patch: '[{"op": "add", "path": "/spec/replicas", "value": %s}]'}`
		f[base+"web.yaml"] = configMap("web-"+app, app, "colour: blue")
		f[base+"kustomization.yaml"] = "resources:\n- web.yaml\n- main.yaml\n"
		f[base+"main.yaml"] = cluster(app, pick(r, size(), "${SIZE:=5}"), pick(r, "", "", "kustomize.toolkit.fluxcd.io/prune: disabled"))
		if isRelease {
			chart := "charts/" + app + "/"
			patch = `{target: {kind: HelmRelease}, patch: '[{"op": "add", "path": "/spec/values", "value": {"size": %s}}]'}`
			f[chart+"Chart.yaml"], f[chart+"values.yaml"] = "{apiVersion: v2, name: "+app+", version: 1.0.0}\n", "enabled: true\nsize: "+size()+"\n"
			f[chart+"templates/main.yaml"] = pick(r, "{{ if .Values.enabled }}\n", "{{ if .Capabilities.APIVersions.Has \"zookeeper.pravega.io/v1beta1\" }}\n") +
				cluster(pick(r, app, "{{ .Release.Name }}"), "{{ .Values.size }}", pick(r, "", "", "helm.sh/resource-policy: keep")) + "{{ end }}\n"
			f[base+"main.yaml"] = fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: %s\nspec:\n  interval: 10m\n"+
				"  chart: {spec: {chart: ./%s, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n", app, chart) +
				pick(r, "", "  values: {size: "+size()+"}\n", "  values:\n    size: ${SIZE:=5}\n") + pick(r, "", "  releaseName: main\n") +
				pick(r, "", "  valuesFrom:\n  - {kind: ConfigMap, name: sizes}\n", "  valuesFrom:\n  - {kind: ConfigMap, name: sizes, valuesKey: one, targetPath: size}\n")
			f[base+"sizes.yaml"] = configMap("sizes", app, fmt.Sprintf("values.yaml: 'size: %s'\n  one: '%s'", size(), size()))
			f[base+"kustomization.yaml"] += "- sizes.yaml\n"
		}
		for _, site := range sites {
			overlay := "apps/" + app + "/" + site
			f[overlay+"/kustomization.yaml"] = "resources:\n- ../base\n" + pick(r, "", "patches:\n- "+fmt.Sprintf(patch, size())+"\n")
			namespace := "  targetNamespace: " + app + "\n"
			if r.IntN(2) == 0 {
				f[overlay+"/kustomization.yaml"], namespace = f[overlay+"/kustomization.yaml"]+"namespace: "+app+"\n", ""
			}
			f["sites/"+site+"/"+app+".yaml"] = kustomization(app, overlay, pick(r, prunes, prunes, prunes, "  prune: false\n"), namespace,
				pick(r, "", "", "  patches:\n  - "+fmt.Sprintf(patch, size())+"\n"),
				pick(r, "  postBuild:\n    substitute: {SIZE: '"+size()+"'}\n", "  postBuild:\n    substituteFrom: [{kind: ConfigMap, name: vars}]\n"))
			f["sites/"+site+"/"+app+"-namespace.yaml"] = "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + app + "}\n"
			f["sites/"+site+"/vars.yaml"] = configMap("vars", "flux-system", "SIZE: '"+size()+"'")
		}
	}
	for _, site := range sites {
		f["sites/"+site+"/sync.yaml"] = bootstrap(site)
	}
	return f
}

// replacements are edits that know nothing of the structure.
var replacements = [][2]string{
	{`\b[57]\b`, "3"}, {`\b[57]\b`, "3"}, {`\b5\b`, "7"}, {`(?m)^- .*\n`, ""}, {`(?m)^.+\n`, ""}, {`(?m)^  \w+: .*\n`, ""}, {`\b(orders|search|main)\b`, "other"},
	{`/(live|trial)\b`, "/base"}, {`true`, "false"}, {`false`, "true"}, {`(?m)^  interval: .*`, "  storageNamespace: other"},
	{`(?m)^  interval: .*`, "  namePrefix: a-"}, {`(?m)^resources:`, "nameSuffix: -b\nresources:"}, {`annotations: \{.+\}`, "annotations: {}"},
}

// edited returns a copy with one random edit.
func (f files) edited(r *rand.Rand) files {
	result := maps.Clone(f)
	for maps.Equal(result, f) {
		name := pick(r, slices.Sorted(maps.Keys(f))...)
		if strings.HasSuffix(name, "sync.yaml") {
			continue
		}
		switch edit := pick(r, replacements...); r.IntN(12) {
		case 0:
			delete(result, name)
		case 1:
			delete(result, name)
			result[strings.Replace(name, ".yaml", "-moved.yaml", 1)] = f[name]
		default:
			if matches := regexp.MustCompile(edit[0]).FindAllStringIndex(f[name], -1); matches != nil {
				at := pick(r, matches...)
				result[name] = f[name][:at[0]] + edit[1] + f[name][at[1]:]
			}
		}
	}
	return result
}

// editedBeside changes only objects that have nothing to do with a cluster, in the same targets.
func (f files) editedBeside(r *rand.Rand) files {
	result, base, site := maps.Clone(f), "apps/"+pick(r, "orders", "search")+"/base/", "sites/"+pick(r, sites...)+"/"
	switch r.IntN(6) {
	case 0:
		result[base+"web.yaml"] = strings.Replace(f[base+"web.yaml"], "blue", "red", 1)
	case 1:
		result[base+"kustomization.yaml"] = strings.Replace(f[base+"kustomization.yaml"], "- web.yaml\n", "", 1)
	case 2:
		result[base+"kustomization.yaml"] += "- more.yaml\n"
		result[base+"more.yaml"] = configMap("more", "other", "a: b")
	case 3:
		result[site+"vars.yaml"] += "  COLOUR: red\n"
	case 4:
		result[site+"edge.yaml"], result["edge/a.yaml"] = kustomization("edge", "edge", prunes), configMap("a", "edge", "a: b")
	default:
		result[site+"orders.yaml"] = strings.Replace(f[site+"orders.yaml"], "10m", "1h", 1)
	}
	return result
}
