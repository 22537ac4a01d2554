package manifest

import (
	"cmp"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Search finds the manifests under the paths of a command line.
type Search struct {
	Stdin io.Reader
	// StdinName stands for standard input in messages, if it is set.
	StdinName string
	// Exclude has globs for the files and folders to skip.
	Exclude []string
	// TakesDumps lets a file be larger, and splits a large list into its items. Such a file cannot be edited.
	TakesDumps bool
}

// Files yields each file that paths name, and each YAML or JSON file in the
// folders among them. A file that cannot be read comes with its error.
func (s Search) Files(paths []string) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) {
		for _, path := range paths {
			more := true
			switch {
			case path == Stdin:
				more = yield(s.readStdin())
			case IsFolder(path):
				more = s.walk(path, yield)
			case !s.Excludes(path):
				more = yield(open(path, s.TakesDumps))
			}
			if !more {
				return
			}
		}
	}
}

// IsFolder reports whether Files would search path.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Stdin && err == nil && info.IsDir()
}

func (s Search) readStdin() (*File, error) {
	file, err := Read(cmp.Or(s.StdinName, Stdin), s.Stdin, s.TakesDumps)
	file.IsStdin = true
	return file, err
}

// ValidGlob reports whether Exclude can use a glob.
func ValidGlob(glob string) bool {
	return glob != "" && doublestar.ValidatePattern(filepath.ToSlash(glob))
}

// excludes matches the end of a path, so that one glob serves two copies of a tree.
func (s Search) excludes(name string) bool {
	name = filepath.ToSlash(filepath.Clean(name))
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		return doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(path.Clean(filepath.ToSlash(glob)), "/"), name)
	})
}

// Excludes also looks at the folders in a file's path, which no walk has passed through.
func (s Search) Excludes(name string) bool {
	for ; len(s.Exclude) > 0 && name != filepath.Dir(name); name = filepath.Dir(name) {
		if s.excludes(name) {
			return true
		}
	}
	return false
}

// IsManifestName reports whether a file's name is that of YAML or JSON.
func IsManifestName(name string) bool {
	isData := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) || name == "Kustomization"
	// Emacs lock files have the first prefix, and macOS attribute files the second.
	return isData && !strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._")
}

// isSpecial is true of a pipe, since opening it would block. It is false for a broken link, so that it is reported.
func isSpecial(path string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func (s Search) walk(root string, yield func(*File, error) bool) (more bool) {
	// The separator makes WalkDir enter a root that is a symbolic link.
	root += string(filepath.Separator)
	more = true
	// Every error goes to yield.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			more = yield(&File{Path: path}, WithoutPath(err))
		case entry.IsDir() && (path != root && strings.HasPrefix(entry.Name(), ".") || s.excludes(path)):
			return fs.SkipDir
		case IsManifestName(entry.Name()) && !isSpecial(path, entry) && !s.excludes(path):
			more = yield(open(path, s.TakesDumps))
		}
		if !more {
			return fs.SkipAll
		}
		return nil
	})
	return more
}
