package serve

import (
	"context"
	"sync"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// gatheringSource answers nobody until all that it expects are waiting.
type gatheringSource struct{ waiting *sync.WaitGroup }

func (s gatheringSource) Read(context.Context, state.Query) *state.Snapshot {
	s.waiting.Done()
	s.waiting.Wait()
	return nil
}

func TestAReadHoldsNoWorker(t *testing.T) {
	const requests = 20
	source := gatheringSource{&sync.WaitGroup{}}
	source.waiting.Add(requests)
	h := NewHooks(admissiontest.WithState(&newHooks(t).reviewer, source))
	var answered sync.WaitGroup
	for range requests {
		answered.Go(func() {
			if response, _ := admit(t, h, Validate, admissionOf(creating("spec: {}"))); !response.Allowed {
				t.Errorf("got %+v", response.Result)
				// It never came to its read.
				source.waiting.Done()
			}
		})
	}
	answered.Wait()
}
