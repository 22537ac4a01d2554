package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
)

var (
	// An Application's sources have a table of their own.
	applicationFields = fieldTable{
		followed: "destination.namespace syncPolicy.syncOptions",
		harmless: "source sources project info revisionHistoryLimit syncPolicy.automated syncPolicy.retry syncPolicy.managedNamespaceMetadata",
	}
	applicationSourceFields = fieldTable{
		followed: `path chart ref directory.recurse directory.include directory.exclude helm.releaseName helm.namespace helm.valueFiles
			helm.ignoreMissingValueFiles helm.values helm.valuesObject helm.parameters helm.fileParameters helm.skipCrds kustomize.namespace
			kustomize.namePrefix kustomize.nameSuffix kustomize.patches kustomize.components kustomize.ignoreMissingComponents
			kustomize.commonLabels kustomize.commonAnnotations`,
		// These two set only images and replicas of Kubernetes' own workloads.
		harmless: "kustomize.images kustomize.replicas name helm.passCredentials helm.skipSchemaValidation helm.skipTests",
	}
)

type applicationSource struct {
	Path, Chart string
	Directory   *struct {
		Recurse          bool
		Include, Exclude string
	}
	Helm struct {
		ReleaseName, Namespace, Values    string
		ValuesObject                      map[string]any
		ValueFiles                        []string
		IgnoreMissingValueFiles, SkipCrds bool
		FileParameters                    []struct{ Name string }
		Parameters                        []struct {
			Name, Value string
			ForceString bool
		}
	}
	Kustomize map[string]any

	// hosts has where its fields are written: in the Application, and then in the files that override it.
	hosts []host
}

type host struct {
	*manifest.Object
	at fieldpath.Path
}

