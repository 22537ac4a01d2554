package render

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// locate finds a field of the release's own object, which may come from an overlay.
func (rel *release) locate(path string) manifest.Spot {
	return rel.locatorAt(rel.object, fieldpath.Parse(path))(nil)
}

func (rel *release) locatorAt(o *manifest.Object, root fieldpath.Path) locator {
	return func(path fieldpath.Path) manifest.Spot {
		rel.renderer.locating.Lock()
		defer rel.renderer.locating.Unlock()
		return o.Source(root.Join(path))
	}
}

// addValuesAt takes a mapping in an object, or a string of YAML.
func (rel *release) addValuesAt(o *manifest.Object, at fieldpath.Path) error {
	value, steps := fieldpath.Lookup(o.Object, at)
	text, isText := value.(string)
	switch locate := rel.locatorAt(o, at); {
	case steps < len(at):
	case isText:
		more, err := valuesIn(manifest.Rendered(nameOf(o), "", text, nil), func(inner *manifest.Object) locator {
			return func(path fieldpath.Path) manifest.Spot { return embedded(locate(nil), inner)(path) }
		})
		rel.values, rel.otherInputs = append(rel.values, more...), append(rel.otherInputs, text)
		return err
	default:
		rel.values = append(rel.values, values{content: value, locate: locate})
	}
	return nil
}

// addValuesFile takes a file of the repository, or of a chart that is elsewhere.
func (rel *release) addValuesFile(name string, isInChart, mayBeMissing bool) error {
	folder, repository := rel.tree.repository.Root, rel.tree.repository
	if isInChart && rel.chart == nil {
		return nil
	}
	if isInChart {
		folder, repository = rel.chart.path, rel.chart.repository
	}
	file, err := repository.Open(filepath.Join(folder, filepath.FromSlash(name)))
	if isInChart && rel.chart.files[path.Clean(name)] != nil && err != nil {
		file, err = manifest.Read(name, bytes.NewReader(rel.chart.files[path.Clean(name)]))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayBeMissing && !strings.Contains(name, "://"):
		return nil
	case err != nil:
		return cannot("its values file %s is not in the repository: %s", redact.Quote(name), pipeIn)
	}
	rel.renderer.used.Insert(file.Path)
	more, err := valuesInFile(file, rel.tree.shown(file.Path))
	rel.values, rel.otherInputs = append(rel.values, more...), append(rel.otherInputs, file.Text())
	return err
}

// find returns the objects with a name whose kind contains a word, from the release's own file or overlay, or else
// from any file in the paths. Those that name another namespace are left out.
func (rel *release) find(kind, name string) (matches []*manifest.Object) {
	add := func(objects []*manifest.Object) {
		for _, o := range objects {
			namespace := cmp.Or(o.GetNamespace(), rel.object.GetNamespace())
			if strings.Contains(o.GetKind(), kind) && o.GetName() == name && namespace == cmp.Or(rel.object.GetNamespace(), namespace) {
				matches = append(matches, o)
			}
		}
	}
	if add(rel.beside); matches != nil {
		return matches
	}
	paths := slices.Clone(rel.renderer.passedOver)
	for _, f := range rel.renderer.found {
		paths = append(paths, f.File.Path)
	}
	for _, path := range paths {
		if file, _ := rel.tree.repository.Open(path); strings.Contains(file.Text(), name) && strings.Contains(file.Text(), kind) {
			file.Path = path
			add(objectsIn(file))
		}
	}
	// Each environment may have one of that name, beside its own release.
	isBeside := func(o *manifest.Object) bool {
		return filepath.Dir(o.File().Path) == filepath.Dir(rel.object.File().Path)
	}
	if slices.ContainsFunc(matches, isBeside) {
		return slices.DeleteFunc(matches, func(o *manifest.Object) bool { return !isBeside(o) })
	}
	return matches
}
