package overlays

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
)

// Index has the kustomizations that could name the files under some paths.
type Index struct {
	// byFolder has nil for a folder that has no kustomization.
	byFolder map[string]*kustomization
	searched sets.Set[string]
	// patchers maps a file to the kustomizations that name it as a patch.
	patchers  map[string][]*kustomization
	resources sets.Set[string]
	// hasPatches counts inline ones too.
	hasPatches bool
}

// Around looks in the folders among paths, above each path, and in the git work tree that holds it.
// Flux lets a kustomization name a patch anywhere in its repository, and pre-commit names only the files that changed.
func Around(paths []string) *Index {
	x := &Index{
		byFolder: map[string]*kustomization{}, searched: sets.New[string](),
		patchers: map[string][]*kustomization{}, resources: sets.New[string](),
	}
	climbed := sets.New[string]()
	for _, path := range paths {
		if path == manifest.Stdin {
			continue
		}
		isFolder := manifest.IsFolder(path)
		if !isFolder {
			path = filepath.Dir(path)
		}
		folder, exists := realPath(path)
		if exists && isFolder {
			x.search(folder)
		}
		for ; exists && !climbed.Has(folder); folder = filepath.Dir(folder) {
			climbed.Insert(folder)
			x.add(folder)
			if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
				x.search(folder)
				break
			}
		}
	}
	return x
}

func (x *Index) search(root string) {
	// A folder that cannot be read is for the search of the manifests to report.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			if slices.Contains(fileNames, entry.Name()) {
				x.add(filepath.Dir(path))
			}
		case x.searched.Has(path), path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	x.searched.Insert(root)
}

func (x *Index) add(folder string) {
	if _, known := x.byFolder[folder]; known {
		return
	}
	k := readKustomization(folder)
	x.byFolder[folder] = k
	if k == nil {
		return
	}
	x.resources.Insert(k.resources...)
	for _, p := range k.patches {
		x.hasPatches = true
		if p.path != "" {
			x.patchers[p.path] = append(x.patchers[p.path], k)
		}
	}
}

func (x *Index) all() (all []*kustomization) {
	for _, folder := range slices.Sorted(maps.Keys(x.byFolder)) {
		if k := x.byFolder[folder]; k != nil {
			all = append(all, k)
		}
	}
	return all
}

// Patches is what a file holds of kustomize patches for a ZookeeperCluster or a SolrCloud.
type Patches struct {
	Count int
	// IsWholeFile is false if they stand inline, in a kustomization.
	IsWholeFile bool
	// Overlay is a folder whose rendering has them. It is empty if they belong to a Component that no known overlay uses.
	Overlay string
}

// PatchesIn returns the patches in a file. Standard input has none, nor has a file that is also listed as a resource.
func (x *Index) PatchesIn(file *manifest.File) Patches {
	if !x.hasPatches {
		return Patches{}
	}
	path, exists := realPath(file.Path)
	if file.IsStdin || !exists || x.resources.Has(path) {
		return Patches{}
	}
	for _, k := range x.patchers[path] {
		if slices.ContainsFunc(k.patches, func(p patch) bool { return p.path == path && p.concernsUs() }) {
			return Patches{Count: 1, IsWholeFile: true, Overlay: x.overlayOf(k)}
		}
	}
	var inline Patches
	if k := x.byFolder[filepath.Dir(path)]; k != nil && k.path == path {
		for _, p := range k.patches {
			if p.path == "" && p.concernsUs() {
				inline.Count++
				inline.Overlay = x.overlayOf(k)
			}
		}
	}
	return inline
}

// A Component cannot be rendered alone.
func (x *Index) overlayOf(k *kustomization) string {
	if !k.isComponent {
		return shown(k.folder())
	}
	for _, user := range x.all() {
		if !user.isComponent && slices.Contains(user.components, k.folder()) {
			return shown(user.folder())
		}
	}
	return ""
}
