package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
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
	// unusable has the texts that it rests on beyond its installation.
	unusable []string
	err      error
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
		if _, noChart := os.Stat(filepath.Join(inRepository, manifest.ChartFile)); err == nil && (noChart == nil || !manifest.IsFolder(inRepository)) {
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
		return nil, isOurs, cannot("the chart %s is not in the repository: pass --chart %s=DIR", plaintext.Quote(name), plaintext.Clip(name, maxName))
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
	rel.kubernetesVersion = r.KubernetesVersion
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
		source := rel.tree.unrendered(rel.path, "", slices.Concat(rel.texts(), rel.unusable, []string{rel.version, fmt.Sprint(o.Object["spec"])})...)
		source.File, source.Name = rel.locate("kind").File, name
		return failed(source, err)
	}
	origin := rel.origin(ctx, func(*manifest.Object) manifest.Spot { return rel.locate("kind") })
	origin.Name = name
	result := Result{Inputs: []Input{{File: manifest.Rendered(o.File().Path, o.File().Relative, text, origin)}}}
	if have := rel.chart.metadata.Version; exactVersion.MatchString(rel.version) && strings.TrimPrefix(rel.version, "v") != strings.TrimPrefix(have, "v") {
		result.Notes = []string{fmt.Sprintf("%s asks for version %s of its chart, and was rendered with %s", name, rel.version, plaintext.Quote(have))}
	}
	if rel.chartName != "" {
		const reason = "it changes its chart's version, and only one is at hand: render each side with its own, and compare them with --old"
		source := rel.tree.unrendered(rel.path, reason, rel.version)
		source.File, source.Name = rel.locate("kind").File, name
		result.standIns = []standIn{{source, rel.chart.metadata.Version}}
	}
	return result
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)

// locate finds a field of the release's own object, which may come from an overlay.
func (rel *release) locate(path string) manifest.Spot {
	return rel.locatorAt(rel.object, fieldpath.Parse(path))(nil)
}

func (rel *release) locatorAt(o *manifest.Object, root fieldpath.Path) locator {
	return func(path fieldpath.Path) manifest.Spot {
		rel.renderer.locating.Lock()
		defer rel.renderer.locating.Unlock()
		return o.Source(root.Join(path))
	}
}

// addValuesAt takes a mapping in an object, or a string of YAML.
func (rel *release) addValuesAt(o *manifest.Object, at fieldpath.Path) error {
	value, steps := fieldpath.Lookup(o.Object, at)
	text, isText := value.(string)
	switch locate := rel.locatorAt(o, at); {
	case steps < len(at):
	case isText:
		more, err := valuesIn(manifest.Rendered(nameOf(o), "", text, nil), func(inner *manifest.Object) locator {
			return func(path fieldpath.Path) manifest.Spot { return embedded(locate(nil), inner)(path) }
		})
		rel.values, rel.unusable = append(rel.values, more...), append(rel.unusable, text)
		return err
	default:
		rel.values = append(rel.values, values{content: value, locate: locate})
	}
	return nil
}

// addValuesFile takes a file of the repository, or of a chart that is elsewhere.
func (rel *release) addValuesFile(name string, isInChart, mayBeMissing bool) error {
	folder, repository := rel.tree.repository.Root, rel.tree.repository
	if isInChart && rel.chart == nil {
		return nil
	}
	if isInChart {
		folder, repository = rel.chart.path, rel.chart.repository
	}
	file, err := repository.Open(filepath.Join(folder, filepath.FromSlash(name)))
	if isInChart && rel.chart.files[path.Clean(name)] != nil && err != nil {
		file, err = manifest.Read(name, bytes.NewReader(rel.chart.files[path.Clean(name)]))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayBeMissing && !strings.Contains(name, "://"):
		return nil
	case err != nil:
		return cannot("its values file %s is not in the repository: %s", redact.Quote(name), pipeIn)
	}
	rel.renderer.used.Insert(file.Path)
	more, err := valuesInFile(file, rel.tree.shown(file.Path))
	rel.values, rel.unusable = append(rel.values, more...), append(rel.unusable, file.Text())
	return err
}

// find returns the objects with a name whose kind contains a word, from the release's own file or overlay, or else
// from any file in the paths. Those that name another namespace are left out.
func (rel *release) find(kind, name string) (matches []*manifest.Object) {
	add := func(objects []*manifest.Object) {
		for _, o := range objects {
			namespace := cmp.Or(o.GetNamespace(), rel.object.GetNamespace())
			if strings.Contains(o.GetKind(), kind) && o.GetName() == name && namespace == cmp.Or(rel.object.GetNamespace(), namespace) {
				matches = append(matches, o)
			}
		}
	}
	if add(rel.beside); matches != nil {
		return matches
	}
	paths := slices.Clone(rel.renderer.passedOver)
	for _, f := range rel.renderer.found {
		paths = append(paths, f.File.Path)
	}
	for _, path := range paths {
		if file, _ := rel.tree.repository.Open(path); strings.Contains(file.Text(), name) && strings.Contains(file.Text(), kind) {
			file.Path = path
			add(objectsIn(file))
		}
	}
	// Each environment may have one of that name, beside its own release.
	isBeside := func(o *manifest.Object) bool {
		return filepath.Dir(o.File().Path) == filepath.Dir(rel.object.File().Path)
	}
	if slices.ContainsFunc(matches, isBeside) {
		return slices.DeleteFunc(matches, func(o *manifest.Object) bool { return !isBeside(o) })
	}
	return matches
}
