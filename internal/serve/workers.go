package serve

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/fairshare"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

const (
	// Validating a larger spec can take a hundred times its size in memory.
	ordinarySpec = 16 * kibibyte
	// A spec stays decoded while the state is read. maxDecoded limits the total bytes of such specs.
	maxDecoded = 384 * kibibyte
)

// workers limits how many specs are decoded, and how many are being validated. Namespaces take turns.
type workers struct{ ordinary, large pool }

type pool struct{ decoded, validating *fairshare.Gate }

func newWorkers() *workers {
	return &workers{
		ordinary: pool{fairshare.NewGate(maxDecoded, maxDecoded/4), fairshare.NewGate(4, 4)},
		large:    pool{fairshare.NewGate(4, 3), fairshare.NewGate(1, 1)},
	}
}

// turn is one request's place in a pool.
type turn struct {
	pool
	namespace                string
	weight                   int
	leavePool, releaseWorker func()
	timedOut                 bool
}

// turnOf chooses a request's pool, without waiting.
func (w *workers) turnOf(review *admissionReview) *turn {
	size, oldSize := specSize(review.object), specSize(review.old)
	t := &turn{pool: w.ordinary, namespace: review.resource().Namespace(), weight: max(size+oldSize, kibibyte)}
	if max(size, oldSize) > ordinarySpec {
		t.pool, t.weight = w.large, 1
	}
	return t
}

// await waits until the request may be validated.
func (t *turn) await(ctx context.Context) (err error) {
	waiting, cancel := context.WithTimeout(ctx, maxQueueWait)
	defer cancel()
	if t.leavePool, err = t.decoded.EnterWith(waiting, t.namespace, int64(t.weight)); err == nil {
		t.releaseWorker, err = t.validating.Enter(waiting, t.namespace)
	}
	t.timedOut = err != nil
	return err
}

// specSize counts the labels of a SolrCloud too, since they end up in its cluster's spec.
func specSize(object *rawjson.Resource) int {
	switch {
	case object == nil:
		return 0
	case object.APIVersion == solr.APIVersion:
		return len(object.Spec) + len(object.Metadata.Get("labels"))
	}
	return len(object.Spec)
}

func (t *turn) end() {
	if t.releaseWorker != nil {
		t.releaseWorker()
	}
	if t.leavePool != nil {
		t.leavePool()
	}
}

// pausingSource gives up the request's worker while it reads, so that a slow API server keeps no other request waiting.
type pausingSource struct {
	state.Source
	turn *turn
}

func (s pausingSource) Read(ctx context.Context, query state.Query) *state.Snapshot {
	s.turn.releaseWorker()
	s.turn.releaseWorker = nil
	snapshot := s.Source.Read(ctx, query)
	// Enter fails only if ctx has ended, and then no rule runs.
	s.turn.releaseWorker, _ = s.turn.validating.Enter(ctx, s.turn.namespace)
	return snapshot
}
