package source

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// kustomization is an overlay, a base or a Component, with all that it names.
type kustomization struct {
	// file and fields are nil for a folder whose kustomization Flux generates.
	file        *file
	fields      map[string]any
	folder      string
	isComponent bool
	entries     []entry
	patches     []patch
	// absent has the entries that take a download, a program, or a file outside the repository, and why says so of the first.
	absent []string
	why    string
}

// entry is a file or a folder that a kustomization names in a field, at a path that may lead through a link.
type entry struct {
	field, path string
	file        *file
	base        *kustomization
}

// patch is in a file, or else it is the string at a path of its host.
type patch struct {
	entry string
	file  *file
	host  manifest.Ref
	at    fieldpath.Path
	// target is nil if the patch names its object itself.
	target map[string]any
}

var (
	// These fields of a kustomization, or of the settings of one of its transformers, have paths.
	pathFields = strings.Fields(`resources bases components generators transformers validators crds configurations patchesStrategicMerge
		patches path paths files envs env targetFilePath valuesFile additionalValuesFiles`)
	remote = regexp.MustCompile(`://|^git::|^[\w-]+@|^github\.com[/:]`)
)

// kustomizationAt returns nil if a folder has none.
func (t *tree) kustomizationAt(folder string) *kustomization {
	if k, isKnown := t.kustomizations[folder]; isKnown {
		return k
	}
	t.kustomizations[folder] = nil
	for _, name := range kustomizationFiles {
		f, err := t.open(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		k := &kustomization{file: f, folder: folder, entries: []entry{{path: filepath.Join(folder, name), file: f}}}
		t.kustomizations[folder] = k
		documents, err := t.mappings(f.content())
		if err != nil {
			// A kustomization that cannot be parsed is relevant if the files that it seems to name are relevant.
			for _, name := range pathLike.FindAllString(f.content().Text(), maxChartFiles) {
				t.addEntry(k, "resources", name)
			}
		}
		for _, o := range documents[:min(len(documents), 1)] {
			k.fields, k.isComponent = o.Object, o.GetKind() == "Component"
			t.addEntries(k, o, nil, true)
		}
		break
	}
	return t.kustomizations[folder]
}

// addEntries takes a kustomization, the settings of a transformer, or the part of a deployer that acts as one.
func (t *tree) addEntries(k *kustomization, o *manifest.Object, root fieldpath.Path, isTop bool) {
	ref := o.Ref()
	for _, leaf := range fieldpath.Scalars(valueAt(o, root)) {
		at := root.Join(leaf.Path)
		names := slices.DeleteFunc(slices.Clone(leaf.Path), func(step fieldpath.Step) bool { return step.Bracketed })
		if len(names) == 0 || len(names) > 2 {
			continue
		}
		top, field := names[0].Name, names.Last().Name
		var named *file
		if slices.Contains(pathFields, field) && !strings.Contains(leaf.Text, "\n") && (root == nil || top == "components") {
			// A generator's file may be given as KEY=FILE.
			named = t.addEntry(k, top, leaf.Text[strings.Index(leaf.Text, "=")+1:], leaf.Text)
		}
		isPatch := strings.HasPrefix(top, "patches") && len(names) <= 2 || !isTop && strings.HasPrefix(o.GetKind(), "Patch")
		switch {
		case isPatch && (named != nil || slices.Contains([]string{"patch", "jsonOp", "patchesStrategicMerge", "paths"}, field)):
			k.patches = append(k.patches, patch{leaf.Text, named, ref, at, asMapping(valueAt(o, at.Parent().Child("target")))})
		case top == "helmCharts":
			k.addAbsent(leaf.Text, "it has a chart under helmCharts")
		case isTop && slices.Contains([]string{"transformers", "generators", "validators"}, top):
			settings := manifest.New("", leaf.Text)
			if named != nil {
				settings = named.content()
			}
			objects, _ := t.mappings(settings)
			for _, inner := range objects {
				if top == "generators" && inner.Object != nil && (inner.GetAPIVersion() != "builtin" || strings.HasPrefix(inner.GetKind(), "HelmChart")) {
					k.addAbsent(leaf.Text, "it has a generator that is a program")
				}
				t.addEntries(k, inner, nil, false)
			}
		}
	}
}

func (k *kustomization) addAbsent(entry, why string) {
	k.absent, k.why = append(k.absent, entry), cmp.Or(k.why, why)
}

// addEntry skips a path that does not exist, which kustomize will report. The last name is the entry as it is written.
func (t *tree) addEntry(k *kustomization, field string, names ...string) *file {
	name, written := names[0], names[len(names)-1]
	path := filepath.Join(k.folder, name)
	resolved, mode, err := t.resolve(path)
	switch {
	case remote.MatchString(written) && !strings.ContainsAny(written, " {"):
		k.addAbsent(written, "it has a remote base or file")
	case errors.Is(err, errOutside) || filepath.IsAbs(name):
		k.addAbsent(written, "it names a path outside the repository")
	case err != nil:
	case mode.IsRegular():
		k.entries = append(k.entries, entry{field: field, path: path, file: t.openResolved(resolved)})
		return t.files[resolved]
	case mode.IsDir():
		if base := t.kustomizationAt(resolved); base != nil {
			k.entries = append(k.entries, entry{field: field, path: path, base: base})
		}
	}
	return nil
}

func (e entry) isResource() bool { return e.field == "resources" || e.field == "bases" }

func (k *kustomization) patchFiles() (paths []string) {
	for _, p := range k.patches {
		if p.file != nil {
			paths = append(paths, p.file.path)
		}
	}
	return paths
}

func (k *kustomization) resourceFiles() (paths []string) {
	for _, e := range k.entries {
		if e.file != nil && e.isResource() {
			paths = append(paths, e.file.path)
		}
	}
	return paths
}

// closure returns the kustomization and those that it builds on, each once, and without entering the ones that stop it.
func (k *kustomization) closure(stops func(*kustomization) bool) []*kustomization {
	all, seen := []*kustomization{k}, map[*kustomization]bool{k: true}
	for i := 0; i < len(all); i++ {
		for _, e := range all[i].entries {
			if e.base != nil && !seen[e.base] && (stops == nil || !stops(all[i])) {
				all, seen[e.base] = append(all, e.base), true
			}
		}
	}
	return all
}

func (k *kustomization) setting(name string) string {
	text, _ := k.fields[name].(string)
	return text
}

// changesObjects is false if it only lists them.
func (k *kustomization) changesObjects() bool {
	for name := range k.fields {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "resources", "bases"}, name) {
			return true
		}
	}
	return false
}

