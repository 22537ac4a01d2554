package source

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

var helmReleaseKind = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

// deployerKinds has the function that follows each kind.
var deployerKinds map[schema.GroupKind]func(*target, *manifest.Object)

func init() {
	deployerKinds = map[schema.GroupKind]func(*target, *manifest.Object){
		helmReleaseKind: (*target).followHelmRelease,
		{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: (*target).followKustomization,
		{Group: "argoproj.io", Kind: "Application"}:                   (*target).followApplication,
		{Group: "argoproj.io", Kind: "ApplicationSet"}:                (*target).unsupportedDeployer,
		{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}:        (*target).unsupportedDeployer,
		{Group: "helm.cattle.io", Kind: "HelmChart"}:                  (*target).unsupportedDeployer,
		{Group: "helm.crossplane.io", Kind: "Release"}:                (*target).unsupportedDeployer,
	}
}

// fieldTable lists the fields of a kind, by paths without indexes. Any other field is unknown.
type fieldTable struct{ followed, harmless string }

type unknownField struct {
	ref  manifest.Ref
	path fieldpath.Path
	sum  digest
}

var specField = fieldpath.Parse("spec")

// classifyFields adds the followed fields of a value to the inputs, notes the unknown ones under a label, and decodes the
// followed ones into some structs. The function skips a field of the wrong type, which the tool's own CRD will refuse.
func (t *target) classifyFields(o *manifest.Object, at fieldpath.Path, value any, label string, table fieldTable, into ...any) {
	followed, harmless, ref := strings.Fields(table.followed), strings.Fields(table.harmless), o.Ref()
	var sort func(name string, path fieldpath.Path, value any) any
	sort = func(name string, path fieldpath.Path, value any) any {
		isAbove := func(listed string) bool { return name == "" || strings.HasPrefix(listed, name+".") }
		switch {
		case slices.Contains(followed, name):
			return value
		case slices.Contains(harmless, name) || value == nil:
			return nil
		case fieldpath.IsScalar(value) || !slices.ContainsFunc(followed, isAbove) && !slices.ContainsFunc(harmless, isAbove):
			t.addUnknown(label+path.String(), unknownField{ref, at.Join(path), digest{}.with(fmt.Sprint(value))})
			return nil
		}
		fields, items := map[string]any{}, []any{}
		for step, child := range fieldpath.Children(value) {
			if step.Bracketed {
				items = append(items, sort(name, path.Join(fieldpath.Path{step}), child))
			} else if kept := sort(strings.TrimPrefix(name+"."+step.Name, "."), path.Child(step.Name), child); kept != nil {
				fields[step.Name] = kept
			}
		}
		if len(items) > 0 {
			return items
		}
		if len(fields) > 0 {
			return fields
		}
		return nil
	}
	// Encoding cannot fail, because the value was decoded from JSON.
	encoded, _ := json.Marshal(sort("", nil, value))
	t.note(string(encoded))
	for _, decoded := range into {
		_ = json.Unmarshal(encoded, decoded)
	}
}

func (t *target) addUnknown(key string, field unknownField) {
	if t.unknown == nil {
		t.unknown = map[string]unknownField{}
	}
	t.unknown[key] = field
}

// harmlessAnnotations change no object, or are read where they decide a deletion.
var harmlessAnnotations = regexp.MustCompile(`notifications\.|reconcile\.fluxcd|event\.toolkit|sharding\.|/(prune|substitute|sync-wave|refresh|manifest-generate-paths|resource-policy|instance|name|namespace)$`)

func (t *target) classifyAnnotations(o *manifest.Object) {
	for key, value := range tools.MarksIn(o.GetAnnotations()) {
		value = strings.Trim(keepingOptions.ReplaceAllString(value, ""), ", ")
		if !harmlessAnnotations.MatchString(key) && value != "" {
			t.addUnknown(key, unknownField{o.Ref(), fieldpath.Parse("metadata.annotations").Key(key), digest{}.with(value)})
		}
	}
}

var keepingOptions = regexp.MustCompile(`(Prune|Delete)=\w+,?`)

// unknownChanges returns the changes of a deployer whose effect is unknown. t must be on the old side.
func (t *target) unknownChanges() (changes []Unrendered) {
	was, now := t.unknown, t.peer.unknown
	for _, key := range sets.List(sets.KeySet(was).Union(sets.KeySet(now))) {
		if was[key].sum == now[key].sum {
			continue
		}
		field, isSet := now[key]
		if !isSet {
			field = was[key]
			if field.ref.ObjectKey() == t.deployer.ObjectKey() {
				field.ref = t.peer.deployer.Ref
			}
		}
		u := Unrendered{Name: t.name(), MayHaveChanged: true, Reason: "it changes " + redact.Path(field.path) + ", whose effect is not known"}
		u.File, u.Line = locate(field.ref, field.path)
		changes = append(changes, u)
	}
	if slices.ContainsFunc(t.substitutes, func(was substitute) bool { return slices.ContainsFunc(t.peer.substitutes, was.hidesChangeTo) }) {
		u := Unrendered{File: t.peer.file(), Name: t.name(), MayHaveChanged: true,
			Reason: "it changes its chart's version, and the same chart was used for both versions: pass --pull-charts instead of --chart"}
		if t.deployer != nil {
			u.File, u.Line = locate(t.peer.deployer.Ref, fieldpath.Parse("kind"))
		}
		changes = append(changes, u)
	}
	return changes
}

var nameKey = regexp.MustCompile(`\bname["']?\s*:\s*["']?([\w.-]+)`)

// referentsIn yields the documents that a deployer may name, under each name in their text.
func referentsIn(f *manifest.File) iter.Seq2[string, *manifest.Document] {
	return func(yield func(string, *manifest.Document) bool) {
		for d := range f.Split() {
			if traitsOf(d.Text())&(referents|deployers) != referents {
				continue
			}
			names := sets.New[string]()
			for _, match := range nameKey.FindAllStringSubmatch(d.Text(), -1) {
				names.Insert(strings.Clone(match[1]))
			}
			for name := range names {
				if !yield(name, d) {
					return
				}
			}
		}
	}
}

// proximity is high for two targets of one environment.
func (t *target) proximity(other *target) (shared int) {
	a, b := t.root.path, other.root.path
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == filepath.Separator {
			shared = i
		}
	}
	switch {
	case t == other:
		return len(a) + 1
	case t.root == other.root:
		return len(a)
	}
	return shared
}

