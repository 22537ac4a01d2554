package serve

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/events"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

type writeList struct {
	prometheus.Collector
	subjects []string
}

func (l *writeList) Record(w events.Write) { l.subjects = append(l.subjects, w.Name+" "+string(w.UID)) }

func recordingHooks(t *testing.T, settings ...string) (*Hooks, *writeList) {
	h := NewHooks(admissiontest.Reviewer(t, rules.All(), settings...))
	writes := &writeList{Collector: prometheus.NewCounter(prometheus.CounterOpts{Name: "unused"})}
	h.RecordEvents(writes)
	return h, writes
}

func updating(before, after string) string {
	return `"operation":"UPDATE","oldObject":` + string(fixtures.Cluster(before)) + `,"object":` + string(fixtures.Cluster(after))
}

func TestADowngradedDenialCountsOnceForEachRealWrite(t *testing.T) {
	const twoFaults, noPDB = "spec: {config: {initLimit: -1, syncLimit: -1}}", "spec: {maxUnavailableReplicas: 0}"
	from := func(generation int) string {
		return updating(fmt.Sprintf("{metadata: {uid: u, generation: %d}, spec: {}}", generation), twoFaults)
	}
	for name, c := range map[string]struct {
		requests []string
		want     float64
	}{
		"two findings of one rule":       {[]string{creating(twoFaults)}, 1},
		"a dry run":                      {[]string{`"dryRun":true,` + creating(twoFaults)}, 0},
		"a dry run, and then the write":  {[]string{`"dryRun":true,` + from(1), `"dryRun":false,` + from(1)}, 1},
		"a try after a conflict":         {[]string{from(1), from(1)}, 1},
		"two updates":                    {[]string{from(1), from(2)}, 2},
		"a mutator that undoes our work": {[]string{creating(noPDB)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			defer slog.SetDefault(slog.Default())
			slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
			h, writes := recordingHooks(t, "warn-only", "budget-below-one=deny")
			for _, request := range c.requests {
				for _, hook := range []Hook{Mutate, Mutate, Validate} {
					if response, _ := admit(t, h, hook, admissionOf(`"userInfo":{"username":"a\nb"},`+request)); !response.Allowed {
						t.Fatalf("got %+v", response.Result)
					}
				}
			}
			counted := 0.0
			if testutil.CollectAndCount(h.downgrades.total) > 0 {
				counted = testutil.ToFloat64(h.downgrades.total)
			}
			if logged := strings.Count(log.String(), "\n"); counted != c.want || float64(logged) != c.want {
				t.Errorf("counted %v, want %v, and logged:\n%s", counted, c.want, &log)
			}
			if (len(writes.subjects) > 0) != (c.want > 0) {
				t.Errorf("Events were asked for %q", writes.subjects)
			}
		})
	}
}

func TestDowngradeSeriesAreBounded(t *testing.T) {
	l := newDowngrades()
	for i := range 2 * maxDowngradeSeries {
		l.count(downgradeSeries{fmt.Sprint("team-", i), "disk-shrunk", validation.DowngradedByWarnOnly})
	}
	l.count(downgradeSeries{"team-0", "disk-shrunk", validation.DowngradedByWarnOnly})
	count := func(namespace string) float64 {
		return testutil.ToFloat64(l.total.WithLabelValues(namespace, "disk-shrunk", "warn-only"))
	}
	series := testutil.CollectAndCount(l.total)
	if series != maxDowngradeSeries+1 || count("team-0") != 2 || count("_other") != maxDowngradeSeries {
		t.Errorf("%d series, with %v in the first and %v in the last", series, count("team-0"), count("_other"))
	}
}

