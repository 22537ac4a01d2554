package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// release is an object that installs a chart: a HelmRelease, or one source of an Application.
type release struct {
	object *manifest.Object
	tree   *tree
	// chartName is the chart's name in a registry. chartPath is its folder in a git repository.
	chartName, chartPath, version string
	// registry is what the object calls the place that has the chart.
	registry string
	// configure fills in the names and the values. It returns why some of those cannot be known.
	configure func(*release) error

	// path is the real one of the file or the kustomization that holds the object, and beside has that file's objects.
	path     string
	beside   []*manifest.Object
	renderer *renderer
	installation
	// otherInputs has the texts that it rests on beyond its installation.
	otherInputs []string
	err         error
}

func releasesOf(o *manifest.Object, t *tree) []*release {
	switch kind := o.GroupVersionKind(); {
	case kind.Group == "helm.toolkit.fluxcd.io" && kind.Kind == "HelmRelease":
		return []*release{newHelmRelease(o, t)}
	case kind.Group == "argoproj.io" && kind.Kind == "Application":
		return newApplications(o, t)
	}
	return nil
}

// releasesIn also notes the objects that may make a cluster in a way that is not rendered.
func (r *renderer) releasesIn(file *manifest.File, t *tree, path string, result *Result) (releases []*release) {
	if !releaseKind.MatchString(file.Text()) {
		return nil
	}
	objects := objectsIn(file)
	for _, o := range objects {
		if r.Search.TakesDumps && o.GetResourceVersion() != "" {
			// A dump has the clusters themselves.
			continue
		}
		for _, rel := range releasesOf(o, t) {
			rel.path, rel.beside, rel.renderer = path, objects, r
			releases = append(releases, rel)
		}
		if reason := whyNotFollowed(o); reason != "" {
			source := t.unrendered(path, reason+": "+pipeIn, fmt.Sprint(o.Object["spec"]))
			source.File, source.Name = cmp.Or(o.Source(fieldpath.Parse("kind")).File, source.File), nameOf(o)
			result.Unrendered = append(result.Unrendered, source)
		}
	}
	return releases
}

func whyNotFollowed(o *manifest.Object) string {
	mentions := func(test func(string) bool, path string) bool {
		value, steps := fieldpath.Lookup(o.Object, fieldpath.Parse(path))
		return steps == len(fieldpath.Parse(path)) &&
			slices.ContainsFunc(fieldpath.Scalars(value), func(leaf fieldpath.Leaf) bool { return test(leaf.Text) })
	}
	switch o.GroupVersionKind().GroupKind().String() {
	case "ApplicationSet.argoproj.io":
		if mentions(isOurName, "spec.template.spec") {
			return "it makes Applications from a template"
		}
	case "Kustomization.kustomize.toolkit.fluxcd.io", "Application.argoproj.io":
		if mentions(manifest.MentionsJudgedKind, "spec.patches") || mentions(manifest.MentionsJudgedKind, "spec.source.kustomize") {
			return "it patches a cluster itself, outside any kustomization.yaml"
		}
	}
	return ""
}

