//go:build !race

package serve

import (
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

func TestNoSolrCloudAllocatesFarMoreThanTheLargestValidOne(t *testing.T) {
	crd, err := schema.BuiltinCRD()
	if err != nil {
		t.Fatal(err)
	}

	h := newHooks(t)
	h.reviewer.Schema = sync.OnceValues(func() (*schema.Schema, error) { return schema.New(crd) })
	if _, err := h.reviewer.Schema(); err != nil {
		t.Fatal(err)
	}
	allocated := func(request fixtures.Request) float64 {
		provided := strings.Replace(request.Spec, `"pod":`, `"zookeeperPodPolicy":`, 1)
		review := solrReview("", `{"apiVersion":"solr.apache.org/v1beta1","metadata":{`+request.Metadata+
			`"name":"search"},"spec":{"zookeeperRef":{"provided":{`+provided+`}}}}`)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := post(h, ValidateSolr, strings.NewReader(review))
		runtime.ReadMemStats(&after)
		if answer.Code != http.StatusOK || strings.Contains(answer.Body.String(), "not a usable") {
			t.Fatalf("HTTP %d: %.300s", answer.Code, answer.Body)
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	baseline := allocated(fixtures.LargestValid())
	requests := fixtures.Costly()
	requests["inherited labels"] = fixtures.Request{Metadata: `"labels":{` + fixtures.Repeated(150_000, `"k%d":"="`) + `},`}
	for name, request := range requests {
		if ratio := allocated(request) / baseline; ratio > 5 {
			t.Errorf("%s allocates %.1f times as much", name, ratio)
		}
	}
}