// lookup returns the nearest object that a deployer can mean, or nil if there is none, or several. Either way the
// digest covers what may hold it.
func (t *target) lookup(kind, namespace, name string, isWanted func(*manifest.Object) bool) (found *manifest.Object, sum digest) {
	holder, tiers := t.deployer.holder, map[int][]*target{}
	tiers[holder.proximity(holder)] = []*target{holder}
	for _, path := range t.named[name] {
		for _, reader := range t.readers[path] {
			if !reader.root.isDropped && reader != holder {
				tiers[holder.proximity(reader)] = append(tiers[holder.proximity(reader)], reader)
			}
		}
	}
	for _, proximity := range slices.Backward(slices.Sorted(maps.Keys(tiers))) {
		variants := sets.New[string]()
		for _, candidate := range tiers[proximity] {
			for _, o := range candidate.referentsNamed(name) {
				if own := o.GetNamespace(); o.GetKind() == kind && isWanted(o) && (own == namespace || own == "" || namespace == "") {
					found = o
					variants.Insert(fmt.Sprint(o.Object["spec"], o.Object["data"], o.Object["stringData"]))
				}
			}
			if candidate.err != nil {
				sum = sum.and(candidate.sum)
			}
		}
		if sum = sum.with(sets.List(variants)...); len(variants) > 1 {
			return nil, sum
		} else if found != nil {
			break
		}
	}
	return found, sum
}

func (t *target) lookupByName(kind, namespace, name string) (*manifest.Object, digest) {
	return t.lookup(kind, namespace, name, func(o *manifest.Object) bool { return o.GetName() == name })
}

func (t *target) referentsNamed(name string) (objects []*manifest.Object) {
	index := t.referents
	if index == nil {
		rendered := t
		if t.complete(); t.isFinishing {
			// Its variables may come from an object of its own, so a copy is rendered without them.
			rendered = new(*t)
		}
		rendered.render()
		index = map[string][]*manifest.Document{}
		for _, input := range rendered.files {
			for name, d := range referentsIn(input.File) {
				index[name] = append(index[name], d)
			}
		}
		if rendered == t {
			t.referents = index
		}
	}
	for _, d := range index[name] {
		headers, _ := t.headers(d)
		for _, h := range headers {
			if o, err := h.Parse(); err == nil {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

// inRepository returns the real path for one that a deployer gives. Two folders that --old compares may each be a copy
// of the repository.
func (t *target) inRepository(tr *tree, name string) string {
	path := filepath.Join(tr.root, filepath.FromSlash(name))
	if top := t.top(t.root.path); t.Old != "" && tr == t.tree && top != "" && tr.exists(filepath.Join(top, name)) && !tr.exists(path) {
		return filepath.Join(top, name)
	}
	return path
}

// isOnOtherSide tells a folder that has lost its last file, which git does not keep, from one of another repository.
func (t *target) isOnOtherSide(name string) bool {
	if t.other == nil {
		return false
	}
	root := t.tree.root
	if t.commit == nil {
		root = t.other.first
	}
	path := filepath.Join(root, name)
	_, _, err := t.other.fs.resolve(path)
	return err == nil && isInRepository(root, path)
}

// isOtherRepository goes by the last part of the URLs of git's remotes and of Flux's own source, since one repository
// has several URLs. Without any, it cannot tell.
func (t *target) isOtherRepository(url string) bool {
	remotes, _ := once(t.run, digest{}.with("remotes", t.tree.root), func() (string, error) { return t.git(t.tree.root, "remote", "-v") })
	own := slices.DeleteFunc(strings.Fields(remotes), func(field string) bool { return !containsAny(field, "://", "@") || strings.HasPrefix(field, "file:") })
	if source, _ := t.lookupByName("GitRepository", "flux-system", "flux-system"); source != nil {
		own = append(own, stringAt(source, "spec.url"))
	}
	name := func(url string) string { return strings.ToLower(strings.TrimSuffix(path.Base(url), ".git")) }
	return url != "" && len(own) > 0 && !slices.ContainsFunc(own, func(other string) bool { return name(other) == name(url) })
}

func valueAt(o *manifest.Object, path fieldpath.Path) any {
	if value, steps := fieldpath.Lookup(o.Object, path); steps == len(path) {
		return value
	}
	return nil
}

// stringAt also spells a boolean or a number, and is empty for any other value.
func stringAt(o *manifest.Object, path string) string {
	if value := valueAt(o, fieldpath.Parse(path)); fieldpath.IsScalar(value) {
		return fmt.Sprint(value)
	}
	return ""
}
