package source

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// Overlays has the kustomizations in some paths, above them, and in their git work trees, since one may name a patch
// anywhere in its own. It is for the commands that take files as they stand.
type Overlays struct {
	side *side
	all  []*kustomization
}

// OverlaysAround reads the kustomizations that may refer to files in the paths.
func OverlaysAround(paths []string) *Overlays {
	x, visited := &Overlays{side: newRun(Options{}).newSide(disk{}, nil)}, sets.New[string]()
	for _, given := range slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == manifest.Stdin }) {
		t, top := x.side.treeOf(disk{}, given), RealPath(given)
		add := func(folder string, mode fs.FileMode) bool {
			if !mode.IsDir() || visited.Has(folder) {
				return false
			}
			if visited.Insert(folder); t.kustomizationAt(folder) != nil {
				x.all = append(x.all, t.kustomizationAt(folder))
			}
			return filepath.Base(folder)[0] != '.' && filepath.Base(folder) != "node_modules"
		}
		if _, isGit := repositoryOf(given); isGit {
			top = t.root
		}
		if !visited.Has(top) {
			t.walk(top, add)
		}
		for folder := top; isInRepository(t.root, folder); folder = filepath.Dir(folder) {
			add(folder, fs.ModeDir)
		}
	}
	x.side.markPatches(x.all)
	return x
}

// IsPatch reports whether a file holds only parts of objects.
func (x *Overlays) IsPatch(f *manifest.File) bool {
	return len(x.side.partial) > 0 && !f.IsStdin && x.side.partial.Has(RealPath(f.Path))
}

// StaleAfter returns the edits that patches need, now that the clusters in some files have a version. Each is "OLD to
// NEW", under the patch's file or the one in which it stands inline.
func (x *Overlays) StaleAfter(files []string, version api.Version) map[string]sets.Set[string] {
	converted, affected := sets.New[string](), sets.New[*kustomization]()
	for _, name := range files {
		t, path := x.side.treeOf(disk{}, name), RealPath(name)
		converted.Insert(path)
		if f, err := t.open(path); err == nil && f.traits&folderReaders != 0 {
			inFlux := &kustomization{folder: t.root}
			for _, o := range f.content().Objects() {
				t.addEntries(inFlux, o, specField, true)
			}
			affected.Insert(inFlux)
		}
	}
	namesOne := func(k *kustomization) bool {
		return slices.ContainsFunc(k.entries, func(e entry) bool { return e.file != nil && converted.Has(e.file.path) })
	}
	for _, k := range x.all {
		if parts := k.closure(nil); slices.ContainsFunc(parts, namesOne) {
			affected.Insert(k).Insert(slices.DeleteFunc(parts, func(part *kustomization) bool { return !part.isComponent })...)
		}
	}
	changes := map[string]sets.Set[string]{}
	add := func(f *manifest.File, more ...string) {
		if more != nil {
			changes[f.Path] = changes[f.Path].Union(sets.New(more...))
		}
	}
	for k := range affected {
		for _, p := range k.patches {
			body := manifest.New(p.host.File().Path, p.entry)
			if p.file != nil {
				body = p.file.content()
			}
			add(body, p.changesIn(body, version)...)
			// A target that names the other version matches nothing any more, and kustomize does not say so.
			if p.isForClusters() && (p.target["kind"] != nil || p.target["group"] != nil) && !p.selects("version", string(version)) &&
				(p.selects("version", string(api.V1beta1)) || p.selects("version", string(api.V2alpha1))) {
				add(p.host.File(), fmt.Sprintf("target.version %s to %s", p.target["version"], version))
			}
		}
	}
	return changes
}

// selects takes a field of the target, which is a regular expression for the whole value.
func (p patch) selects(field, value string) bool {
	pattern, _ := p.target[field].(string)
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
	return pattern == "" || matched
}

func (p patch) isForClusters() bool {
	return p.target != nil && p.selects("group", api.Group) && p.selects("kind", api.Kind)
}

func (p patch) changesIn(body *manifest.File, version api.Version) (changes []string) {
	for _, o := range body.Objects() {
		if written, isCluster := o.Version(); isCluster {
			if changes = append(changes, oldSpellings("", o.Object, version)...); written != version {
				changes = append(changes, fmt.Sprintf("apiVersion %s to %s", written, version))
			}
		}
		operations, _ := o.Value().([]any)
		for _, item := range operations {
			path, _ := asMapping(item)["path"].(string)
			from, _ := asMapping(item)["from"].(string)
			if p.isForClusters() {
				changes = slices.Concat(changes, oldSpellings(path, asMapping(item)["value"], version), oldSpellings(from, nil, version))
			}
		}
	}
	return changes
}

// oldSpellings finds the renamed keys in a JSON pointer, and in the value that is put there.
func oldSpellings(pointer string, value any, version api.Version) (changes []string) {
	fields, _ := value.(map[string]any)
	for _, rename := range conversion.Renames {
		parent := "/" + strings.ReplaceAll(rename.Parent, ".", "/") + "/"
		old, now := parent+rename.V1beta1, parent+rename.V2alpha1
		if version == api.V1beta1 {
			old, now = now, old
		}
		found := strings.HasPrefix(pointer+"/", old+"/")
		if rest, isBelow := strings.CutPrefix(old, pointer+"/"); isBelow {
			_, found, _ = unstructured.NestedFieldNoCopy(fields, strings.Split(rest, "/")...)
		}
		if found {
			changes = append(changes, old+" to "+now)
		}
	}
	return changes
}
