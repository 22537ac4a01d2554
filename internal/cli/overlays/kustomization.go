// Package overlays reads what kustomizations name: their resources, their patches, and what is not at hand. A patch
// looks like an object, but holds only a part of one.
package overlays

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

// Kustomization is an overlay, a base or a Component. Its paths are real ones, within its repository.
type Kustomization struct {
	File        *manifest.File
	Repository  manifest.Repository
	IsComponent bool
	// Resources lists files and folders, while Components lists only folders.
	Resources, Components []string
	Patches               []Patch
	// ConfigFiles are those from which it generates ConfigMaps, as for the values of a HelmRelease.
	ConfigFiles []string
	// Absent has the sources of objects that take a download, a program, or a file outside the repository.
	Absent []Absent
	// These rename or move every object.
	Namespace, NamePrefix, NameSuffix string
}

// Absent is an entry of a kustomization that cannot be followed. Leaving it out changes no other object.
type Absent struct {
	// Entry is as it is written. Text is all that tells what it would bring.
	Entry, Text string
	Reason      string
}

// Folder is the one that has the kustomization's file.
func (k *Kustomization) Folder() string { return filepath.Dir(k.File.Path) }

// declaration is what this package needs of a kustomization file.
type declaration struct {
	Kind, Namespace, NamePrefix, NameSuffix string
	Resources, Bases, Components            []string
	Patches, PatchesJSON6902                []patchEntry
	PatchesStrategicMerge                   []string
	Transformers, Generators                []string
	HelmCharts                              []struct{ Name, Repo string }
	ConfigMapGenerator                      []struct{ Files []string }
}

// patchEntry is an item of a list of patches, or the settings of one of kustomize's patch transformers.
type patchEntry struct {
	Kind, Path, Patch, JSONOp string
	Paths                     []string
	Target                    *Target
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

var pathLike = regexp.MustCompile(`[\w./-]+`)

// readKustomization returns nil if the folder has none.
func readKustomization(folder string, repository manifest.Repository) *Kustomization {
	for _, name := range manifest.KustomizationFiles {
		file, _ := repository.Open(filepath.Join(folder, name))
		if file.Text() == "" {
			continue
		}
		file.Path = filepath.Join(folder, name)
		if declared := decodeAll[declaration](file); len(declared) > 0 {
			return newKustomization(file, repository, declared[0])
		}
		// It cannot be parsed. Whether that concerns us depends on the files that it seems to name.
		return newKustomization(file, repository, declaration{Resources: pathLike.FindAllString(file.Text(), -1)})
	}
	return nil
}

func newKustomization(file *manifest.File, repository manifest.Repository, declared declaration) *Kustomization {
	k := &Kustomization{
		File: file, Repository: repository, IsComponent: declared.Kind == "Component",
		Namespace: declared.Namespace, NamePrefix: declared.NamePrefix, NameSuffix: declared.NameSuffix,
	}
	k.addResources(slices.Concat(declared.Resources, declared.Bases))
	for _, name := range declared.Components {
		if path, err := k.resolve(name); err == nil {
			k.Components = append(k.Components, path)
		}
	}
	for _, generator := range declared.ConfigMapGenerator {
		for _, entry := range generator.Files {
			// An entry is FILE or KEY=FILE.
			if path, err := k.resolve(entry[strings.Index(entry, "=")+1:]); err == nil {
				k.ConfigFiles = append(k.ConfigFiles, path)
			}
		}
	}
	for _, chart := range declared.HelmCharts {
		k.Absent = append(k.Absent, Absent{Text: chart.Name + " " + chart.Repo, Reason: "it has a chart under helmCharts"})
	}
	for _, entry := range declared.Generators {
		if text := k.fileOrText(entry).Content().Text(); !strings.Contains(text, "builtin") || strings.Contains(text, "HelmChart") {
			k.Absent = append(k.Absent, Absent{entry, text, "it has a generator that is a program"})
		}
	}

	// This is the order in which kustomize applies them.
	entries := slices.Concat([]patchEntry{{Paths: declared.PatchesStrategicMerge}}, declared.Patches, declared.PatchesJSON6902)
	for _, transformer := range declared.Transformers {
		for _, settings := range decodeAll[patchEntry](k.fileOrText(transformer).Content()) {
			if strings.HasPrefix(settings.Kind, "Patch") {
				entries = append(entries, settings)
			}
		}
	}
	for _, entry := range entries {
		for _, given := range append(entry.Paths, entry.Path, entry.Patch, entry.JSONOp) {
			if given != "" {
				k.Patches = append(k.Patches, Patch{k.fileOrText(given), entry.Target})
			}
		}
	}
	return k
}

var remote = regexp.MustCompile(`://|^git::|^[\w-]+@|^github\.com[/:]`)

// addResources passes over one that does not exist, which kustomize will report.
func (k *Kustomization) addResources(names []string) {
	for _, name := range names {
		switch path, err := k.resolve(name); {
		case remote.MatchString(name):
			k.Absent = append(k.Absent, Absent{name, name, "it has a remote base"})
		case errors.Is(err, manifest.ErrOutside):
			k.Absent = append(k.Absent, Absent{name, name, "it has a base outside the repository"})
		case err == nil:
			k.Resources = append(k.Resources, path)
		}
	}
}

func (k *Kustomization) resolve(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(k.Folder(), name)
	}
	return k.Repository.Resolve(name)
}

// fileOrText resolves an entry that may be either a path or inline YAML.
func (k *Kustomization) fileOrText(entry string) Source {
	path, _ := k.resolve(entry)
	return Source{Entry: entry, Path: path, repository: k.Repository}
}

// Source is an entry of a kustomization. Path is empty unless it names a file, and otherwise it is YAML itself.
type Source struct {
	Entry, Path string
	repository  manifest.Repository
}

// Content is empty for a file that cannot be read.
func (s Source) Content() (file *manifest.File) {
	if s.Path == "" {
		file, _ = manifest.Read("", strings.NewReader(s.Entry))
	} else {
		file, _ = s.repository.Open(s.Path)
	}
	return file
}

// Patch is a strategic merge patch or a JSON patch.
type Patch struct {
	Source
	// Target is nil if the patch names its object itself.
	Target *Target
}

// Target holds regular expressions, each of which must match a whole value.
type Target struct{ Group, Version, Kind, Name string }

func matches(pattern, value string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
	return pattern == "" || matched
}

// Allows is false for nil.
func (t *Target) Allows(group, kind string) bool {
	return t != nil && matches(t.Group, group) && matches(t.Kind, kind)
}

// names reports whether the target selects by kind, and matches this one.
func (t *Target) names(group, kind string) bool {
	return t.Allows(group, kind) && t.Group+t.Kind != ""
}

// IsForACluster reports whether a patch is for a ZookeeperCluster or a SolrCloud.
func (p Patch) IsForACluster() bool {
	return p.Target.names(api.Group, api.Kind) || p.Target.names(solr.Group, solr.Kind) ||
		manifest.DeclaresJudgedKind(p.Content().Text())
}
