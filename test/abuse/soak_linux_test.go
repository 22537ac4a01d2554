package abuse

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var soak = flag.Duration("soak", 15*time.Second, "length of the soak")

// The webhook runs as the chart has it: with the cluster checks and Events, on a real API server.
func TestSoak(t *testing.T) {
	plane := must(controlplane.Start(""))
	t.Cleanup(func() { _ = plane.Stop() })
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "only"}}
	if err := must(client.New(plane.Config, client.Options{})).Create(t.Context(), node); err != nil {
		t.Fatal(err)
	}
	s := startWith(t, []string{"KUBECONFIG=" + plane.Kubeconfig}, "--cluster-checks", "--events")
	s.awaitNodes(t)

	var rounds atomic.Int64
	runWhile := func(goesOn func() bool) {
		atOnce(4, func() {
			for goesOn() && !t.Failed() {
				s.ordinaryRound(t)
				s.expect(t, "validate", createReview(`{"replicas":2,"labels":{"a":"b c"}}`), http.StatusOK, "[child-refused]")
				s.expect(t, "validate", unplaceable(rounds.Add(1)), http.StatusOK, "[no-node]")
			}
		})
	}
	// The heap takes a few collections to reach its size.
	runWhile(func() bool { return rounds.Load() < 300 })

	const periods = 5
	var samples []map[string]float64
	for range periods {
		end := time.Now().Add(*soak / periods)
		runWhile(func() bool { return time.Now().Before(end) })
		sample := must(s.Metrics())
		samples = append(samples, sample)
		resident := sample["process_resident_memory_bytes"] / (1 << 20)
		t.Logf("%d validations: %.0f MiB resident, %.0f goroutines", 3*rounds.Load(), resident, sample["go_goroutines"])
	}
	first, last := samples[0], samples[periods-1]
	if last["go_goroutines"] > first["go_goroutines"]+10 || last["process_resident_memory_bytes"] > 1.25*first["process_resident_memory_bytes"] {
		t.Error("memory or goroutines have grown")
	}
}

// unplaceable creates a cluster of a new name each time, so that whatever is kept for each would pile up.
func unplaceable(number int64) []byte {
	review := string(createReview(`{"pod":{"nodeSelector":{"pool":"none"}}}`))
	return []byte(strings.NewReplacer(
		`"uid":"abuse"`, fmt.Sprintf(`"uid":"%d","namespace":"default"`, number),
		`"name":"zk"`, fmt.Sprintf(`"name":"zk%d","namespace":"default"`, number),
	).Replace(review))
}

func (s target) awaitNodes(t *testing.T) {
	var answer bytes.Buffer
	for range 300 {
		answer.Reset()
		must(s.Call(s.Server, "validate", unplaceable(0), &answer))
		if strings.Contains(answer.String(), "[no-node]") {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("the cluster checks are not on: %s", &answer)
}
