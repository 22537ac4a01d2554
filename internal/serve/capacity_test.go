package serve

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func largeCreateIn(namespace string) *http.Request {
	spec := `"pod":{"env":[` + fixtures.Repeated(1000, `{"name":"V%d","value":"value"}`) + `]}`
	review := fixtures.Request{Spec: spec, Metadata: `"namespace":"` + namespace + `",`}.Review("")
	request := httptest.NewRequest(http.MethodPost, "/validate?timeout=5s", bytes.NewReader(review))
	request.Header.Set("Content-Type", "application/json")
	return request
}

// These tests run on synctest's clock, so they wait for nothing.
func TestWaitingEndsWithTheCaller(t *testing.T) {
	for name, c := range map[string]struct {
		cause error
		want  time.Duration
	}{
		"it hangs up":                          {context.Canceled, time.Second},
		"the server stops, and it still waits": {errStopping, 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, answer, began := newHooks(t), httptest.NewRecorder(), time.Now()
			leave, _ := h.workers.large.validating.Enter(t.Context(), "other")
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(time.Second, func() { cancel(c.cause) })
			h.ServeHTTP(answer, largeCreateIn("a").WithContext(ctx))
			if waited := time.Since(began); waited != c.want || !strings.Contains(answer.Body.String(), "the caller left") {
				t.Errorf("%s: after %s, %s", name, waited, answer.Body)
			}
			leave()
			if _, err := h.workers.large.validating.Enter(ctx, "a"); err != nil {
				t.Errorf("%s: the namespace's turn was not given back", name)
			}
		})
	}
}

func TestNamespacesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHooks(t)
		slow := func(ctx context.Context, c call) (decision, error) {
			err := c.turn.await(ctx)
			time.Sleep(time.Second)
			return decision{}, err
		}
		h.routes[Validate].answer = h.admissionRoute(Validate, clusterKind, slow).answer
		var flood sync.WaitGroup
		for range 20 {
			flood.Go(func() { h.ServeHTTP(httptest.NewRecorder(), largeCreateIn("busy")) })
		}
		synctest.Wait()
		answer, began := httptest.NewRecorder(), time.Now()
		h.ServeHTTP(answer, largeCreateIn("quiet"))
		if waited := time.Since(began); answer.Code != http.StatusOK || waited != 2*time.Second {
			t.Errorf("behind twenty requests of another namespace: HTTP %d after %s", answer.Code, waited)
		}
		flood.Wait()
	})
}
