// Package render turns a repository, as it is kept, into the manifests that would be applied: it renders the kustomize
// overlays, charts, HelmReleases and Applications that can make a cluster.
//
// The repository may be a stranger's. So nothing is downloaded, no program that it names is run, nothing outside it is
// read, and each rendering is a process of its own, with limits.
package render

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/overlays"
)

// Options say what to render, and how.
type Options struct {
	Search manifest.Search
	// IgnoreUnrelated also passes over files that the user has named, if they have nothing to do with us.
	IgnoreUnrelated bool
	// Values are files for a PATH that is a chart. ReleaseName and Namespace, if set, are for charts that no object installs.
	Values                 []string
	ReleaseName, Namespace string
	// Charts has a folder or an archive for the name of each chart that the repository lacks.
	Charts map[string]string
	// BorrowFrom is a work tree in which a chart's dependencies may have been built, for a repository that comes from git.
	BorrowFrom        string
	KubernetesVersion string
	// ShowErrors adds the whole errors of kustomize and Helm to the notes.
	ShowErrors bool
	Workspace  *Workspace
	// Prepare, if set, may rewrite each file of whole objects before anything is rendered from it.
	Prepare func(*manifest.File) error
}

// Result is what would be applied, and what could not be told.
type Result struct {
	Inputs     []Input
	Unrendered []output.Unrendered
	Notes      []string
	standIns   []standIn
	// installed has the charts that releases install, and completed the kustomizations that others change. Both are by
	// manifest.File.Relative.
	installed, completed []string
}

// Input is a file to judge, or one that cannot be read.
type Input struct {
	File *manifest.File
	Err  error
}

// Files yields the inputs.
func (r *Result) Files(yield func(*manifest.File, error) bool) {
	for _, input := range r.Inputs {
		if !yield(input.File, input.Err) {
			return
		}
	}
}

func (r *Result) add(other Result) {
	r.Inputs, r.Unrendered = append(r.Inputs, other.Inputs...), append(r.Unrendered, other.Unrendered...)
	r.Notes, r.standIns = append(r.Notes, other.Notes...), append(r.standIns, other.standIns...)
}

type renderer struct {
	Options
	index *overlays.Index
	// found has the files that may concern us, and passedOver the paths of all others.
	found      []*found
	passedOver []string
	// kustomizations and chartFolders are those in the paths.
	kustomizations []placed[*overlays.Kustomization]
	chartFolders   []placed[string]
	chartOf        map[string]string

	charts chartShelf
	// used has the real paths of the charts and the values files that releases name.
	used sets.Set[string]
	// Parsed files are not safe for several goroutines. tracing guards those of overlays, and locating those of releases.
	tracing, locating sync.Mutex
}

// placed is something that a PATH holds.
type placed[T any] struct {
	what T
	tree *tree
}

// Paths renders all that some paths hold.
func Paths(ctx context.Context, paths []string, options Options) (*Result, error) {
	r := &renderer{Options: options, index: overlays.NewIndex(), chartOf: map[string]string{}, used: sets.New[string]()}
	r.charts = chartShelf{Options: &r.Options, loaded: map[shelfKey]loadedChart{}}
	for _, path := range paths {
		r.scan(path)
	}
	values, err := r.readValues(paths)
	if err != nil {
		return nil, err
	}

	result := &Result{}
	roots, claimed := r.overlays()
	var releases []*release
	for _, f := range r.found {
		if !r.isLeftOut(f, claimed, result) {
			releases = append(releases, r.addPlain(f, result)...)
		}
	}
	for _, rendered := range inParallel(roots, func(o *overlay) overlayResult { return r.renderOverlay(ctx, o) }) {
		result.add(rendered.Result)
		releases = append(releases, rendered.releases...)
	}
	releases = slices.DeleteFunc(releases, func(rel *release) bool { return !r.prepare(rel) })
	for _, rendered := range inParallel(releases, func(rel *release) Result { return r.renderRelease(ctx, rel) }) {
		result.add(rendered)
	}
	for _, rendered := range inParallel(r.bareCharts(), func(c placed[string]) Result { return r.renderBareChart(ctx, c, values) }) {
		result.add(rendered)
	}
	r.nameStrayValues(result)
	for _, o := range roots {
		result.completed = append(result.completed, r.completedIn(o)...)
	}
	for _, c := range r.chartFolders {
		if r.used.Has(c.what) {
			result.installed = append(result.installed, c.tree.relative(filepath.Join(c.what, manifest.ChartFile)))
		}
	}
	return result, ctx.Err()
}

func inParallel[T, R any](all []T, do func(T) R) []R {
	results := make([]R, len(all))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, one := range all {
		group.Go(func() error { results[i] = do(one); return nil })
	}
	// None of them fails.
	_ = group.Wait()
	return results
}

// fingerprint changes whenever one of the texts does.
func fingerprint(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(text), text)
	}
	return string(sum.Sum(nil))
}
