package render

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
)

// tree is one PATH.
type tree struct {
	repository manifest.Repository
	// given is the PATH if it is a folder, and else the folder that holds it. resolved is the same as a real path.
	given, resolved string
	isFolder        bool
}

// shown returns a real path as the user would type it.
func (t *tree) shown(path string) string {
	if relative, err := filepath.Rel(t.resolved, path); err == nil {
		if short := filepath.Join(t.given, relative); filepath.IsLocal(relative) || len(short) < len(manifest.Shown(path)) {
			return short
		}
	}
	return manifest.Shown(path)
}

// relative is the same for a file in two copies of a tree.
func (t *tree) relative(path string) string {
	relative, _ := filepath.Rel(t.resolved, path)
	return filepath.ToSlash(relative)
}

// unrendered names a real path as a source that could not be rendered. inputs are all the texts that it rests on.
func (t *tree) unrendered(path, reason string, inputs ...string) output.Unrendered {
	return output.Unrendered{File: t.shown(path), Relative: t.relative(path), Reason: reason, Fingerprint: fingerprint(inputs...)}
}

// found is a file that may concern us.
type found struct {
	Input
	tree *tree
	// path is the real one of the folder, with the file's own name.
	path string
}

func (r *renderer) scan(path string) {
	t := &tree{repository: manifest.RepositoryOf(path), given: path, isFolder: manifest.IsFolder(path)}
	if !t.isFolder {
		t.given = filepath.Dir(path)
	}
	// A path that does not exist is reported as a file that cannot be read.
	t.resolved, _ = manifest.RealPath(t.given)
	// These may name files of the tree as their patches.
	r.index.AtAndAbove(t.resolved, t.repository)
	if _, err := os.Stat(path); err == nil && !t.isFolder && strings.HasSuffix(path, ".tgz") {
		r.chartFolders = append(r.chartFolders, placed[string]{filepath.Join(t.resolved, filepath.Base(path)), t})
		return
	}

	search := r.Search
	search.Within = &t.repository
	for file, err := range search.Files([]string{path}) {
		f := &found{Input{file, err}, t, filepath.Join(t.resolved, filepath.FromSlash(file.Relative))}
		isWanted := !t.isFolder && !r.IgnoreUnrelated || err != nil && file.Text() == ""
		switch {
		case !file.IsStdin && (r.addIfOfAChart(f) || r.addIfKustomization(f)):
		case isWanted, manifest.MayConcernUs(file.Text()), manifest.MayConcernUs(file.Relative), !t.isFolder && r.index.Patchers(file) != nil:
			r.found = append(r.found, f)
		default:
			r.passedOver = append(r.passedOver, file.Path)
		}
	}
}

func (r *renderer) addIfKustomization(f *found) bool {
	if !slices.Contains(manifest.KustomizationFiles, filepath.Base(f.path)) {
		return false
	}
	k := r.index.At(filepath.Dir(f.path), f.tree.repository)
	if k != nil {
		r.kustomizations = append(r.kustomizations, placed[*overlays.Kustomization]{k, f.tree})
	}
	return k != nil
}

// addIfOfAChart is for the files that only Helm can read. Any other file in a chart's folder is taken by itself.
func (r *renderer) addIfOfAChart(f *found) bool {
	folder := r.chartAround(filepath.Dir(f.path), f.tree.repository)
	if folder == "" {
		return false
	}
	inChart, _ := filepath.Rel(folder, f.path)
	first, _, _ := strings.Cut(filepath.ToSlash(inChart), "/")
	if !slices.Contains([]string{manifest.ChartFile, "requirements.yaml", valuesFile, schemaFile, "templates", "crds"}, first) {
		return false
	}
	// A subchart is rendered through its parent, unless it is all that the user has asked for.
	for filepath.Base(filepath.Dir(folder)) == "charts" && folder != f.tree.resolved {
		parent := filepath.Dir(filepath.Dir(folder))
		if r.chartAround(parent, f.tree.repository) != parent {
			break
		}
		folder = parent
	}
	isKnown := slices.ContainsFunc(r.chartFolders, func(c placed[string]) bool { return c.what == folder })
	if !isKnown && !r.Search.Excludes(f.tree.shown(filepath.Join(folder, "templates"))) {
		r.chartFolders = append(r.chartFolders, placed[string]{folder, f.tree})
	}
	return true
}

