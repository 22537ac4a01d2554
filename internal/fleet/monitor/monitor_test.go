package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/probe"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func sound(name string) fleet.Audited {
	return fleet.Audited{Namespace: "a", Name: name, Replicas: 3, WasAsked: true, Health: fleet.Health{Works: new(true), SurvivesLosses: new(1)}}
}

func split(name string) fleet.Audited {
	c := sound(name)
	c.Works, c.SurvivesLosses = new(false), new(0)
	c.Findings = []check.Finding{{Rule: "split-brain", Severity: validation.Warn, InTrouble: true}}
	return c
}

func auditOf(clusters ...fleet.Audited) fleet.Audit {
	return fleet.Audit{Clusters: clusters, Webhook: &probe.Result{Answer: probe.Called}}
}

var otherLine = regexp.MustCompile(`(?m)^(#|go_|process_).*\n`)

func scrape(m *Monitor) string {
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return otherLine.ReplaceAllString(answer.Body.String(), "")
}

// The tests of the alerts and the dashboard look their metrics up in this test's golden file.
func TestMetricsFromOneAuditToTheNext(t *testing.T) {
	silent, unasked := fleet.Audited{Namespace: "a", Name: "silent", Replicas: 3, WasAsked: true}, fleet.Audited{Namespace: "b", Name: "unasked", Replicas: 1}
	twice := check.Finding{Rule: "config-range", Severity: validation.Deny}
	unasked.Findings = []check.Finding{twice, twice}
	first := auditOf(sound("sound"), split("split"), silent, unasked)
	first.Forbidden = []string{"secrets"}
	partial := fleet.Audit{Clusters: []fleet.Audited{split("sound"), {Namespace: "a", Name: "split", Replicas: 3}}, Failure: errors.New("no pods")}

	var shown strings.Builder
	synctest.Test(t, func(t *testing.T) {
		m := New(nil)
		fmt.Fprintf(&shown, "# before the first audit\n%s", scrape(m))
		for _, step := range []struct {
			name  string
			audit fleet.Audit
			err   error
		}{
			{"a fleet", first, nil},
			{"the API server is away", fleet.Audit{}, errors.New("refused")},
			{"two clusters are left, and a read fails", partial, nil},
			{"one is fixed, and the webhook is gone", fleet.Audit{Clusters: []fleet.Audited{sound("split")}, Webhook: &probe.Result{Answer: probe.NotInstalled}}, nil},
		} {
			m.audit = func(context.Context) (fleet.Audit, error) {
				time.Sleep(time.Second)
				return step.audit, step.err
			}
			err := m.runOnce(t.Context())
			fmt.Fprintf(&shown, "\n# %s: %v\n%s", step.name, err, scrape(m))
		}
	})
	fixtures.Golden(t, "testdata/metrics.txt", shown.String())
}

func TestAnAuditThatHangsCountsAsFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		audits := 0
		m := New(func(ctx context.Context) (fleet.Audit, error) {
			if audits++; audits > 1 {
				<-ctx.Done()
			}
			return fleet.Audit{}, nil
		})
		go m.Run(t.Context(), time.Minute)
		for _, want := range []string{"audit_success 1", "audit_success 0"} {
			if time.Sleep(6 * time.Minute); !strings.Contains(scrape(m), want) {
				t.Errorf("%q is missing from:\n%s", want, scrape(m))
			}
		}
	})
}

func TestTheSeriesAreBoundedAndTroubleStays(t *testing.T) {
	const clusters, seriesEach = 10_000, 3
	generation := 0
	m := New(func(context.Context) (audit fleet.Audit, err error) {
		for i := range clusters {
			audit.Clusters = append(audit.Clusters, sound(fmt.Sprint(generation, "-", i)))
		}
		if generation++; generation > 1 {
			return audit, errors.New("the list has failed")
		}
		audit.Clusters = append(audit.Clusters, split("last"))
		return audit, nil
	})
	for range 3 {
		_ = m.runOnce(t.Context())
		shown := scrape(m)
		count := strings.Count(shown, "zookeeper_webhook_cluster_")
		if count > maxSeries || count < maxSeries-seriesEach || !strings.Contains(shown, "split-brain") || strings.Contains(shown, "omitted_clusters 0") {
			t.Errorf("audit %d has %d series, and lacks the split brain or the count of the omitted clusters", generation, count)
		}
	}
}
