// Package fairshare divides the server's capacity between namespaces, so that no tenant can use up what another needs.
package fairshare

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Gate limits how many tasks run at once. A task first waits behind those of its own namespace, so a namespace with
// many tasks still takes only a few places in the shared queue.
type Gate struct {
	shared       *semaphore.Weighted
	perNamespace int64

	mutex  sync.Mutex
	queues map[string]*queue
}

// queue exists for as long as its namespace has a task that waits or runs.
type queue struct {
	*semaphore.Weighted
	tasks int
}

// NewGate lets total tasks run at once, of which one namespace may have perNamespace.
func NewGate(total, perNamespace int64) *Gate {
	return &Gate{shared: semaphore.NewWeighted(total), perNamespace: perNamespace, queues: map[string]*queue{}}
}

// Enter waits for the task's turn, and fails only if ctx ends while it waits. Otherwise the caller must call leave.
func (g *Gate) Enter(ctx context.Context, namespace string) (leave func(), err error) {
	return g.EnterWith(ctx, namespace, 1)
}

// EnterWith is Enter for a task that counts as several.
func (g *Gate) EnterWith(ctx context.Context, namespace string, weight int64) (leave func(), err error) {
	own := g.join(namespace)
	if err := acquire(ctx, own.Weighted, weight); err != nil {
		g.quit(namespace)
		return nil, err
	}
	leaveQueue := func() {
		own.Release(weight)
		g.quit(namespace)
	}
	if err := acquire(ctx, g.shared, weight); err != nil {
		leaveQueue()
		return nil, err
	}
	return func() {
		g.shared.Release(weight)
		leaveQueue()
	}, nil
}

// acquire takes a free slot even if ctx has ended.
func acquire(ctx context.Context, slots *semaphore.Weighted, weight int64) error {
	if slots.TryAcquire(weight) {
		return nil
	}
	return slots.Acquire(ctx, weight)
}

func (g *Gate) join(namespace string) *queue {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.queues[namespace] == nil {
		g.queues[namespace] = &queue{Weighted: semaphore.NewWeighted(g.perNamespace)}
	}
	g.queues[namespace].tasks++
	return g.queues[namespace]
}

func (g *Gate) quit(namespace string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.queues[namespace].tasks--
	if g.queues[namespace].tasks == 0 {
		delete(g.queues, namespace)
	}
}
