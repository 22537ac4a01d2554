package manifest

import (
	"cmp"
	"iter"
	"slices"
	"sync"
)

const (
	// Parsing takes about fifty times the memory of the text, so a document larger than this is parsed alone.
	maxTextInFlight = 1 << 20
	// This many tasks may overtake a slow one before the workers have to wait.
	maxTasksInFlight = 256
)

// pipeline runs tasks on several goroutines, and hands their results to its caller in the original order.
type pipeline struct {
	tasks   chan *task
	workers sync.WaitGroup
	// pending are the unfinished tasks, and text is the sum of their sizes.
	pending []*task
	text    int
}

type task struct {
	size   int
	work   func()
	finish func() error
	worked chan struct{}
}

// inPipeline runs all tasks that feed adds, and stops at the first failure. No goroutine outlives it.
func inPipeline(workers int, feed func(*pipeline) error) error {
	p := &pipeline{tasks: make(chan *task, maxTasksInFlight)}
	for range workers {
		p.workers.Go(func() {
			for t := range p.tasks {
				t.work()
				// Drop the task, so that its document can be garbage collected.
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

// add waits until there is room for a task with size bytes of text. It returns the error of an earlier task.
func (p *pipeline) add(size int, work func(), finish func() error) error {
	for len(p.pending) == maxTasksInFlight || len(p.pending) > 0 && p.text+size > maxTextInFlight {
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
func EachDocument[T any](
	files Files, workers int, parse func(*Document) error, read func(*Document, error) ([]T, error), collect func(T),
) error {
	return inPipeline(workers, func(p *pipeline) error {
		for file, fileErr := range files {
			documents := file.Split()
			if fileErr != nil {
				documents = slices.Values([]*Document{{file: file}})
			}
			for d := range documents {
				var results []T
				var readErr error
				work := func() { results, readErr = read(d, cmp.Or(fileErr, parse(d))) }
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
