package manifest

import (
	"cmp"
	"iter"
	"slices"
	"sync"
)

const (
	// A parsed document takes some fifty times the room of its text. One that is larger than this has the pipeline to itself.
	mostTextInFlight = 1 << 20
	// This many tasks can pass a slow one before the workers run dry.
	mostTasksInFlight = 256
)

// pipeline does tasks on several goroutines, and finishes them on its caller's, in the order in which they came.
type pipeline struct {
	tasks   chan *task
	workers sync.WaitGroup
	// pending are not finished yet, and text is the sum of their sizes.
	pending []*task
	text    int
}

type task struct {
	size   int
	work   func()
	finish func() error
	worked chan struct{}
}

// inPipeline finishes all tasks that feed adds, unless one fails. No goroutine outlives it.
func inPipeline(workers int, feed func(*pipeline) error) error {
	p := &pipeline{tasks: make(chan *task, mostTasksInFlight)}
	for range workers {
		p.workers.Go(func() {
			for t := range p.tasks {
				t.work()
				// The document that it holds is no longer needed.
				t.work = nil
				close(t.worked)
			}
		})
	}
	defer p.workers.Wait()
	defer close(p.tasks)
	err := feed(p)
	for err == nil && len(p.pending) > 0 {
		err = p.finishFirst()
	}
	return err
}

// add waits for room for a task on size bytes of text. Its error is that of an earlier task.
func (p *pipeline) add(size int, work func(), finish func() error) error {
	for len(p.pending) == mostTasksInFlight || len(p.pending) > 0 && p.text+size > mostTextInFlight {
		if err := p.finishFirst(); err != nil {
			return err
		}
	}
	t := &task{size, work, finish, make(chan struct{})}
	p.pending, p.text = append(p.pending, t), p.text+size
	p.tasks <- t
	return nil
}

func (p *pipeline) finishFirst() error {
	first := p.pending[0]
	<-first.worked
	p.pending, p.text = p.pending[1:], p.text-first.size
	return first.finish()
}

// Files yields files to read. One that cannot be read comes with its error.
type Files = iter.Seq2[*File, error]

// EachDocument parses documents on several goroutines and hands each to read there, with its *Problem if it has one.
// A file that cannot be read counts as one empty document. The results go to collect in the order of the input.
// The first error from read ends the work.
func EachDocument[T any](files Files, workers int, read func(*Document, error) ([]T, error), collect func(T)) error {
	return inPipeline(workers, func(p *pipeline) error {
		for file, fileErr := range files {
			documents := file.Split()
			if fileErr != nil {
				documents = slices.Values([]*Document{{file: file}})
			}
			for d := range documents {
				var results []T
				var readErr error
				work := func() { results, readErr = read(d, cmp.Or(fileErr, d.Parse())) }
				finish := func() error {
					for _, result := range results {
						collect(result)
					}
					return readErr
				}
				if err := p.add(len(d.text), work, finish); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
