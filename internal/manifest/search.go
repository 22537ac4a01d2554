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
)

// Search finds the manifests under the paths of a command line.
type Search struct {
	Stdin io.Reader
	// StdinName stands for standard input in messages, if it is set.
	StdinName string
	// Exclude has globs for the files and folders to pass over.
	Exclude []string
}

// Files is a Search that excludes nothing.
func Files(paths []string, stdin io.Reader) iter.Seq2[*File, error] {
	return Search{Stdin: stdin}.Files(paths)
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
			case !s.excludes(path):
				more = yield(openAs(path, filepath.Base(path)))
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
	file, err := Read(cmp.Or(s.StdinName, Stdin), s.Stdin)
	file.Relative = filepath.ToSlash(filepath.Clean(file.Path))
	return file, err
}

func openAs(path, relative string) (*File, error) {
	file, err := open(path)
	file.Relative = filepath.ToSlash(relative)
	return file, err
}

func (s Search) excludes(name string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		for rest, more := filepath.ToSlash(filepath.Clean(name)), true; more; _, rest, more = strings.Cut(rest, "/") {
			if matched, _ := path.Match(path.Clean(glob), rest); matched {
				return true
			}
		}
		return false
	})
}

var extensions = []string{".yaml", ".yml", ".json"}

func (s Search) walk(root string, yield func(*File, error) bool) (more bool) {
	// The separator makes WalkDir enter a root that is a symbolic link.
	root += string(filepath.Separator)
	more = true
	// Every error goes to yield.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			more = yield(&File{Path: path}, withoutPath(err))
		case entry.IsDir() && (path != root && strings.HasPrefix(entry.Name(), ".") || s.excludes(path)):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && !s.excludes(path):
			relative, _ := filepath.Rel(root, path)
			more = yield(openAs(path, relative))
		}
		if !more {
			return fs.SkipAll
		}
		return nil
	})
	return more
}
