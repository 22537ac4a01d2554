package fairshare

import "sync"

// Budget limits an amount that is held for a while, such as bytes of memory. A namespace may hold only as much as it
// leaves free. So one namespace gets at most half, and several together always leave some for a newcomer.
type Budget struct {
	mutex sync.Mutex
	free  int
	held  map[string]int
}

// NewBudget returns a budget with the whole total free.
func NewBudget(total int) *Budget { return &Budget{free: total, held: map[string]int{}} }

// Reserve never waits. If it succeeds, the caller must call release.
func (b *Budget) Reserve(namespace string, amount int) (release func(), ok bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.hasRoom(namespace, amount) {
		return nil, false
	}
	b.add(namespace, amount)
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.add(namespace, -amount)
	}, true
}

// HasRoom reports whether Reserve would succeed now.
func (b *Budget) HasRoom(namespace string, amount int) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.hasRoom(namespace, amount)
}

func (b *Budget) hasRoom(namespace string, amount int) bool {
	return b.held[namespace]+amount <= b.free-amount
}

func (b *Budget) add(namespace string, amount int) {
	b.free -= amount
	b.held[namespace] += amount
	if b.held[namespace] == 0 {
		delete(b.held, namespace)
	}
}
