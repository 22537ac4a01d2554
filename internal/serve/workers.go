package serve

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/fairshare"
)

// A larger spec can take a hundred times its size in memory to judge.
const ordinarySpec = 16 * kibibyte

// workers bounds how many specs are judged at once. Namespaces take turns.
type workers struct{ ordinary, large *fairshare.Gate }

func newWorkers() *workers {
	return &workers{ordinary: fairshare.NewGate(4, 4), large: fairshare.NewGate(1, 1)}
}

// enter waits until a review may be judged. Unless it refuses, leave must be called.
func (w *workers) enter(ctx context.Context, review *admissionReview) (leave func(), why *refusal) {
	gate, namespace := w.ordinary, review.namespace()
	if review.specSize() > ordinarySpec {
		gate = w.large
	}

	waiting, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	leave, err := gate.Enter(waiting, namespace)
	if err != nil {
		return nil, noRoom(ctx)
	}
	return leave, nil
}
