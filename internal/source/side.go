package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// side is the repository before or after a change. One goroutine finds its targets, and several render them.
type side struct {
	*run
	fs    fileSystem
	paths []string
	isOld bool
	// other is nil if nothing is compared.
	other *side
	// given has each PATH, or the folder of one that is a file, as the user typed it.
	given map[string]string
	// here is the working folder, and first the first PATH.
	here, first string
	ids         map[string]string
	trees       map[treeKey]*tree

	// scanned has the files in the paths, sums their digests, and traits all that any file has.
	scanned []scanned
	sums    map[string]digest
	traits  traits
	targets []*target
	// readers has the targets that read each file, and partial the files that are no whole objects.
	readers map[string][]*target
	partial sets.Set[string]
	// named has the files that may hold a referent of each name.
	named map[string][]string
	// urls has the chart repositories and registries that the targets use. It is complete once discovered is closed.
	urls         sets.Set[string]
	discovered   chan struct{}
	artifacts    map[digest]*tree
	chartsByName map[string][]*chart
}

type scanned struct {
	*file
	tree *tree
	// isNamed is set if the user has asked for this very file.
	isNamed bool
}

type treeKey struct {
	fs   fileSystem
	root string
}

func (r *run) newSide(files fileSystem, paths []string) *side {
	return &side{
		run: r, fs: files, paths: paths, here: RealPath("."), first: RealPath(append(paths, ".")[0]),
		ids: map[string]string{}, given: map[string]string{}, trees: map[treeKey]*tree{}, sums: map[string]digest{},
		readers: map[string][]*target{}, partial: sets.New[string](), named: map[string][]string{},
		urls: sets.New[string](), discovered: make(chan struct{}), artifacts: map[digest]*tree{}, chartsByName: map[string][]*chart{},
	}
}

func (s *side) newTree(files fileSystem, root string) *tree {
	return &tree{side: s, fs: files, root: root, files: map[string]*file{}, kustomizations: map[string]*kustomization{}, charts: map[chartKey]*chart{}}
}

// treeOf returns the repository of a path that the user has given.
func (s *side) treeOf(files fileSystem, path string) *tree {
	root, _ := repositoryOf(path)
	key := treeKey{files, root}
	if s.trees[key] == nil {
		s.trees[key] = s.newTree(files, root)
	}
	return s.trees[key]
}

// top returns the nearest given folder at or above a path, or "".
func (s *side) top(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if s.given[path] != "" {
			return path
		}
	}
	return ""
}

// shown returns a real path as the user would type it.
func (s *side) shown(path string) string {
	if top := s.top(path); top != "" {
		return filepath.Join(s.given[top], path[len(top):])
	}
	if relative, isBelow := below(s.here, path); isBelow {
		return filepath.FromSlash(relative)
	}
	return path
}

// id is the same for a file on both sides. With --old, one side may be only a subfolder of the other's layout.
func (s *side) id(path string) string {
	if s.Old != "" && s.ids[path] == "" {
		top := cmp.Or(s.top(path), s.top(s.first))
		s.ids[path], _ = below(top, path)
		for ; top != "" && top != filepath.Dir(top); top = filepath.Dir(top) {
			if relative, _ := below(top, path); s.other.sums[filepath.Join(s.other.first, relative)] != (digest{}) {
				s.ids[path] = relative
				break
			}
		}
	}
	return cmp.Or(s.ids[path], path)
}

func (s *side) covers(path string) bool {
	holds := func(given string) bool { _, isBelow := below(RealPath(given), path); return isBelow }
	return !s.Search.Excludes(s.shown(path)) && slices.ContainsFunc(s.paths, holds)
}

