package server

import (
	"context"
	"hash/maphash"
	"time"

	"golang.org/x/sync/semaphore"
)

// A larger spec can take a hundred times its size in memory to judge.
const ordinarySpec = 16 * kibibyte

// workers bounds how many specs are judged at once.
type workers struct {
	ordinary, large *semaphore.Weighted
	// A large spec first waits behind those of its own namespace, so that namespaces take turns.
	turns [256]*semaphore.Weighted
	seed  maphash.Seed
}

func newWorkers() *workers {
	w := &workers{ordinary: semaphore.NewWeighted(4), large: semaphore.NewWeighted(1), seed: maphash.MakeSeed()}
	for i := range w.turns {
		w.turns[i] = semaphore.NewWeighted(1)
	}
	return w
}

func (w *workers) turnOf(namespace string) *semaphore.Weighted {
	return w.turns[maphash.String(w.seed, namespace)%uint64(len(w.turns))]
}

// enter waits until a review may be judged. Unless it refuses, leave must be called.
func (w *workers) enter(ctx context.Context, review *admissionReview) (leave func(), why *refusal) {
	deadline := time.Now().Add(longestWait)
	if review.specSize() <= ordinarySpec {
		return func() { w.ordinary.Release(1) }, enter(ctx, w.ordinary, 1, deadline)
	}
	turn := w.turnOf(review.namespace())
	if why := enter(ctx, turn, 1, deadline); why != nil {
		return nil, why
	}
	if why := enter(ctx, w.large, 1, deadline); why != nil {
		turn.Release(1)
		return nil, why
	}
	return func() {
		w.large.Release(1)
		turn.Release(1)
	}, nil
}
