package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// SettingsFile is in a repository's root.
const SettingsFile = ".zookeeper-webhook.yaml"

// Settings is that file's content.
type Settings struct {
	// Path is the file's, as the user would type it.
	Path string
	// Flags has the values for each long flag.
	Flags    map[string][]string
	releases []listedRelease
	tree     *tree
}

// listedRelease is a release that the user installs with Helm or helmfile. Chart is a path, a name, or a URL in a
// registry.
type listedRelease struct {
	Name, Namespace, Chart, Version, Repository string
	Values                                      []string
}

// ReadSettings reads the settings of the repository that holds a path. The settings are empty if the repository has no
// settings file.
func ReadSettings(path string) (*Settings, error) {
	root, _ := repositoryOf(path)
	return newRun(Options{}).newSide(disk{}, nil).newTree(disk{}, root).settings()
}

func (t *tree) settings() (*Settings, error) {
	s := &Settings{Path: t.shown(filepath.Join(t.root, SettingsFile)), Flags: map[string][]string{}, tree: t}
	f, err := t.open(filepath.Join(t.root, SettingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil || f.err != nil {
		return s, fmt.Errorf("%s: %w", s.Path, cmp.Or(err, f.err))
	}
	documents, err := t.mappings(f.content())
	for _, o := range documents {
		if o.Object == nil {
			return s, fmt.Errorf("%s: it must be a mapping of flags and releases", s.Path)
		}
		for name, value := range o.Object {
			for _, leaf := range fieldpath.Scalars(value) {
				// A mapping stands for NAME=VALUE.
				if len(leaf.Path) > 0 && !leaf.Path.Last().Bracketed {
					leaf.Text = leaf.Path.Last().Name + "=" + leaf.Text
				}
				s.Flags[name] = append(s.Flags[name], leaf.Text)
			}
		}
		delete(s.Flags, "releases")
		encoded, _ := json.Marshal(o.Object["releases"])
		isIncomplete := func(r listedRelease) bool { return r.Name == "" || r.Chart == "" }
		if yaml.UnmarshalStrict(encoded, &s.releases) != nil || slices.ContainsFunc(s.releases, isIncomplete) {
			return s, fmt.Errorf("%s: releases must be a list, each with name and chart, and perhaps namespace, version, repository and a list of values", s.Path)
		}
	}
	return s, err
}

// Resolve returns the path that a setting names, unless that leads out of the repository.
func (s *Settings) Resolve(name string) (string, error) {
	path, _, err := s.tree.resolve(filepath.Join(s.tree.root, name))
	if filepath.IsAbs(name) {
		err = errOutside
	}
	return s.tree.shown(path), manifest.WithoutPath(err)
}

// addReleases adds the listed releases that have a file in the paths. The old side gets those that are only listed now
// too, since listing a release does not install it.
func (s *side) addReleases() error {
	tr := s.treeOf(s.fs, s.paths[0])
	settings, err := tr.settings()
	if err != nil && !s.isOld {
		return err
	}
	releases, listed := settings.releases, len(settings.releases)
	if s.isOld && s.commit != nil {
		now, _ := s.newTree(disk{}, tr.root).settings()
		releases = append(releases, now.releases...)
	}
	roots := map[string]bool{}
	for i, r := range releases {
		// The name of the values file tells the environment.
		own := filepath.Join(tr.root, slices.Concat([]string{SettingsFile}, r.Values)[len(r.Values)])
		id, paths := own+"#"+r.Namespace+"#"+r.Name, []string{filepath.Join(tr.root, r.Chart, chartFile), filepath.Join(tr.root, SettingsFile)}
		for _, name := range r.Values {
			paths = append(paths, filepath.Join(tr.root, name))
		}
		isScanned := func(path string) bool { _, is := s.sums[path]; return is }
		if roots[id] || !slices.ContainsFunc(paths, isScanned) || i >= listed && !tr.exists(own) {
			continue
		}
		roots[id] = true
		t := tr.newRoot(id)
		t.shownAs, t.isPinned, t.isTentative = s.shown(own), true, i >= listed
		t.addRelease(r, paths[2:])
	}
	return nil
}

func (t *target) addRelease(r listedRelease, values []string) {
	t.note(fmt.Sprint(r))
	files := []*file{}
	for _, path := range values {
		if f, err := t.open(path); err == nil {
			files = append(files, f)
			t.read(f)
		} else {
			t.fail(broken("%s lists the values file %s: %v", SettingsFile, t.shown(path), manifest.WithoutPath(err)))
		}
	}
	// Someone has listed it, so it matters.
	t.traits = mentions
	c := t.chartIn(t.tree, r.Chart)
	if c == nil {
		wanted := remoteChart{name: path.Base(r.Chart), version: r.Version, url: r.Repository}
		if strings.HasPrefix(r.Chart, "oci://") {
			wanted.url, wanted.isWholeURL = r.Chart, true
		}
		c = t.remoteChart(wanted)
	}
	if c != nil {
		t.installByHand(c, r.Name, cmp.Or(r.Namespace, t.Namespace), files)
	}
}