func TestWhatAnEventIsAbout(t *testing.T) {
	const warned, refused = "spec: {replicas: 4, maxUnavailableReplicas: 0}}", "spec: {config: {initLimit: -1}}}"
	for _, c := range []struct {
		hook    Hook
		request string
		want    []string
	}{
		{Validate, creating("spec: {}"), nil},
		{Validate, creating("{metadata: {uid: new}, " + warned), []string{"zk new"}},
		{Mutate, creating("{metadata: {uid: restored}, " + warned), []string{"zk "}},
		{Validate, creating("{metadata: {uid: new}, " + refused), []string{"zk "}},
		{Validate, creating("{metadata: {name: zk-x7k2p, generateName: zk-}, " + refused), []string{"zk- "}},
		{Validate, updating("{metadata: {uid: stored}, spec: {}}", "{"+refused), []string{"zk stored"}},
		{Validate, `"dryRun":true,` + creating("{"+refused), nil},
	} {
		h, writes := recordingHooks(t)
		admit(t, h, c.hook, admissionOf(c.request))
		if !slices.Equal(writes.subjects, c.want) {
			t.Errorf("%s %s: got %q", c.hook, c.request, writes.subjects)
		}
	}
}

func TestOnlyAnAdmittedDryRunGetsThePreviewFirst(t *testing.T) {
	const sidecar = "containers: [{name: side, image: side}]"
	edit := func(more string) string { return updating("spec: {replicas: 3}", "spec: {"+sidecar+more+"}") }
	dryRun := `"dryRun":true,"requestKind":{"version":"v2alpha1"},`
	noisy := ", config: {additionalConfig: {" + fixtures.Repeated(100, `"key %d": v`) + "}}"
	for request, want := range map[string]bool{
		dryRun + edit(""): true, dryRun + edit(noisy): true,
		edit(""): false, dryRun + edit(", config: {initLimit: -1}"): false, dryRun + creating("spec: {"+sidecar+"}"): false,
	} {
		response, _ := admit(t, newHooks(t), Validate, admissionOf(request))
		all := strings.Join(response.Warnings, "")
		if strings.Contains(all, "[plan]") != want || len(all) > 4096 || want && !strings.HasPrefix(all, "spec.extraContainers") {
			t.Errorf("%.400s: got %.400q", request, response.Warnings)
		}
	}
}

type sourceFunc func(state.Query) *state.Snapshot

func (f sourceFunc) Read(_ context.Context, q state.Query) *state.Snapshot { return f(q) }

func TestTheMutatingPhaseReadsTheNamespaceOnlyToValidate(t *testing.T) {
	store, reads := state.NewStore(), 0
	const namespace = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"default",
		"annotations":{"webhook.zookeeper.pravega.io/rules":"budget-below-one=deny"}}}`
	if err := store.Add([]byte(namespace), ""); err != nil {
		t.Fatal(err)
	}
	h := NewHooks(admissiontest.WithState(&newHooks(t).reviewer, sourceFunc(func(q state.Query) *state.Snapshot {
		reads++
		return store.Read(t.Context(), q)
	})))
	if response, _ := admit(t, h, Mutate, admissionOf(creating("spec: {}"))); !response.Allowed || reads > 0 {
		t.Errorf("%d reads, and %+v", reads, response.Result)
	}
	if response, _ := admit(t, h, Mutate, admissionOf(creating("spec: {maxUnavailableReplicas: 0}"))); response.Allowed {
		t.Error("the namespace's denial did not count")
	}
}

func TestADenialSaysThatTheNamespaceWasNotRead(t *testing.T) {
	for _, failed := range []bool{true, false} {
		h := NewHooks(admissiontest.WithState(&newHooks(t).reviewer, sourceFunc(func(state.Query) *state.Snapshot {
			return &state.Snapshot{Sets: map[*state.Kind]state.Set{state.Namespaces.Kind: {Failed: failed}}, AtAdmission: true}
		})))
		response, _ := admit(t, h, Validate, admissionOf(creating("spec: {config: {initLimit: -1}}")))
		// Of a denied create, kubectl prints only the causes.
		if response.Allowed || strings.Contains(response.Result.Details.Causes[0].Message, "could not read the namespace") != failed {
			t.Errorf("got %+v", response.Result)
		}
	}
}
