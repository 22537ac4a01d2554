package render

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// overlay is a kustomization that no other builds on, and that can make a cluster.
type overlay struct {
	root *overlays.Kustomization
	tree *tree
	// parts has the root and all that it builds on.
	parts []*overlays.Kustomization
	// resources has the files that may make a cluster.
	resources map[string]*manifest.File
	// missing has the reasons why some of its clusters may be absent from what is rendered.
	missing []string
}

// overlays returns those to render, and the real paths of the files that are judged through them.
func (r *renderer) overlays() (roots []*overlay, claimed sets.Set[string]) {
	candidates := slices.Clone(r.kustomizations)
	for _, f := range r.found {
		for _, k := range r.index.Patchers(f.File) {
			candidates = append(candidates, placed[*overlays.Kustomization]{k, f.tree})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c placed[*overlays.Kustomization]) bool {
		return c.what.IsComponent || r.Search.Excludes(c.tree.shown(c.what.File.Path))
	})
	isBase := sets.New[*overlays.Kustomization]()
	for _, c := range candidates {
		isBase.Insert(r.index.Closure(c.what)[1:]...)
	}

	claimed = sets.New[string]()
	reached := sets.New[*overlays.Kustomization]()
	// The second pass is for kustomizations that build on each other, which kustomize will refuse.
	for _, takesBases := range []bool{false, true} {
		for _, c := range candidates {
			if reached.Has(c.what) || isBase.Has(c.what) && !takesBases {
				continue
			}
			o := r.newOverlay(c)
			reached.Insert(o.parts...)
			if len(o.resources)+len(o.missing) == 0 && !slices.ContainsFunc(o.parts, patchesACluster) {
				continue
			}
			roots = append(roots, o)
			for _, k := range o.parts {
				claimed.Insert(k.Resources...)
				r.used.Insert(k.ConfigFiles...)
				for _, patch := range k.Patches {
					claimed.Insert(patch.Path)
				}
			}
		}
	}
	return roots, claimed
}

func patchesACluster(k *overlays.Kustomization) bool {
	return slices.ContainsFunc(k.Patches, overlays.Patch.IsForACluster)
}

func (r *renderer) newOverlay(c placed[*overlays.Kustomization]) *overlay {
	o := &overlay{root: c.what, tree: c.tree, parts: r.index.Closure(c.what), resources: map[string]*manifest.File{}}
	for _, k := range o.parts {
		for _, path := range k.Resources {
			// kustomize will report a file that cannot be read.
			if file, _ := k.Repository.Open(path); r.mayMakeCluster(file, c.tree) {
				o.resources[path] = file
			}
		}
	}
	// A remote base may hold anything, so it is named only if it or its surroundings speak of a cluster.
	isAskedFor := c.what.Folder() == c.tree.resolved && len(r.kustomizations) == 1
	expectsCluster := len(o.resources) == 0 && (isAskedFor || slices.ContainsFunc(o.parts, patchesACluster))
	for _, k := range o.parts {
		for _, absent := range k.Absent {
			isBase := absent.Entry == absent.Text
			if isOurName(absent.Text) || expectsCluster || isBase && o.holdsCluster(k) {
				o.missing = append(o.missing, absent.Reason)
			}
		}
	}
	return o
}

// holdsCluster reports whether a kustomization itself lists or patches one.
func (o *overlay) holdsCluster(k *overlays.Kustomization) bool {
	return patchesACluster(k) || slices.ContainsFunc(k.Resources, func(path string) bool { return o.resources[path] != nil })
}

func (r *renderer) mayMakeCluster(file *manifest.File, t *tree) bool {
	if !manifest.MayConcernUs(file.Text()) {
		return false
	}
	if r.seemsToMakeCluster(file.Text()) && !parses(file) {
		return true
	}
	return slices.ContainsFunc(objectsIn(file), func(o *manifest.Object) bool {
		_, isNearMiss := o.NearMiss()
		return o.IsJudged() || isNearMiss ||
			slices.ContainsFunc(releasesOf(o, t), func(rel *release) bool { _, isOurs, _ := r.chartOfRelease(rel); return isOurs })
	})
}

