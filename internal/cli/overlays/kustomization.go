// Package overlays knows which files kustomize takes as patches. A patch looks like an object, but holds only a part of
// one.
package overlays

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

var fileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// kustomization is a Kustomization or a Component. Its paths, like all in this package, are absolute and free of links.
type kustomization struct {
	path        string
	isComponent bool
	// resources lists files and folders, while components lists only folders.
	resources, components []string
	patches               []patch
}

func (k *kustomization) folder() string { return filepath.Dir(k.path) }

// declaration is what this package needs of a kustomization file.
type declaration struct {
	Kind                         string
	Resources, Bases, Components []string
	Patches, PatchesJSON6902     []patchEntry
	PatchesStrategicMerge        []string
	Transformers                 []string
}

// patchEntry is an item of a list of patches, or the settings of one of kustomize's patch transformers.
type patchEntry struct {
	Kind, Path, Patch, JSONOp string
	Paths                     []string
	Target                    *target
}

// UnmarshalJSON also takes a bare path, as kustomize did before version 5.
func (e *patchEntry) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, &e.Path) == nil {
		return nil
	}
	type plain patchEntry
	return json.Unmarshal(encoded, (*plain)(e))
}

// decodeAll skips what it cannot read, since the check of that file, or kustomize, will report it.
func decodeAll[T any](file *manifest.File) (all []T) {
	for document, err := range file.Documents() {
		if err != nil || document.IsEmpty() {
			continue
		}
		var decoded T
		if encoded, err := json.Marshal(document.Value()); err == nil {
			// A field of the wrong type hides no other.
			_ = json.Unmarshal(encoded, &decoded)
			all = append(all, decoded)
		}
	}
	return all
}

// readFile returns an empty file for one that cannot be read, and never waits on a pipe.
func readFile(path string) *manifest.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return &manifest.File{}
	}
	file, _ := manifest.Open(path, nil)
	return file
}

func readText(text string) *manifest.File {
	file, _ := manifest.Read("", strings.NewReader(text))
	return file
}

// readKustomization returns nil if the folder has none.
func readKustomization(folder string) *kustomization {
	for _, name := range fileNames {
		path := filepath.Join(folder, name)
		if declared := decodeAll[declaration](readFile(path)); len(declared) > 0 {
			return newKustomization(path, declared[0])
		}
	}
	return nil
}

func newKustomization(path string, declared declaration) *kustomization {
	k := &kustomization{path: path, isComponent: declared.Kind == "Component"}
	k.resources, k.components = k.locateAll(slices.Concat(declared.Resources, declared.Bases)), k.locateAll(declared.Components)
	entries := slices.Concat(declared.Patches, declared.PatchesJSON6902, []patchEntry{{Paths: declared.PatchesStrategicMerge}})
	for _, transformer := range declared.Transformers {
		for _, settings := range decodeAll[patchEntry](k.fileOrText(transformer).content()) {
			if strings.HasPrefix(settings.Kind, "Patch") {
				entries = append(entries, settings)
			}
		}
	}
	for _, entry := range entries {
		k.addPatches(entry)
	}
	return k
}

func (k *kustomization) addPatches(entry patchEntry) {
	for _, given := range append(entry.Paths, entry.Path, entry.Patch, entry.JSONOp) {
		if given != "" {
			k.patches = append(k.patches, patch{k.fileOrText(given), entry.Target})
		}
	}
}

// fileOrText resolves an entry that may be either a path or inline YAML.
func (k *kustomization) fileOrText(given string) source {
	if path, exists := k.locate(given); exists {
		return source{path: path}
	}
	return source{text: given}
}

func (k *kustomization) locate(name string) (path string, exists bool) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(k.folder(), name)
	}
	return realPath(name)
}

func (k *kustomization) locateAll(names []string) (paths []string) {
	for _, name := range names {
		if path, exists := k.locate(name); exists {
			paths = append(paths, path)
		}
	}
	return paths
}

func realPath(name string) (path string, exists bool) {
	path, err := filepath.Abs(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return path, err == nil
}

// shown is a path as its user would type it.
func shown(path string) string {
	here, _ := realPath(".")
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// source has a file's path, or else the text that stands inline.
type source struct{ path, text string }

func (s source) content() *manifest.File {
	if s.path == "" {
		return readText(s.text)
	}
	return readFile(s.path)
}

type patch struct {
	source
	// target is nil if the patch names its object itself.
	target *target
}

// target holds regular expressions, each of which must match a whole value.
type target struct{ Group, Version, Kind string }

func matches(pattern, value string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
	return pattern == "" || matched
}

func (t *target) allows(group, kind string) bool {
	return t != nil && matches(t.Group, group) && matches(t.Kind, kind)
}

// names reports whether the target selects by kind, and matches this one.
func (t *target) names(group, kind string) bool {
	return t.allows(group, kind) && t.Group+t.Kind != ""
}

// concernsUs reports whether a patch is for a ZookeeperCluster or a SolrCloud.
func (p patch) concernsUs() bool {
	return p.target.names(api.Group, api.Kind) || p.target.names(solr.Group, solr.Kind) ||
		manifest.MentionsJudgedKind(p.content().Text())
}
