// The race detector makes sync.Pool drop items at random, which changes what a request allocates.
//go:build !race

package serve

import (
	"bytes"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// CPU is for "make cost-search" to show. What a request allocates is the same on every run, and grows with it.
func TestNoRequestAllocatesFarMoreThanTheLargestValidSpec(t *testing.T) {
	h := newHooks(t)
	allocated := func(hook Hook, review []byte) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := post(h, hook, bytes.NewReader(review))
		runtime.ReadMemStats(&after)
		if answer.Code != http.StatusOK || strings.Contains(answer.Body.String(), "not a usable") {
			t.Fatalf("HTTP %d: %.300s", answer.Code, answer.Body)
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	valid := fixtures.LargestValid().Review("")
	if response, _ := admit(t, h, Validate, string(valid)); !response.Allowed || len(response.Warnings) > 0 {
		t.Fatalf("the largest valid spec gets %+v", response)
	}
	baseline := allocated(Validate, valid)
	for name, request := range fixtures.Costly() {
		for _, hook := range []Hook{Mutate, Validate} {
			if ratio := allocated(hook, request.Review("")) / baseline; ratio > 5 {
				t.Errorf("%s %s allocates %.1f times as much", hook, name, ratio)
			}
		}
	}
}

// BenchmarkGrowth shows that ten times the input costs about ten times as much.
func BenchmarkGrowth(b *testing.B) {
	spec := func(containers, variables int, name string) []byte {
		env := fixtures.Repeated(variables, `{"name":"`+name+`%d","value":"value"}`)
		items := strings.ReplaceAll(fixtures.Repeated(containers, `{"name":"c%d","image":"side:1","env":[ENV]}`), "ENV", env)
		return fixtures.Request{Spec: `"containers":[` + items + `]`}.Review("")
	}
	h := newHooks(b)
	for _, c := range []struct {
		name   string
		review []byte
	}{
		{"large-payload", fixtures.Payload("admission-large-create")},
		{"base", spec(20, 100, "V")},
		{"containers-x10", spec(200, 100, "V")},
		{"env-x10", spec(20, 1000, "V")},
		{"findings-base", spec(20, 100, "=")},
		{"findings-x10", spec(200, 100, "=")},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if answer := post(h, Validate, bytes.NewReader(c.review)); bytes.Contains(answer.Body.Bytes(), []byte("too-large")) {
					b.Fatal("the spec was not validated")
				}
			}
		})
	}
}
