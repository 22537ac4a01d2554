package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

type helmReleaseSpec struct {
	ReleaseName, TargetNamespace string
	Chart                        struct {
		Spec struct {
			Chart, Version           string
			SourceRef                struct{ Kind, Name string }
			ValuesFiles              []string
			IgnoreMissingValuesFiles bool
		}
	}
	ChartRef   struct{ Kind, Name string }
	ValuesFrom []valuesReference
	// PostRenderers have the fields patches and images of a kustomization.
	PostRenderers  []struct{ Kustomize map[string]any }
	CommonMetadata struct{ Labels, Annotations map[string]string }
}

type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Optional                          bool
}

func newHelmRelease(o *manifest.Object, t *tree) *release {
	spec := decodeSpec[helmReleaseSpec](o)
	chart := spec.Chart.Spec
	rel := &release{object: o, tree: t, registry: chart.SourceRef.Name, configure: spec.configure}
	if chart.SourceRef.Kind == "GitRepository" || chart.SourceRef.Kind == "Bucket" {
		rel.chartPath = chart.Chart
	} else {
		rel.chartName, rel.version = cmp.Or(chart.Chart, spec.ChartRef.Name), chart.Version
	}
	return rel
}

// configure follows helm-controller: files, then references, then the values in the object, each over those before.
func (spec helmReleaseSpec) configure(rel *release) (err error) {
	o, chart := rel.object, spec.Chart.Spec
	rel.namespace = cmp.Or(spec.TargetNamespace, o.GetNamespace(), rel.renderer.Namespace)
	rel.name = cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+o.GetName(), "-"))
	if len(chart.ValuesFiles) > 0 {
		rel.values, rel.replacesOwnValues = nil, true
	}
	for _, name := range chart.ValuesFiles {
		err = cmp.Or(err, rel.addValuesFile(name, rel.chartPath == "", chart.IgnoreMissingValuesFiles))
	}
	for _, reference := range spec.ValuesFrom {
		err = cmp.Or(err, reference.addTo(rel))
	}
	if spec.ChartRef.Name != "" {
		// It has the chart's version.
		for _, source := range rel.find(spec.ChartRef.Kind, spec.ChartRef.Name) {
			rel.version += fmt.Sprint(source.Object["spec"])
		}
	}

	for _, renderer := range spec.PostRenderers {
		if len(renderer.Kustomize) > 0 {
			rel.postRenderers = append(rel.postRenderers, renderer.Kustomize)
		}
	}
	if common := spec.CommonMetadata; len(common.Labels)+len(common.Annotations) > 0 {
		rel.postRenderers = append(rel.postRenderers, map[string]any{
			"labels": []map[string]any{{"pairs": common.Labels}}, "commonAnnotations": common.Annotations,
		})
	}
	return cmp.Or(err, rel.addValuesAt(o, fieldpath.Parse("spec.values")))
}

func (reference valuesReference) addTo(rel *release) error {
	matches := rel.find(reference.Kind, reference.Name)
	for _, o := range matches {
		rel.otherInputs = append(rel.otherInputs, o.Text())
	}
	what := plaintext.Clip(reference.Kind, maxName) + " " + plaintext.Quote(reference.Name)
	switch {
	case reference.Kind != "ConfigMap":
		return cannot("it takes values from the %s: %s", what, pipeIn)
	case len(matches) != 1:
		// Even an optional one may exist in the cluster.
		return cannot("it takes values from the %s, and the paths have %d of that name: %s", what, len(matches), pipeIn)
	}
	at := fieldpath.Parse("data").Key(cmp.Or(reference.ValuesKey, valuesFile))
	value, steps := fieldpath.Lookup(matches[0].Object, at)
	switch {
	case steps < len(at) && !reference.Optional:
		return broken("the %s has no key %s", what, plaintext.Quote(at.Last().Name))
	case steps < len(at) || reference.TargetPath == "":
		return rel.addValuesAt(matches[0], at)
	}
	set := values{content: value, locate: rel.locatorAt(matches[0], at), flag: "--set", key: reference.TargetPath}
	if text := fmt.Sprint(value); len(text) > 1 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
		set.flag, set.content = "--set-string", text[1:len(text)-1]
	}
	rel.values = append(rel.values, set)
	return nil
}
