package overlays

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// Stale is a patch that was written for the other version.
type Stale struct {
	// Path is the patch's file, or the file in which it stands inline.
	Path string
	// Changes are the edits that it needs, each as "OLD to NEW".
	Changes []string
}

// StaleAfter returns the patches that no longer fit, now that the clusters in the given files have that version.
func (x *Index) StaleAfter(files []string, version api.Version) (stale []Stale) {
	converted := sets.New[string]()
	for _, file := range files {
		if path, err := manifest.RealPath(file); err == nil {
			converted.Insert(path)
		}
	}
	changes := map[string]sets.Set[string]{}
	for _, k := range append(x.affectedBy(converted), inFlux(converted)...) {
		for _, p := range k.Patches {
			holder := cmp.Or(p.Path, k.File.Path)
			changes[holder] = changes[holder].Union(sets.New(p.changesInBody(version)...))
			changes[k.File.Path] = changes[k.File.Path].Union(sets.New(p.changesInTarget(version)...))
		}
	}
	for _, path := range sets.List(sets.KeySet(changes)) {
		if len(changes[path]) > 0 {
			stale = append(stale, Stale{manifest.Shown(path), sets.List(changes[path])})
		}
	}
	return stale
}

// affectedBy returns the kustomizations that are among the files, name one, or build on one that does, and their
// components.
func (x *Index) affectedBy(files sets.Set[string]) []*Kustomization {
	all, reached := x.all(), files.Clone()
	for before := 0; before != len(reached); {
		before = len(reached)
		for _, k := range all {
			patchesOne := slices.ContainsFunc(k.Patches, func(p Patch) bool { return files.Has(p.Path) })
			if patchesOne || reached.HasAny(k.File.Path, k.Folder()) || reached.HasAny(k.Resources...) {
				reached.Insert(k.Folder()).Insert(k.Components...)
			}
		}
	}
	return slices.DeleteFunc(all, func(k *Kustomization) bool { return !reached.Has(k.Folder()) })
}

// inFlux returns the inline patches of Flux's Kustomization objects, whose files may have any name.
func inFlux(files sets.Set[string]) (found []*Kustomization) {
	type object struct {
		APIVersion string
		Spec       struct{ Patches []patchEntry }
	}
	const group = "kustomize.toolkit.fluxcd.io/"
	for path := range files {
		repository := manifest.Repository{Root: filepath.Dir(path)}
		file, _ := repository.Open(path)
		if !strings.Contains(file.Text(), group) {
			continue
		}
		for _, o := range decodeAll[object](file) {
			if strings.HasPrefix(o.APIVersion, group) {
				found = append(found, newKustomization(file, repository, declaration{Patches: o.Spec.Patches}))
			}
		}
	}
	return found
}

func otherThan(version api.Version) api.Version {
	if version == api.V1beta1 {
		return api.V2alpha1
	}
	return api.V1beta1
}

// A target that names the other version matches nothing any more, and kustomize does not say so.
func (p Patch) changesInTarget(version api.Version) []string {
	if p.Target.names(api.Group, api.Kind) && !matches(p.Target.Version, string(version)) &&
		matches(p.Target.Version, string(otherThan(version))) {
		return []string{fmt.Sprintf("target.version %s to %s", p.Target.Version, version)}
	}
	return nil
}

func (p Patch) changesInBody(version api.Version) (changes []string) {
	for document, err := range p.Content().Documents() {
		if err != nil {
			continue
		}
		for o, written := range document.Clusters() {
			if written != version {
				changes = append(changes, fmt.Sprintf("apiVersion %s to %s", written, version))
			}
			changes = append(changes, oldSpellings("", o.Object, version)...)
		}
		operations, _ := document.Value().([]any)
		if !p.Target.Allows(api.Group, api.Kind) {
			continue
		}
		for _, item := range operations {
			operation, _ := item.(map[string]any)
			path, _ := operation["path"].(string)
			from, _ := operation["from"].(string)
			changes = slices.Concat(changes, oldSpellings(path, operation["value"], version), oldSpellings(from, nil, version))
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