// chartAround returns the nearest chart's folder at or above a folder, or "".
func (r *renderer) chartAround(folder string, repository manifest.Repository) string {
	chart, known := r.chartOf[folder]
	if known {
		return chart
	}
	if _, err := os.Lstat(filepath.Join(folder, manifest.ChartFile)); err == nil {
		chart = folder
	} else if folder != repository.Root && folder != filepath.Dir(folder) {
		chart = r.chartAround(filepath.Dir(folder), repository)
	}
	r.chartOf[folder] = chart
	return chart
}

// isLeftOut reports whether a file is not to be judged as it stands. It notes one that nothing will judge.
func (r *renderer) isLeftOut(f *found, claimed sets.Set[string], result *Result) bool {
	if errors.Is(f.Err, manifest.ErrOutside) {
		target, _ := os.Readlink(f.path)
		const reason = "it is a link that leads out of the repository: name it as a PATH"
		result.Unrendered = append(result.Unrendered, f.tree.unrendered(f.path, reason, target))
		return true
	}
	isPatch := r.index.Patchers(f.File) != nil
	if r.Prepare != nil && f.Err == nil && !isPatch {
		f.Err = r.Prepare(f.File)
	}
	if len(claimed) == 0 && !isPatch || f.File.IsStdin {
		return false
	}
	resolved, _ := manifest.RealPath(f.path)
	if isPatch && !claimed.Has(resolved) && manifest.DeclaresJudgedKind(f.File.Text()) {
		const reason = "it is a kustomize patch that no overlay here renders: name the overlay, or a folder that holds it"
		result.Unrendered = append(result.Unrendered, f.tree.unrendered(f.path, reason, f.File.Text()))
	}
	return isPatch || claimed.Has(resolved) && f.tree.isFolder
}

// addPlain takes a file as it stands, and returns the releases in it.
func (r *renderer) addPlain(f *found, result *Result) []*release {
	text := f.File.Text()
	isAskedFor := !f.tree.isFolder && !r.IgnoreUnrelated
	seemsOurs := r.seemsToMakeCluster(text)
	switch {
	case f.Err != nil:
		if isAskedFor || text == "" || manifest.MentionsJudgedKind(strings.ReplaceAll(text, "\x00", "")) {
			result.Inputs = append(result.Inputs, f.Input)
		}
		return nil
	case !isAskedFor && strings.Contains(text, "{{") && !parses(f.File):
		if seemsOurs {
			result.Unrendered = append(result.Unrendered, f.tree.unrendered(f.path, "it is a template, and in no chart: "+pipeIn, text))
		}
		return nil
	case isAskedFor || seemsOurs || strings.Contains(text, "pravega.io/") || parses(f.File):
		result.Inputs = append(result.Inputs, f.Input)
	}
	return r.releasesIn(f.File, f.tree, f.path, result)
}

var (
	releaseKind = regexp.MustCompile(`kind\W+(?:HelmRelease|Application|Kustomization)`)
	chartKey    = regexp.MustCompile(`\b(?:chart|path)["']?:[ "']*([\w./-]+)`)
)

// seemsToMakeCluster goes by the text alone, for a file that may not parse.
func (r *renderer) seemsToMakeCluster(text string) bool {
	if manifest.DeclaresJudgedKind(text) {
		return true
	}
	return releaseKind.MatchString(text) && slices.ContainsFunc(chartKey.FindAllStringSubmatch(text, -1), func(match []string) bool {
		name := path.Base(match[1])
		return isOurName(name) || r.Charts[name] != "" || slices.ContainsFunc(r.chartFolders, func(at placed[string]) bool {
			c, _ := r.charts.load(at.what, at.tree.repository)
			return (filepath.Base(at.what) == name || c.metadata.Name == name) && c.mayMakeCluster
		})
	})
}

const pipeIn = `render it yourself, and pipe that into "webhook check -" or "webhook plan -"`

func parses(file *manifest.File) bool {
	for _, err := range file.Documents() {
		if err != nil {
			return false
		}
	}
	return true
}

// objectsIn leaves out the documents that cannot be parsed.
func objectsIn(file *manifest.File) (objects []*manifest.Object) {
	for document, err := range file.Documents() {
		if err == nil {
			objects = append(objects, document.Objects()...)
		}
	}
	return objects
}
