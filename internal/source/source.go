// Package source finds what a repository deploys, renders it, and tells which clusters a change updates or deletes.
//
// It starts from targets: the things that get applied. A cluster belongs to its target. Whatever cannot be followed is
// reported as Unrendered, and is never assumed to be unchanged.
//
// The repository may be untrusted. So nothing is downloaded unless the user asks, no program that it names is run,
// nothing outside it is read, and kustomize and Helm run as processes with limits.
package source

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// Options say what to render, and how.
type Options struct {
	Search manifest.Search
	// Base is a git ref, and Old a path. Either gives the old side.
	Base, Old string
	// IgnoreUnrelated also skips files that the user has named, if they are unrelated to ZooKeeper.
	IgnoreUnrelated bool
	// Values are files for a PATH that is a chart. ReleaseName is for charts that nothing installs.
	Values      []string
	ReleaseName string
	// Namespace is where an object goes if nothing else names one.
	Namespace string
	// Charts has a folder or an archive for the name of each chart that the repository lacks.
	Charts            map[string]string
	PullCharts        bool
	KubernetesVersion string
	// ShowErrors adds the whole errors of kustomize and Helm to the notes.
	ShowErrors bool
	Workspace  *Workspace
	// Prepare, if set, may rewrite each file of whole objects on the new side before anything is rendered from it.
	Prepare func(*manifest.File) error
}

// Result has the manifests that would be applied, and the sources that could not be rendered.
type Result struct {
	Inputs     []Input
	Unrendered []Unrendered
	// Changes has every cluster of the old side, except those of the UnchangedTargets, which were not rendered.
	Changes          []Change
	UnchangedTargets int
	// Notes are for a terminal only. Caveats are for a plan's readers too.
	Notes, Caveats []string
	// Accepted has the values of the commits' trailers.
	Accepted []string
}

// Input is a file to check, or one that cannot be read.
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

// Unrendered is a source that may make a cluster, and whose result is not known.
type Unrendered struct {
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
	// Name is that of an object in the file, or empty.
	Name string `json:"name,omitzero"`
	// Reason also says what to do.
	Reason string `json:"reason"`
	// IsBroken is set if the source would fail for its owner too.
	IsBroken bool `json:"broken,omitzero"`
	// MayHaveChanged is set unless the old side has the same source. Only a plan reports it, and IsAccepted.
	MayHaveChanged bool `json:"mayHaveChanged,omitzero"`
	IsAccepted     bool `json:"accepted,omitzero"`
}

// run is what the two sides share.
type run struct {
	Options
	// ctx ends with the first limit that is passed.
	ctx  context.Context
	stop context.CancelCauseFunc
	// commit is nil without a Base.
	commit *commit
	// results has each rendering by the digest of its inputs, so that what both sides have is rendered once.
	results sync.Map
	// workers has a slot for each process that may run at once. A slot is nil until it needs a kustomize process.
	workers chan *worker
	// largeDocument is held while one is parsed.
	largeDocument sync.Mutex

	held, rendered, unpacked, deployers atomic.Int64
}

func newRun(options Options) *run {
	r := &run{Options: options, workers: make(chan *worker, min(runtime.GOMAXPROCS(0), maxProcesses))}
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	for range cap(r.workers) {
		r.workers <- nil
	}
	return r
}

// Read renders what some paths deploy, and compares that with the old side if there is one.
func Read(ctx context.Context, paths []string, options Options) (_ *Result, err error) {
	r := newRun(options)
	defer r.stop(nil)
	defer context.AfterFunc(ctx, func() { r.stop(context.Cause(ctx)) })()
	defer r.limitTime(maxRunTime, "rendering")()
	now := r.newSide(disk{}, paths)
	sides := []*side{now}
	switch {
	case r.Base+r.Old != "" && slices.Contains(r.Values, manifest.Stdin):
		return nil, errors.New("both sides need the values, and standard input can be read only once: name a file")
	case r.Old != "":
		sides = append(sides, r.newSide(disk{}, []string{r.Old}))
	case r.Base != "":
		if r.commit, err = r.openBase(paths); err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
		sides = append(sides, r.newSide(r.commit, paths))
	}
	if len(sides) > 1 {
		now.other, sides[1].other, sides[1].isOld = sides[1], now, true
	}
	for _, step := range []func(*side) error{(*side).scan, (*side).discover} {
		if err := inParallel(sides, step); err != nil {
			return nil, err
		}
	}
	result := &Result{}
	if now.other != nil {
		err = compare(now.other, now, result)
	} else {
		renderAll(slices.DeleteFunc(now.live(), func(t *target) bool { return !t.has(mentions) }))
	}
	now.report(result)
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	return result, err
}

func inParallel[T any](all []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(max(runtime.GOMAXPROCS(0), 2))
	for _, one := range all {
		group.Go(func() error { return do(one) })
	}
	return group.Wait()
}

// once returns the result of the first call with a key.
func once[T any](r *run, key digest, compute func() (T, error)) (T, error) {
	first, _ := r.results.LoadOrStore(key, sync.OnceValues(compute))
	return first.(func() (T, error))()
}