func (t *target) followApplication(o *manifest.Object) {
	var spec struct {
		Destination struct{ Namespace string }
		SyncPolicy  struct{ SyncOptions []string }
	}
	t.classifyFields(o, specField, o.Object["spec"], "", applicationFields, &spec)
	cascades := func(name string) bool { return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io") }
	t.by = tools.Deployer{Tool: tools.ArgoCD, Orphans: !slices.ContainsFunc(o.GetFinalizers(), cascades), SyncOptions: spec.SyncPolicy.SyncOptions}
	sources, _ := valueAt(o, specField.Child("sources")).([]any)
	for i := range sources {
		t.followSource(o, specField.Child("sources").Index(i), i, spec.Destination.Namespace)
	}
	if len(sources) == 0 {
		t.followSource(o, specField.Child("source"), 0, spec.Destination.Namespace)
	}
}

func (t *target) followSource(o *manifest.Object, at fieldpath.Path, index int, namespace string) {
	text := func(name string) string { return stringAt(o, at.Child(name).String()) }
	fields, source, table := asMapping(valueAt(o, at)), applicationSource{hosts: []host{{o, at}}}, applicationSourceFields
	folder, tr := "", t.tree
	if text("chart") != "" {
		table.followed += " repoURL targetRevision"
	} else if t.isOtherRepository(text("repoURL")) {
		tr = nil
	}
	if text("chart") == "" && text("path") != "" {
		folder = t.folderOf(tr, text("path"))
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + o.GetName() + ".yaml"} {
		if f, err := t.open(filepath.Join(folder, name)); err == nil {
			t.read(f)
			overrides, err := t.mappings(f.content())
			t.fail(err)
			for _, override := range overrides {
				fields, source.hosts = chartutil.MergeMaps(fields, override.Object), append(source.hosts, host{override, nil})
			}
		}
	}
	t.classifyFields(o, at, fields, fmt.Sprint("source ", index, " "), table, &source)
	in := &installation{name: cmp.Or(source.Helm.ReleaseName, o.GetName()), namespace: cmp.Or(source.Helm.Namespace, namespace)}
	variables := map[string]string{
		"ARGOCD_APP_NAME": o.GetName(), "ARGOCD_APP_NAMESPACE": namespace, "ARGOCD_APP_PROJECT_NAME": stringAt(o, "spec.project"),
		"ARGOCD_APP_SOURCE_PATH": text("path"), "ARGOCD_APP_SOURCE_REPO_URL": text("repoURL"), "ARGOCD_APP_SOURCE_TARGET_REVISION": text("targetRevision"),
	}
	switch {
	case fields["plugin"] != nil:
		t.markUnsupported(t.tree.root, text("path"), unsupported("it is rendered by a plugin: %s", renderYourself))
	case text("chart") != "" || folder != "" && source.Directory == nil && source.Kustomize == nil && t.exists(filepath.Join(folder, chartFile)):
		// The files of the repository come first, since they may be what makes the chart worth pulling.
		source.addValues(t, &installation{}, folder, variables)
		if folder != "" {
			in.chart = t.withDependencies(t.chartAt(folder, false))
		} else {
			in.chart = t.remoteChart(remoteChart{name: text("chart"), version: text("targetRevision"), url: text("repoURL")})
		}
		if in.chart != nil {
			source.addValues(t, in, folder, variables)
			t.install(in)
		}
	case folder == "":
	case source.Directory == nil && t.kustomizationAt(folder) != nil:
		source.addOverlay(t, folder, namespace)
	default:
		source.addDirectory(t, folder, namespace)
	}
}

// A file that starts with $NAME/ is in the source of that name, which is taken to be this repository.
var fromRoot = regexp.MustCompile(`^(?:\$[\w-]+)?/`)

// addValues follows Argo CD: files, then valuesObject or else values, then parameters, each over those before.
func (source applicationSource) addValues(t *target, in *installation, folder string, variables map[string]string) {
	helm := source.Helm
	expand := func(text string) string {
		return os.Expand(text, func(name string) string {
			if value, isKnown := variables[name]; isKnown || name == "$" {
				return cmp.Or(value, "$")
			}
			return "${" + name + "}"
		})
	}
	for _, written := range helm.ValueFiles {
		if strings.HasPrefix(written, "$ARGOCD_") {
			written = expand(written)
		}
		name := expand(fromRoot.ReplaceAllString(written, ""))
		pattern := filepath.Join(folder, name)
		switch {
		case remote.MatchString(name) || strings.Contains(name, "${"):
			t.fail(unsupported("one of its valueFiles is not in the repository: %s", renderYourself))
			continue
		case fromRoot.MatchString(written):
			pattern = t.inRepository(t.tree, name)
		case folder == "":
			t.addValuesInChart(in, name, helm.IgnoreMissingValueFiles)
			continue
		}
		for _, path := range t.glob(pattern) {
			t.addValuesAt(in, t.tree, path, helm.IgnoreMissingValueFiles)
		}
	}
	if in.flags = []string{"--include-crds=" + fmt.Sprint(!helm.SkipCrds)}; helm.ValuesObject != nil {
		in.values = chartutil.MergeMaps(in.values, helm.ValuesObject)
	} else {
		t.mergeValues(in, manifest.New(t.name(), helm.Values))
	}
	for _, parameter := range helm.Parameters {
		flag, value := "--set=", expand(parameter.Value)
		if parameter.ForceString {
			flag = "--set-string="
		}
		if !strings.HasPrefix(value, "{") {
			// To Helm a comma would start the next setting.
			value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
		}
		in.flags = append(in.flags, flag+parameter.Name+"="+value)
	}
	for _, h := range source.hosts {
		at := h.at.Child("helm")
		in.layers = append(in.layers, manifest.Layer{Host: h.Ref(), At: at.Child("values")}, manifest.Layer{Host: h.Ref(), At: at.Child("valuesObject")})
		for step, parameter := range fieldpath.Children(valueAt(h.Object, at.Child("parameters"))) {
			key := fieldpath.Parse(fmt.Sprint(asMapping(parameter)["name"]))
			in.layers = append(in.layers, manifest.Layer{Host: h.Ref(), At: append(at.Child("parameters"), step).Child("value"), Key: key})
		}
	}
	if len(helm.FileParameters) > 0 {
		t.markUnsupported(cmp.Or(folder, t.tree.root), t.deployer.Text(), unsupported("it has fileParameters: %s", renderYourself))
	}
}

// glob returns a pattern that matches nothing as it is.
func (t *tree) glob(pattern string) (paths []string) {
	start := pattern
	for strings.ContainsAny(start[min(len(t.root), len(start)):], "*?[") {
		start = filepath.Dir(start)
	}
	if folder, _, err := t.resolve(start); err == nil && start != pattern {
		t.walk(folder, func(path string, mode fs.FileMode) bool {
			if !mode.IsDir() && matches(filepath.ToSlash(pattern[len(start):]), filepath.ToSlash(path[len(folder):])) {
				paths = append(paths, path)
			}
			return true
		})
	}
	if paths == nil {
		return []string{pattern}
	}
	return paths
}

// addOverlay edits the kustomization, as Argo CD does. Flux's generator makes the same edits from the same fields.
func (source applicationSource) addOverlay(t *target, folder, namespace string) {
	k, job := t.generated(t.tree, folder, ""), &build{Spec: source.Kustomize, namespace: namespace}
	for _, h := range source.hosts {
		t.addEntries(k, h.Object, h.at.Child("kustomize"), true)
	}
	if target, isSet := job.Spec["namespace"]; isSet {
		job.Spec["targetNamespace"] = target
	}
	for name, to := range map[string]*map[string]string{"commonLabels": &job.CommonMetadata.Labels, "commonAnnotations": &job.CommonMetadata.Annotations} {
		*to = map[string]string{}
		for key, value := range asMapping(job.Spec[name]) {
			(*to)[key] = fmt.Sprint(value)
		}
	}
	t.addKustomization(t.tree, k, job)
}

func (source applicationSource) addDirectory(t *target, folder, namespace string) {
	var include, exclude string
	if source.Directory != nil {
		include, exclude = source.Directory.Include, source.Directory.Exclude
	}
	// In Argo CD's patterns a star matches a slash too.
	flat := strings.NewReplacer("/", "\x00").Replace
	t.walk(folder, func(path string, mode fs.FileMode) bool {
		name, _ := below(folder, path)
		isWanted := manifest.IsManifestName(filepath.Base(path)) || filepath.Ext(name) == ".jsonnet"
		if mode.IsDir() || !isWanted || matches(flat(exclude), flat(name)) || include != "" && !matches(flat(include), flat(name)) {
			return source.Directory != nil && source.Directory.Recurse
		}
		f, err := t.open(path)
		if err != nil {
			return false
		}
		t.read(f)
		if filepath.Ext(name) == ".jsonnet" {
			t.markUnsupported(t.tree.root, t.deployer.Text(), unsupported("it has jsonnet files: %s", renderYourself))
		} else if f.traits != 0 && !strings.Contains(f.content().Text(), "+argocd:skip-file-rendering") {
			placed := *f.content()
			placed.Namespace, placed.Deployer = namespace, t.by
			t.files = append(t.files, Input{&placed, f.err})
		}
		return false
	})
}
