package overlays

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
)

// Index has the kustomizations that have been read so far.
type Index struct {
	// byFolder has nil for a folder that has no kustomization.
	byFolder map[string]*Kustomization
	// patchers maps a file to the kustomizations that name it as a patch.
	patchers  map[string][]*Kustomization
	resources sets.Set[string]
}

// NewIndex returns an empty one.
func NewIndex() *Index {
	return &Index{byFolder: map[string]*Kustomization{}, patchers: map[string][]*Kustomization{}, resources: sets.New[string]()}
}

// Around reads the kustomizations in some paths, above them, and in their git work trees, since one may name a patch
// anywhere in its own.
func Around(paths []string) *Index {
	x, searched := NewIndex(), sets.New[string]()
	for _, path := range paths {
		root, err := manifest.RealPath(path)
		if path == manifest.Stdin || err != nil {
			continue
		}
		repository := manifest.RepositoryOf(path)
		x.AtAndAbove(filepath.Dir(root), repository)
		if repository.IsGit {
			root = repository.Root
		}
		if !searched.Has(root) {
			searched.Insert(root)
			x.search(root, repository)
		}
	}
	return x
}

func (x *Index) search(root string, repository manifest.Repository) {
	// A folder that cannot be read is for the search of the manifests to report.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case slices.Contains(manifest.KustomizationFiles, entry.Name()):
			x.At(filepath.Dir(path), repository)
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
}

// AtAndAbove reads the kustomizations from a folder up to the repository's root. The folder is a real path.
func (x *Index) AtAndAbove(folder string, repository manifest.Repository) {
	for ; len(folder) >= len(repository.Root) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		x.At(folder, repository)
	}
}

// At returns the kustomization of a folder, or nil. The folder is a real path.
func (x *Index) At(folder string, repository manifest.Repository) *Kustomization {
	if k, known := x.byFolder[folder]; known {
		return k
	}
	k := readKustomization(folder, repository)
	x.byFolder[folder] = k
	if k == nil {
		return nil
	}
	x.resources.Insert(k.Resources...)
	for _, p := range k.Patches {
		if p.Path != "" {
			x.patchers[p.Path] = append(x.patchers[p.Path], k)
		}
	}
	return k
}

// Parts returns the kustomizations that one lists as resources or components, in its order.
func (x *Index) Parts(k *Kustomization) (parts []*Kustomization) {
	for _, path := range slices.Concat(k.Resources, k.Components) {
		if manifest.IsFolder(path) {
			if part := x.At(path, k.Repository); part != nil {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// Closure returns a kustomization and all that it builds on, each once.
func (x *Index) Closure(k *Kustomization) []*Kustomization {
	all := []*Kustomization{k}
	for i := 0; i < len(all); i++ {
		for _, part := range x.Parts(all[i]) {
			if !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

func (x *Index) all() (all []*Kustomization) {
	for _, folder := range slices.Sorted(maps.Keys(x.byFolder)) {
		if k := x.byFolder[folder]; k != nil {
			all = append(all, k)
		}
	}
	return all
}

// Patchers returns the kustomizations that name a file as a patch. A file that one lists as a resource is no patch.
func (x *Index) Patchers(file *manifest.File) []*Kustomization {
	if len(x.patchers) == 0 || file.IsStdin {
		return nil
	}
	path, err := manifest.RealPath(file.Path)
	if err != nil || x.resources.Has(path) {
		return nil
	}
	return x.patchers[path]
}