// inputs returns the texts that its clusters rest on, as far as they are at hand.
func (o *overlay) inputs() (texts []string) {
	for _, k := range o.parts {
		if k == o.root || len(k.Absent) > 0 || o.holdsCluster(k) {
			texts = append(texts, k.File.Text())
			for _, patch := range k.Patches {
				texts = append(texts, patch.Content().Text())
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(o.resources)) {
		texts = append(texts, o.resources[path].Text())
	}
	return texts
}

type overlayResult struct {
	Result
	releases []*release
}

func (r *renderer) renderOverlay(ctx context.Context, o *overlay) (result overlayResult) {
	path := o.root.File.Path
	if len(o.missing) > 0 {
		result.Unrendered = append(result.Unrendered, o.tree.unrendered(path, o.missing[0]+": "+pipeIn, o.inputs()...))
		if len(o.resources) == 0 {
			return result
		}
	}
	text, err := kustomizeJob{o.root.Repository, o.root.Folder(), o.withoutAbsent()}.run(ctx)
	if err != nil {
		if len(o.missing) == 0 {
			result.Result = r.withError(failed(o.tree.unrendered(path, "", o.inputs()...), o.explain(err)), err)
		}
		return result
	}
	file := manifest.Rendered(o.tree.shown(path), o.tree.relative(path), text, &manifest.Origin{Trace: r.overlayTracer(o)})
	result.Inputs = []Input{{File: file}}
	result.releases = r.releasesIn(file, o.tree, path, &result.Result)
	return result
}

// explain looks for a file that cannot be parsed, since kustomize would name neither its line nor the cause.
func (o *overlay) explain(err error) error {
	var files []*manifest.File
	for _, k := range o.parts {
		files = append(files, k.File)
		for _, patch := range k.Patches {
			if patch.Path != "" {
				files = append(files, patch.Content())
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(o.resources)) {
		files = append(files, o.resources[path])
	}
	for _, file := range files {
		for document, parseErr := range file.Documents() {
			if parseErr != nil {
				return unparsed(o.tree.shown(file.Path), document, parseErr)
			}
		}
	}
	return o.describeRefusal(err)
}

var kindLine = regexp.MustCompile(`(?m)^\W*kind\W+(\w+)`)

// withoutAbsent returns the kustomizations without what cannot be followed, so that a remote base of some other
// application hides no cluster. The patches of other kinds go too, since they may be for objects that are now gone.
func (o *overlay) withoutAbsent() map[string]string {
	if !slices.ContainsFunc(o.parts, func(k *overlays.Kustomization) bool { return len(k.Absent) > 0 }) {
		return nil
	}
	edited := map[string]string{}
	for _, k := range o.parts {
		dropped := sets.New[string]()
		for _, absent := range k.Absent {
			dropped.Insert(absent.Entry)
		}
		for _, patch := range k.Patches {
			text := patch.Content().Text()
			if patch.Target == nil && kindLine.MatchString(text) && !manifest.MayConcernUs(text) {
				dropped.Insert(patch.Entry)
			}
		}
		var fields map[string]any
		if yaml.Unmarshal([]byte(k.File.Text()), &fields) != nil {
			continue
		}
		delete(fields, "helmCharts")
		for _, name := range []string{"resources", "bases", "generators", "patches", "patchesStrategicMerge"} {
			if entries, isList := fields[name].([]any); isList {
				fields[name] = slices.DeleteFunc(entries, func(entry any) bool {
					return slices.ContainsFunc(fieldpath.Scalars(entry),
						func(leaf fieldpath.Leaf) bool { return leaf.Text != "" && dropped.Has(leaf.Text) })
				})
			}
		}
		if encoded, err := json.Marshal(fields); err == nil {
			edited[k.File.Path] = string(encoded)
		}
	}
	return edited
}
