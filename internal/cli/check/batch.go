package check

import (
	"context"
	"runtime"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
)

// Batch checks documents on every core, and reports on them in their order.
type Batch struct {
	// Report takes what the caller has to say between two files, and keeps it in its place.
	Report *output.Report

	checker  *Checker
	pipeline *pipeline
	to       *output.Report
}

// CheckAll reports on the files that feed gives to the batch. It fails if feed does, or if their context ends.
func (c *Checker) CheckAll(to *output.Report, feed func(*Batch) error) error {
	workers := runtime.GOMAXPROCS(0)
	if _, isLive := c.around.(*Live); isLive {
		// An API server gets the requests of one cluster at a time, and what it withholds is noted in their order.
		workers = 1
	}
	between := output.NewPart()
	err := inPipeline(workers, func(p *pipeline) error { return feed(&Batch{between, c, p, to}) })
	if err == nil {
		to.Absorb(between)
	}
	return err
}

// Check starts on every document of a file.
func (b *Batch) Check(ctx context.Context, file *manifest.File) error {
	for document := range file.Split() {
		if err := b.checkDocument(ctx, document); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) checkDocument(ctx context.Context, d *manifest.Document) error {
	part := output.NewPart()
	part.Absorb(b.Report)
	checker, planner := *b.checker, b.checker.planner
	if planner != nil {
		checker.planner = &Planner{Apply: planner.Apply, Diff: planner.Diff}
	}
	var err error
	work := func() {
		if parseErr := d.Parse(); parseErr != nil {
			part.AddUnreadable(Unreadable(d.Path(), parseErr))
			return
		}
		err = checker.CheckDocument(ctx, d, part)
	}
	return b.pipeline.add(len(d.Text()), work, func() error {
		b.to.Absorb(part)
		if planner != nil {
			planner.Plans = append(planner.Plans, checker.planner.Plans...)
		}
		return err
	})
}
