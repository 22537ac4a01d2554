package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// addKustomization makes a kustomization's files the target's inputs, and adds the step that builds it.
func (t *target) addKustomization(tr *tree, top *kustomization, job *build) {
	parts, listed := top.closure(nil), top.closure((*kustomization).changesObjects)
	var files digest
	for _, k := range parts {
		for _, e := range k.entries {
			name, _ := below(tr.root, e.path)
			if files = files.with(name); e.file == nil {
				continue
			}
			files = files.and(e.file.sum)
			t.include(inputs{e.file.traits, e.file.sum})
			// One with a namespace of its own is deployed by itself too, unless this target applies it as it is.
			if e.file != k.file || t.deployer != nil || k.setting("namespace") == "" || slices.Contains(listed, k) {
				t.claim(e.file.path)
			}
		}
	}
	edited := t.withoutAbsent(parts)
	job.Folder, _ = below(tr.root, top.folder)
	t.steps = append(t.steps, func() ([]Input, error) {
		encoded, _ := json.Marshal(job)
		output, err := once(t.run, files.with("kustomize", string(encoded)), func() (rendering, error) {
			return t.keep(t.kustomize(*job, t.file(), func(to *os.Root) error { return writeParts(to, tr.root, parts, edited) }))
		})
		if err != nil {
			return nil, t.explainKustomize(err, tr, parts)
		}
		scope := manifest.Layer{}
		scope.Namespace, _ = job.Spec["targetNamespace"].(string)
		return t.filesOf(output, job.namespace, &manifest.Origin{Layers: top.layers(scope)}), nil
	})
}

// writeParts gives kustomize a copy of the inputs and nothing else, so that the digest covers all that it can read.
func writeParts(to *os.Root, root string, parts []*kustomization, edited map[*file]string) error {
	written := 0
	for _, k := range parts {
		folder, _ := below(root, k.folder)
		if err := to.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		for _, e := range k.entries {
			name, _ := below(root, e.path)
			if e.base != nil && e.base.folder != e.path {
				link, _ := filepath.Rel(filepath.Dir(e.path), e.base.folder)
				// It may have been made for another entry.
				_ = cmp.Or(to.MkdirAll(filepath.Dir(name), 0o700), to.Symlink(link, name))
			}
			if e.file == nil {
				continue
			}
			text := cmp.Or(edited[e.file], e.file.content().Text())
			if written += len(text); written > maxChartSize {
				return unsupported("its files have more than %d MiB: %s", maxChartSize>>20, renderYourself)
			}
			if err := writeFile(to, name, []byte(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFile(to *os.Root, name string, content []byte) error {
	return cmp.Or(to.MkdirAll(filepath.Dir(name), 0o700), to.WriteFile(name, content, 0o600))
}

// withoutAbsent returns the kustomizations without what cannot be followed, so that a remote base of some other
// application hides no cluster. The patches of other kinds go too, since they may be for objects that are now gone.
func (t *target) withoutAbsent(parts []*kustomization) map[*file]string {
	isLacking := func(k *kustomization) bool { return k.absent != nil }
	first := slices.IndexFunc(parts, isLacking)
	if first < 0 {
		return nil
	}
	edited, unknown := map[*file]string{}, inputs{}
	for _, k := range parts {
		if !k.isComponent && !slices.ContainsFunc(k.closure(nil), isLacking) {
			continue
		}
		dropped, fields := slices.Clone(k.absent), maps.Clone(k.fields)
		for _, p := range k.patches {
			text := p.entry
			if p.file != nil {
				text = p.file.content().Text()
			}
			if unknown.note(text, fmt.Sprint(p.target)); p.target == nil && traitsOf(text)&(mentions|deployers) == 0 {
				dropped = append(dropped, p.entry)
			}
		}
		for _, e := range k.entries {
			if e.file != nil && e.file != k.file && !e.isResource() {
				unknown.include(inputs{e.file.traits, e.file.sum})
			} else if e.file != nil && isLacking(k) {
				unknown.traits |= e.file.traits
			}
		}
		unknown.note(k.absent...)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if name != "resources" && name != "bases" {
				unknown.note(name, fmt.Sprint(fields[name]))
			}
			if entries, isList := fields[name].([]any); isList {
				fields[name] = slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
					return slices.ContainsFunc(fieldpath.Scalars(entry), func(leaf fieldpath.Leaf) bool { return slices.Contains(dropped, leaf.Text) })
				})
			}
		}
		if encoded, err := json.Marshal(fields); err == nil && fields != nil {
			edited[k.file] = string(encoded)
		}
	}
	if unknown.has(mentions) {
		t.uncertainty, t.uncertainSum = parts[first].why+": "+renderYourself, unknown.sum
	}
	return edited
}

// sandboxErrors are phrases which show that kustomize failed because downloads and plugins are disabled here, and not
// because the source is broken.
var sandboxErrors = []string{errDownload.Error(), "no 'git' program", "external plugins disabled", "--enable-", "is not in or below"}

// explainKustomize turns a toolError into a message that is safe to print, and returns any other error unchanged.
func (t *target) explainKustomize(err error, tr *tree, parts []*kustomization) error {
	failed, is := errors.AsType[*toolError](err)
	if !is {
		return err
	}
	// An error names the outer kustomizations first, and what has failed last.
	place, latest := "", -1
	for _, k := range parts {
		if k.absent != nil || containsAny(failed.output, sandboxErrors...) {
			return unsupported("%s: %s", cmp.Or(k.why, "it needs a download or a plugin"), renderYourself)
		}
	}
	for _, k := range parts {
		for _, e := range k.entries {
			if e.file == nil {
				continue
			}
			// kustomize would name neither the line nor the cause of a file that cannot be parsed.
			if e.file == k.file || e.isResource() && e.file.traits&(mentions|deployers) != 0 || slices.Contains(k.patchFiles(), e.file.path) {
				for d, parseErr := range e.file.content().Documents() {
					if parseErr != nil && d.ParseTemplate() == nil {
						return unsupported("%s", NeedsVariable(manifest.VariableIn(e.file.content().Text())))
					} else if parseErr != nil {
						return broken("%v", e.file.content().Describe(parseErr))
					}
				}
			}
			mention, _ := below(k.folder, e.path)
			if e.file == k.file {
				mention, _ = below(tr.root, k.folder)
				mention += "'"
			}
			if at := strings.LastIndex(failed.output, mention); at >= 0 && at+len(mention) > latest {
				place, latest = t.shown(e.file.path), at+len(mention)
			}
		}
	}
	command := "kubectl kustomize --load-restrictor=LoadRestrictionsNone " + pathArgument(t.shown(parts[0].folder))
	if t.deployer != nil {
		command = t.commandForErrors()
	}
	return broken("%s", t.describe(failed, place, "", command))
}
