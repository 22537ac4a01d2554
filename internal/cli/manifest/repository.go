package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is the folder outside of which nothing may be read on the word of a file, since that may come from a
// stranger's pull request. Root is absolute, and free of links.
type Repository struct {
	Root  string
	IsGit bool
}

// ErrOutside is the error for a path that leads out of the repository.
var ErrOutside = errors.New("it is outside the repository")

// ChartFile makes a folder a Helm chart.
const ChartFile = "Chart.yaml"

// KustomizationFiles has the names of the file that makes a folder an overlay.
var KustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// RepositoryOf returns the git work tree that holds a path. Without one it is the working folder if that holds the
// path, or else the path's own folder, or any chart or overlay around that.
func RepositoryOf(path string) Repository {
	if !IsFolder(path) {
		path = filepath.Dir(path)
	}
	root, _ := RealPath(path)
	here, _ := RealPath(".")
	for folder := root; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		has := func(name string) bool { _, err := os.Lstat(filepath.Join(folder, name)); return err == nil }
		if has(".git") {
			return Repository{Root: folder, IsGit: true}
		}
		if folder == here || has(ChartFile) || slices.ContainsFunc(KustomizationFiles, has) {
			root = folder
		}
	}
	return Repository{Root: root}
}

// RealPath returns a path that is absolute and free of links.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Resolve is RealPath for a path that must lie in the repository. Git's own folder does not, since it may hold a token.
func (r Repository) Resolve(path string) (string, error) {
	resolved, err := RealPath(path)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(r.Root, resolved)
	isGits := func(name string) bool { return strings.EqualFold(name, ".git") }
	if err != nil || !filepath.IsLocal(relative) || slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"), isGits) {
		return "", ErrOutside
	}
	return resolved, nil
}

// Open reads a regular file of the repository, and so never waits on a pipe. Even with an error it returns a File.
func (r Repository) Open(path string) (*File, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return &File{Path: path}, withoutPath(err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return &File{Path: path}, errors.New("it is no file")
	}
	return open(resolved, false)
}

// Shown returns a real path as its user would type it.
func Shown(path string) string {
	here, _ := RealPath(".")
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