// layers returns its patches, the last first, then its resources, and then those of its bases. scope says which objects
// the kustomizations above leave for them.
func (k *kustomization) layers(scope manifest.Layer) (layers []manifest.Layer) {
	scope.Namespace = cmp.Or(scope.Namespace, k.setting("namespace"))
	scope.NameParts = append(slices.Clip(scope.NameParts), k.setting("namePrefix"), k.setting("nameSuffix"))
	add := func(l manifest.Layer, kind, name string) {
		// A target may be a regular expression.
		if l.Namespace, l.NameParts = scope.Namespace, scope.NameParts; regexp.QuoteMeta(kind+name) == kind+name {
			l.Kind, l.NameParts = kind, append(slices.Clip(l.NameParts), name)
		}
		layers = append(layers, l)
	}
	for _, p := range slices.Backward(k.patches) {
		kind, _ := p.target["kind"].(string)
		name, _ := p.target["name"].(string)
		if p.file == nil {
			add(manifest.Layer{Host: p.host, At: p.at}, kind, name)
			continue
		}
		for _, h := range p.file.headers() {
			if p.target == nil {
				kind, name = h.Kind, h.Name
			}
			add(manifest.Layer{Host: h.Ref}, kind, name)
		}
	}
	for _, e := range slices.Backward(k.entries) {
		switch {
		case e.base != nil:
			layers = append(layers, e.base.layers(scope)...)
		case e.field == "configMapGenerator":
			layers = append(layers, manifest.Layer{File: e.file.content()})
		case e.isResource() && e.file.traits&^namespaces != 0:
			for _, h := range e.file.headers() {
				add(manifest.Layer{Host: h.Ref, IsBase: true}, h.Kind, h.Name)
			}
		}
	}
	return layers
}
