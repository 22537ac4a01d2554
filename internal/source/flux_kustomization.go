package source

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/sourceignore"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

var (
	kustomizationFields = fieldTable{
		followed: `path sourceRef targetNamespace namePrefix nameSuffix patches patchesStrategicMerge patchesJson6902 images components
			ignoreMissingComponents commonMetadata postBuild.substitute postBuild.substituteFrom`,
		// The first three decide deletions, and change no object.
		harmless: `prune deletionPolicy suspend interval retryInterval timeout wait dependsOn healthChecks healthCheckExprs force
			serviceAccountName decryption`,
	}
	gitSourceFields = fieldTable{followed: "ignore", harmless: sourceSettings}
)

const sourceSettings = "interval timeout suspend secretRef certSecretRef proxySecretRef serviceAccountName provider verify passCredentials accessFrom"

type reference struct {
	Kind, Name, Namespace string
	Optional              bool
}

func (t *target) followKustomization(o *manifest.Object) {
	var spec struct {
		Path      string
		SourceRef reference
		PostBuild *struct {
			Substitute     map[string]string
			SubstituteFrom []reference
		}
	}
	job := &build{Spec: map[string]any{}}
	t.classifyFields(o, specField, o.Object["spec"], "", kustomizationFields, &spec, &job.Spec, &struct{ CommonMetadata any }{&job.CommonMetadata})
	prunes, policy := stringAt(o, "spec.prune") != "false", cmp.Or(stringAt(o, "spec.deletionPolicy"), "MirrorPrune")
	t.by = tools.Deployer{
		Tool: tools.FluxKustomize, KeepsRemoved: !prunes,
		Orphans: stringAt(o, "spec.suspend") == "true" || policy == "Orphan" || policy == "MirrorPrune" && !prunes,
	}
	tr, ignored := t.fluxSource(o, specField.Child("sourceRef"), spec.SourceRef, spec.Path)
	if folder := t.folderOf(tr, spec.Path); folder != "" {
		k := t.generated(tr, folder, ignored)
		tr.addEntries(k, o, specField, true)
		t.addKustomization(tr, k, job)
	}
	if spec.PostBuild == nil || t.err != nil {
		return
	}
	t.finish = append(t.finish, func() {
		variables, hasUnknown := map[string]string{}, false
		for _, from := range spec.PostBuild.SubstituteFrom {
			found, sum := t.lookupByName(from.Kind, t.deployer.Namespace, from.Name)
			if t.sum = t.sum.and(sum); found == nil || from.Kind != "ConfigMap" {
				// Even an optional one may exist in the cluster.
				hasUnknown, t.secrets = true, t.secrets.and(sum).with(from.Name)
				continue
			}
			for name, value := range asMapping(found.Object["data"]) {
				variables[name], _ = value.(string)
				t.traits |= traitsOf(variables[name]) & mentions
			}
		}
		maps.Copy(variables, spec.PostBuild.Substitute)
		job.Variables, job.KeepsUnknown = variables, hasUnknown
	})
}

// folderOf returns the folder that a deployer names, or "" if there is nothing to render.
func (t *target) folderOf(tr *tree, name string) string {
	if tr != nil {
		if folder, mode, err := tr.resolve(t.inRepository(tr, name)); err == nil && mode.IsDir() {
			return folder
		}
		if tr != t.tree || t.isOnOtherSide(name) {
			return ""
		}
	}
	t.markUnsupported(t.tree.root, name, unsupported("its path %s is not in this repository: %s", plaintext.Quote(name), renderYourself))
	return ""
}

// generated returns a copy of a folder's kustomization, or lists what Flux would generate one from.
func (t *target) generated(tr *tree, folder, ignored string) *kustomization {
	if own := tr.kustomizationAt(folder); own != nil {
		k := *own
		k.entries, k.patches, k.absent = slices.Clip(k.entries), slices.Clip(k.patches), slices.Clip(k.absent)
		return &k
	}
	parts := func(path string) []string { return strings.Split(path, string(filepath.Separator)) }
	patterns := slices.Concat(sourceignore.VCSPatterns(nil), sourceignore.DefaultPatterns(nil))
	readIgnoreFile := func(folder string) {
		if f, err := tr.open(filepath.Join(folder, sourceignore.IgnoreFile)); err == nil {
			patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(f.content().Text()), parts(folder))...)
		}
	}
	for above := len(parts(tr.root)); above <= len(parts(folder)); above++ {
		readIgnoreFile(strings.Join(parts(folder)[:above], string(filepath.Separator)))
	}
	fromSpec := sourceignore.ReadPatterns(strings.NewReader(ignored), parts(tr.root))
	k := &kustomization{folder: folder}
	tr.walk(folder, func(path string, mode fs.FileMode) bool {
		name, _ := below(folder, path)
		isBase := mode.IsDir() && tr.kustomizationAt(path) != nil
		if mode.IsDir() && !isBase {
			readIgnoreFile(path)
			return true
		}
		isListed := isBase || filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml"
		if isListed && !sourceignore.NewMatcher(slices.Concat(patterns, fromSpec)).Match(parts(path), isBase) {
			tr.addEntry(k, "resources", name)
		}
		return false
	})
	return k
}

