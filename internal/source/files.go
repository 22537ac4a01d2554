package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// fileSystem is the disk, a commit in the place of its work tree, or an artifact. Its paths are absolute.
// Goroutines may share it.
type fileSystem interface {
	// resolve returns a path that is free of links. The other methods take only such paths.
	resolve(path string) (string, fs.FileMode, error)
	// list returns the type of each entry of a folder.
	list(folder string) (map[string]fs.FileMode, error)
	read(path string) (io.ReadCloser, error)
}

type disk struct{}

func (disk) resolve(path string) (string, fs.FileMode, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", 0, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return "", 0, err
	}
	return resolved, info.Mode().Type(), nil
}

func (disk) list(folder string) (map[string]fs.FileMode, error) {
	entries, err := os.ReadDir(folder)
	types := make(map[string]fs.FileMode, len(entries))
	for _, entry := range entries {
		types[entry.Name()] = entry.Type()
	}
	return types, err
}

func (disk) read(path string) (io.ReadCloser, error) { return os.Open(path) }

// listing is a tree of folders that is kept in memory.
type listing map[string]map[string]fs.FileMode

func (l listing) add(root, path string, mode fs.FileMode) {
	for ; len(path) > len(root); path, mode = filepath.Dir(path), fs.ModeDir {
		if l[filepath.Dir(path)] == nil {
			l[filepath.Dir(path)] = map[string]fs.FileMode{}
		}
		l[filepath.Dir(path)][filepath.Base(path)] = mode
	}
}

// resolve follows no link.
func (l listing) resolve(path string) (string, fs.FileMode, error) {
	if mode, exists := l[filepath.Dir(path)][filepath.Base(path)]; exists {
		return path, mode, nil
	}
	if l[path] != nil {
		return path, fs.ModeDir, nil
	}
	return "", 0, fs.ErrNotExist
}

// RealPath returns a path that is absolute, and free of links as far as it exists.
func RealPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

// below returns a path's part below a folder, with slashes.
func below(folder, path string) (relative string, isBelow bool) {
	relative, err := filepath.Rel(folder, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// isInRepository is false for git's own folder, since that may hold a token.
func isInRepository(root, path string) bool {
	relative, isBelow := below(root, path)
	return isBelow && !strings.Contains("/"+strings.ToLower(relative)+"/", "/.git/")
}

var errOutside = errors.New("it is outside the repository")

const chartFile = "Chart.yaml"

var kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// repositoryOf returns the git work tree that holds a path. Without one it is the working folder if that holds the
// path, or else the path's own folder, or any chart or overlay around that.
func repositoryOf(path string) (root string, isGit bool) {
	if !manifest.IsFolder(path) {
		path = filepath.Dir(path)
	}
	root = RealPath(path)
	for folder, here := root, RealPath("."); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		has := func(name string) bool { _, err := os.Lstat(filepath.Join(folder, name)); return err == nil }
		if has(".git") {
			return folder, true
		}
		if folder == here || has(chartFile) || slices.ContainsFunc(kustomizationFiles, has) {
			root = folder
		}
	}
	return root, false
}
