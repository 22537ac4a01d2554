package render

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

type applicationSpec struct {
	Source      applicationSource
	Sources     []applicationSource
	Destination struct{ Namespace string }
}

type applicationSource struct {
	RepoURL, Path, Chart, TargetRevision string
	Helm                                 struct {
		ReleaseName, Namespace  string
		ValueFiles              []string
		IgnoreMissingValueFiles bool
		Parameters              []struct {
			Name, Value string
			ForceString bool
		}
		FileParameters []struct{ Name string }
	}
}

func newApplications(o *manifest.Object, t *tree) (releases []*release) {
	spec := decodeSpec[applicationSpec](o)
	add := func(source applicationSource, at fieldpath.Path) {
		if source.Chart+source.Path == "" {
			return
		}
		rel := &release{object: o, tree: t, chartPath: source.Path, registry: source.RepoURL}
		if source.Chart != "" {
			rel.chartName, rel.chartPath, rel.version = source.Chart, "", source.TargetRevision
		}
		rel.configure = func(rel *release) error {
			rel.namespace = cmp.Or(source.Helm.Namespace, spec.Destination.Namespace, rel.renderer.Namespace)
			return source.configure(rel, at.Child("helm"))
		}
		releases = append(releases, rel)
	}
	for i, source := range spec.Sources {
		add(source, fieldpath.Parse("spec.sources").Index(i))
	}
	if len(spec.Sources) == 0 {
		add(spec.Source, fieldpath.Parse("spec.source"))
	}
	return releases
}

// A file that starts with $NAME/ is in the source of that name, which is taken to be this repository.
var fromRoot = regexp.MustCompile(`^(?:\$[\w-]+)?/`)

// configure follows Argo CD: files, then valuesObject or else values, then parameters, each over those before.
func (source applicationSource) configure(rel *release, at fieldpath.Path) (err error) {
	o, helm := rel.object, source.Helm
	rel.name = cmp.Or(helm.ReleaseName, o.GetName())
	for _, name := range helm.ValueFiles {
		inRepository := fromRoot.ReplaceAllString(name, "")
		err = cmp.Or(err, rel.addValuesFile(inRepository, inRepository == name, helm.IgnoreMissingValueFiles))
	}
	inline := at.Child("valuesObject")
	if _, steps := fieldpath.Lookup(o.Object, inline); steps < len(inline) {
		inline = at.Child("values")
	}
	err = cmp.Or(err, rel.addValuesAt(o, inline))
	for i, parameter := range helm.Parameters {
		locate := rel.locatorAt(o, at.Child("parameters").Index(i).Child("value"))
		set := values{content: parameter.Value, flag: "--set", key: parameter.Name, locate: locate}
		if parameter.ForceString {
			set.flag = "--set-string"
		}
		if !strings.HasPrefix(parameter.Value, "{") {
			// To Helm a comma would start the next setting.
			set.content = strings.ReplaceAll(strings.ReplaceAll(parameter.Value, `\,`, ","), ",", `\,`)
		}
		rel.values = append(rel.values, set)
	}
	if len(helm.FileParameters) > 0 {
		return cannot("it has fileParameters: %s", pipeIn)
	}
	return err
}