// fluxSource returns the files of a source and its patterns of ignored ones, or nil if they come from elsewhere.
func (t *target) fluxSource(o *manifest.Object, at fieldpath.Path, ref reference, name string) (_ *tree, ignored string) {
	ref.Namespace = cmp.Or(ref.Namespace, t.deployer.Namespace)
	if ref.Kind == "ExternalArtifact" {
		return t.artifact(ref), ""
	}
	source, _ := t.lookupByName(ref.Kind, ref.Namespace, ref.Name)
	if source == nil {
		t.addUnknown("source", unknownField{o.Ref(), at, digest{}.with(ref.Kind, ref.Name)})
		source = o
	} else {
		t.classifyFields(source, specField, source.Object["spec"], "source ", gitSourceFields)
	}
	// An image or a bucket may have been made from this repository, but only a path that exists here suggests that.
	if isGit := ref.Kind == "GitRepository"; isGit && t.isOtherRepository(stringAt(source, "spec.url")) || !isGit && path.Clean("/"+name) == "/" {
		return nil, ""
	}
	return t.tree, stringAt(source, "spec.ignore")
}

// artifact is what an ArtifactGenerator copies together.
type artifact struct {
	listing
	from   fileSystem
	copied map[string]string
}

func (a *artifact) list(folder string) (map[string]fs.FileMode, error) { return a.listing[folder], nil }

func (a *artifact) read(path string) (io.ReadCloser, error) { return a.from.read(a.copied[path]) }

var generatorFields = fieldTable{
	followed: "sources artifacts.name artifacts.copy.from artifacts.copy.to artifacts.copy.exclude artifacts.copy.strategy",
	harmless: "artifacts.revision artifacts.originRevision commonMetadata",
}

type copyOperation struct {
	From, To, Strategy string
	Exclude            []string
}

type generatorSpec struct {
	Sources []struct {
		reference
		Alias string
	}
	Artifacts []struct {
		Name string
		Copy []copyOperation
	}
}

// artifact returns nil unless all of it is copied from this repository.
func (t *target) artifact(ref reference) *tree {
	generator, _ := t.lookup("ArtifactGenerator", ref.Namespace, ref.Name, func(o *manifest.Object) bool {
		return slices.ContainsFunc(fieldpath.Scalars(valueAt(o, specField.Child("artifacts"))), func(leaf fieldpath.Leaf) bool {
			return len(leaf.Path) == 2 && leaf.Path[1].Name == "name" && leaf.Text == ref.Name
		})
	})
	if generator == nil {
		return nil
	}
	var spec generatorSpec
	t.classifyFields(generator, specField, generator.Object["spec"], "generator ", generatorFields, &spec)
	var operations []copyOperation
	for _, made := range spec.Artifacts {
		if made.Name == ref.Name {
			operations = made.Copy
		}
	}
	a := &artifact{listing{t.tree.root: {}}, t.fs, map[string]string{}}
	for _, operation := range operations {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(operation.From, "@"), "/")
		isRelated := false
		for _, source := range spec.Sources {
			if source.Alias == alias && source.Kind == "GitRepository" {
				source.Namespace = cmp.Or(source.Namespace, ref.Namespace)
				tr, _ := t.fluxSource(generator, specField.Child("sources"), source.reference, "")
				isRelated = tr != nil
			}
		}
		if !isRelated || cmp.Or(operation.Strategy, "Overwrite") != "Overwrite" {
			t.markUnsupported(t.tree.root, strings.ReplaceAll(generator.Text(), "@"+alias+"/", " "), unsupported("its artifact is not only copied from this repository: %s", renderYourself))
			return nil
		}
		t.copyInto(a, pattern, operation)
	}
	key := digest{}.with(generator.Text(), ref.Name)
	if t.artifacts[key] == nil {
		t.artifacts[key] = t.newTree(a, t.tree.root)
		t.artifacts[key].copied = a.copied
	}
	return t.artifacts[key]
}

// copyInto follows Flux's source-watcher. A file or a folder is copied as by cp, "folder/**" copies the folder's
// content, and any other pattern keeps the whole path of each match.
func (t *target) copyInto(a *artifact, pattern string, operation copyOperation) {
	to, isGlob := strings.TrimPrefix(operation.To, "@artifact"), strings.ContainsAny(pattern, "*?[")
	start, _ := doublestar.SplitPattern(pattern)
	stripped := ""
	if !isGlob {
		start, stripped = pattern, path.Dir(path.Clean(pattern))
	} else if folder, isContent := strings.CutSuffix(pattern, "/**"); isContent {
		stripped = folder
	}
	top, mode, err := t.resolve(t.inRepository(t.tree, start))
	add := func(source string, mode fs.FileMode) bool {
		name := path.Join(start, filepath.ToSlash(source[len(top):]))
		within := strings.TrimPrefix(name, stripped+"/")
		isExcluded := func(glob string) bool {
			return matches(glob, name) || matches(glob, within) || matches(glob, path.Base(name))
		}
		if source == top && !strings.HasSuffix(to, "/") {
			within = ""
		}
		copied := filepath.Join(t.tree.root, to, within)
		if mode.IsRegular() && (!isGlob || matches(pattern, name)) && !slices.ContainsFunc(operation.Exclude, isExcluded) && isInRepository(t.tree.root, copied) {
			a.copied[copied] = source
			a.add(t.tree.root, copied, mode)
		}
		return true
	}
	if err == nil && mode.IsDir() {
		t.walk(top, add)
	} else if err == nil {
		add(top, mode)
	}
}

// matches refuses a pattern with so many alternatives that matching it could take hours.
func matches(glob, name string) bool {
	return strings.Count(glob, "{") <= 5 && strings.Count(glob, ",") <= 50 && doublestar.MatchUnvalidated(glob, name)
}