// scan reads the files in the paths.
func (s *side) scan() error {
	for _, given := range s.paths {
		t, path := s.treeOf(s.fs, given), RealPath(given)
		_, mode, err := s.fs.resolve(path)
		if err != nil && s.commit != nil {
			// A path may be new, or deleted.
			if _, _, neither := s.commit.resolve(path); s.isOld || neither == nil {
				continue
			}
		}
		if mode.IsDir() && given != manifest.Stdin {
			s.given[path] = given
			s.scanFolder(t, path)
		} else if err := s.scanFile(t, given); err != nil {
			return err
		}
	}
	for _, f := range s.scanned {
		s.sums[f.path] = f.sum
	}
	return nil
}

func (s *side) scanFile(t *tree, given string) error {
	folder := RealPath(filepath.Dir(given))
	path := filepath.Join(folder, filepath.Base(given))
	s.given[folder] = filepath.Dir(given)
	switch {
	case s.Search.Excludes(given):
	case strings.HasSuffix(given, ".tgz") && t.exists(path):
		s.scanned = append(s.scanned, scanned{s.remember(path, manifest.New(given, ""), nil), t, true})
	case s.isOld && s.commit != nil:
		resolved, _, _ := s.fs.resolve(path)
		s.scanned = append(s.scanned, scanned{t.openResolved(resolved), t, !s.IgnoreUnrelated})
	default:
		search := s.Search
		search.TakesDumps = s.isOld
		for content, err := range search.Files([]string{given}) {
			if err != nil && s.isOld {
				return fmt.Errorf("--old: %w", content.Describe(err))
			}
			t.files[path] = s.remember(path, content, err)
			s.scanned = append(s.scanned, scanned{t.files[path], t, !s.IgnoreUnrelated})
		}
	}
	return nil
}

// otherLanguages are the extensions of files that only their own tools can render.
var otherLanguages = []string{".jsonnet", ".libsonnet", ".cue", ".tf", ".gotmpl", ".tmpl", ".j2"}

// foundFile has a resolved path, unless it has an error.
type foundFile struct {
	path   string
	err    error
	loaded *file
}

func (s *side) scanFolder(t *tree, folder string) {
	all := s.search(t, folder)
	_ = inParallel(all, func(found *foundFile) error {
		if found.err == nil && t.files[found.path] == nil && s.ctx.Err() == nil {
			found.loaded = t.load(found.path)
		}
		return nil
	})
	for _, found := range all {
		if found.loaded != nil && t.files[found.path] == nil {
			t.files[found.path] = s.index(found.loaded)
		}
		if found.err != nil {
			s.scanned = append(s.scanned, scanned{s.remember(found.path, manifest.New(s.shown(found.path), ""), found.err), t, false})
		} else if f := t.files[found.path]; f != nil {
			s.scanned = append(s.scanned, scanned{f, t, false})
		}
	}
}

// search enters a hidden folder only if git tracks a file in it.
func (s *side) search(t *tree, folder string) (all []*foundFile) {
	tracked := sync.OnceValue(func() string { names, _ := s.git(folder, "ls-files", "-z"); return "\x00" + names })
	t.walk(folder, func(path string, mode fs.FileMode) bool {
		name := filepath.Base(path)
		switch {
		case len(s.Search.Exclude) > 0 && s.Search.Excludes(s.shown(path)):
		case mode.IsDir():
			relative, _ := below(folder, path)
			return name[0] != '.' || s.fs != fileSystem(disk{}) || strings.Contains(tracked(), "\x00"+relative+"/")
		case mode == fs.ModeIrregular:
			all = append(all, &foundFile{path: path, err: errors.New("cannot list it")})
		case !manifest.IsManifestName(name) && !slices.Contains(otherLanguages, filepath.Ext(name)):
		case mode.IsRegular():
			all = append(all, &foundFile{path: path})
		case mode == fs.ModeSymlink:
			if resolved, mode, err := t.resolve(path); err != nil {
				all = append(all, &foundFile{path: path, err: manifest.WithoutPath(err)})
			} else if mode.IsRegular() {
				all = append(all, &foundFile{path: resolved})
			}
		}
		return false
	})
	return all
}
