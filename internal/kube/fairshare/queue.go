package fairshare

import (
	"context"
	"sync"
)

// Queue holds items for one consumer. Namespaces take turns, and each namespace's items stay in order.
type Queue[T any] struct {
	mutex sync.Mutex
	items map[string][]T
	// turns has each namespace that has items, the next one first.
	turns  []string
	pushed chan struct{}
}

// NewQueue returns an empty queue. A queue has no size limit, so use it with a Budget.
func NewQueue[T any]() *Queue[T] {
	return &Queue[T]{items: map[string][]T{}, pushed: make(chan struct{}, 1)}
}

// Push never waits.
func (q *Queue[T]) Push(namespace string, item T) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.items[namespace]) == 0 {
		q.turns = append(q.turns, namespace)
	}
	q.items[namespace] = append(q.items[namespace], item)
	select {
	case q.pushed <- struct{}{}:
	default:
	}
}

// Consume hands each item to consume, until ctx ends.
func (q *Queue[T]) Consume(ctx context.Context, consume func(T)) {
	for ctx.Err() == nil {
		if item, ok := q.pop(); ok {
			consume(item)
			continue
		}
		select {
		case <-q.pushed:
		case <-ctx.Done():
		}
	}
}

func (q *Queue[T]) pop() (item T, ok bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.turns) == 0 {
		return item, false
	}
	namespace := q.turns[0]
	item, q.items[namespace], q.turns = q.items[namespace][0], q.items[namespace][1:], q.turns[1:]
	if len(q.items[namespace]) == 0 {
		delete(q.items, namespace)
	} else {
		q.turns = append(q.turns, namespace)
	}
	return item, true
}