func nameOf(o *manifest.Object) string {
	return plaintext.Clip(o.GetKind()+" "+strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/"), 2*maxName)
}

// decodeSpec passes over a field of the wrong type, which the tool's own CRD will refuse.
func decodeSpec[Spec any](o *manifest.Object) (spec Spec) {
	if encoded, err := json.Marshal(o.Object["spec"]); err == nil {
		_ = json.Unmarshal(encoded, &spec)
	}
	return spec
}

// chartOfRelease finds the chart. Without one, isOurs is a guess, and err says what to do.
func (r *renderer) chartOfRelease(rel *release) (_ *chart, isOurs bool, err error) {
	name, repository := cmp.Or(rel.chartName, path.Base(rel.chartPath)), rel.tree.repository
	source := r.Charts[name]
	if source != "" {
		repository = manifest.RepositoryOf(source)
	}
	if rel.chartPath != "" {
		inRepository, err := rel.tree.repository.Resolve(filepath.Join(rel.tree.repository.Root, filepath.FromSlash(rel.chartPath)))
		_, noChart := os.Stat(filepath.Join(inRepository, manifest.ChartFile))
		if err == nil && (noChart == nil || !manifest.IsFolder(inRepository)) {
			source, repository = inRepository, rel.tree.repository
		} else if err == nil {
			// An Application's folder of manifests is found by itself.
			return nil, false, nil
		}
	}
	if source == "" && !strings.Contains(rel.registry, "bitnami") {
		source = r.chartCalled(name)
	}
	// Some charts render whatever objects their values hold.
	holdsCluster := manifest.DeclaresJudgedKind(fmt.Sprint(rel.object.Object["spec"]))
	if source == "" {
		isOurs = holdsCluster || isOurName(name+" "+rel.registry) || setsOurValues(rel.object.Text()) && !companionName.MatchString(name)
		return nil, isOurs, cannot("the chart %s is not in the repository: pass %s", plaintext.Quote(name), chartFlag(name, "DIR"))
	}
	c, err := r.charts.load(source, repository)
	if holdsCluster {
		c, err = r.charts.loadWhole(source, repository)
	}
	return c, holdsCluster || c.mayMakeCluster || err != nil && isOurName(name), err
}

// chartCalled returns the only chart of that name in the paths, for a release that installs it from a registry.
func (r *renderer) chartCalled(name string) (only string) {
	for _, at := range r.chartFolders {
		if c, _ := r.charts.load(at.what, at.tree.repository); c.metadata.Name == name {
			if only != "" {
				return ""
			}
			only = at.what
		}
	}
	return only
}

// prepare gathers a release's chart and values, and reports whether it can make a cluster.
func (r *renderer) prepare(rel *release) (isOurs bool) {
	rel.chart, isOurs, rel.err = r.chartOfRelease(rel)
	if !isOurs {
		return false
	}
	rel.kubernetesVersion, rel.workspace = r.KubernetesVersion, r.Workspace
	if rel.chart != nil {
		r.used.Insert(rel.chart.path)
		rel.values = ownValues(rel.chart, rel.tree)
	}
	rel.err = cmp.Or(rel.err, rel.configure(rel))
	return true
}

func (r *renderer) renderRelease(ctx context.Context, rel *release) Result {
	o, name := rel.object, nameOf(rel.object)
	text, err := "", rel.err
	if err == nil {
		text, err = rel.render(ctx)
	}
	if err != nil {
		inputs := slices.Concat(rel.texts(), rel.otherInputs, []string{rel.version, fmt.Sprint(o.Object["spec"])})
		source := rel.tree.unrendered(rel.path, "", inputs...)
		source.File, source.Name = rel.locate("kind").File, name
		return r.withError(failed(source, rel.explain(err)), err)
	}
	origin := rel.origin(ctx, func(*manifest.Object) manifest.Spot { return rel.locate("kind") })
	origin.Name = name
	result := Result{Inputs: []Input{{File: manifest.Rendered(o.File().Path, o.File().Relative, text, origin)}}}
	have := rel.chart.metadata.Version
	if exactVersion.MatchString(rel.version) && strings.TrimPrefix(rel.version, "v") != strings.TrimPrefix(have, "v") {
		result.Notes = []string{fmt.Sprintf("%s asks for version %s of its chart, and was rendered with %s",
			name, rel.version, plaintext.Quote(have))}
	}
	if rel.chartName != "" {
		const reason = "it changes its chart's version, and only one is at hand: render each side with its own, and compare them with --old"
		source := rel.tree.unrendered(rel.path, reason, rel.version)
		source.File, source.Name = rel.locate("kind").File, name
		result.standIns = []standIn{{source, have}}
	}
	return result
}

// explain describes a refusal, and passes any other error on. The values come from objects, so no command of Helm's
// can repeat the rendering.
func (rel *release) explain(err error) error {
	refused, is := errors.AsType[*refusal](err)
	if !is {
		return err
	}
	command := []string{"webhook check --show-errors", pathArgument(rel.tree.given)}
	for _, name := range slices.Sorted(maps.Keys(rel.renderer.Charts)) {
		command = append(command, chartFlag(name, plaintext.ShellWord(manifest.Shown(rel.renderer.Charts[name]))))
	}
	return broken("%s", rel.chart.describeRefusal(refused, strings.Join(command, " ")))
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
