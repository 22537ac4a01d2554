package monitor

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/probe"
)

// maxSeries bounds the series about clusters. A cluster has about four.
const maxSeries = 25_000

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("zookeeper_webhook_"+name, help, labels, nil)
}

// Prometheus gives the label "namespace" to the monitor's own namespace.
func describeForCluster(name, help string, labels ...string) *prometheus.Desc {
	return describe("cluster_"+name, help, append([]string{"resource_namespace", "resource_name"}, labels...)...)
}

var (
	replicas       = describeForCluster("replicas", "The number of members that the spec asks for.")
	works          = describeForCluster("works", "1 if the ensemble serves clients, and 0 if it does not or is split. Absent if unknown.")
	survivesLosses = describeForCluster("survives_losses", "How many more members the ensemble can lose. Absent if unknown.")
	unknown        = describeForCluster("unknown", "1 if the members were to be asked, and too few have answered. Otherwise absent.")
	findings       = describeForCluster("findings", "The number of findings.", "rule", "severity", "in_trouble")

	called      = describe("called", "1 if a dry run has reached the webhook, and 0 if it has not. Absent if unknown.")
	success     = describe("audit_success", "1 if the last audit has succeeded. 0 if it has failed, or none has ended yet.")
	lastSuccess = describe("audit_last_success_timestamp_seconds", "When the last successful audit ended, or 0.")
	duration    = describe("audit_duration_seconds", "How long the last successful audit took.")
	audits      = describe("audits_total", "Audits, by result.", "result")
	omitted     = describe("audit_omitted_clusters", "The number of clusters that have no series, because there are too many.")
	forbidden   = describe("audit_forbidden", "1 for each resource that the audit needed and may not read.", "resource")
)

// series is one gauge, with its label values.
type series struct {
	desc   *prometheus.Desc
	value  float64
	labels []string
}

// isGoodNews reports whether the series says that something works.
func (s series) isGoodNews() bool {
	return s.value > 0 && (s.desc == works || s.desc == survivesLosses || s.desc == called)
}

// results is what one scrape shows. It does not change once it is stored.
type results struct {
	// clusters has the series of each cluster, those in trouble first.
	clusters [][]series
	others   []series
	omitted  int

	isCurrent            bool
	succeeded, failed    int
	lastSuccess, tookFor float64
}

func (r *results) afterSuccess(audit fleet.Audit, began time.Time) *results {
	next := resultsOf(audit)
	next.isCurrent, next.succeeded, next.failed = true, r.succeeded+1, r.failed
	next.lastSuccess, next.tookFor = float64(time.Now().UnixMilli())/1000, time.Since(began).Seconds()
	next.limit()
	return next
}

// afterFailure keeps the earlier bad news, so that no alert clears, and adds what the failed audit has still found. It drops
// the good news, which is no longer known.
func (r *results) afterFailure(partial fleet.Audit, hasEveryCluster bool) *results {
	next, found := *r, resultsOf(partial)
	next.isCurrent, next.failed = false, r.failed+1
	next.clusters, next.others = nil, merged(found.others, r.others)
	earlier := map[[2]string][]series{}
	for _, cluster := range r.clusters {
		earlier[[2]string(cluster[0].labels)] = cluster
	}
	for _, cluster := range found.clusters {
		name := [2]string(cluster[0].labels)
		next.clusters = append(next.clusters, merged(cluster, earlier[name]))
		delete(earlier, name)
	}
	for _, cluster := range r.clusters {
		if !hasEveryCluster && earlier[[2]string(cluster[0].labels)] != nil {
			next.clusters = append(next.clusters, merged(nil, cluster))
		}
	}
	next.omitted = 0
	next.limit()
	next.omitted = max(next.omitted, r.omitted)
	return &next
}

// merged returns the current series, and each earlier one that is neither replaced nor good news.
func merged(current, earlier []series) []series {
	all := slices.Clone(current)
	for _, old := range earlier {
		replaces := func(s series) bool { return s.desc == old.desc && slices.Equal(s.labels, old.labels) }
		if !old.isGoodNews() && !slices.ContainsFunc(current, replaces) {
			all = append(all, old)
		}
	}
	return all
}

func resultsOf(audit fleet.Audit) *results {
	r := &results{}
	for _, cluster := range audit.Clusters {
		r.clusters = append(r.clusters, seriesOf(cluster))
	}
	if audit.Webhook != nil && audit.Webhook.Answer != probe.Unknown {
		r.others = append(r.others, series{desc: called, value: oneIf(audit.Webhook.Answer == probe.Called)})
	}
	for _, resource := range audit.Forbidden {
		r.others = append(r.others, series{forbidden, 1, []string{resource}})
	}
	return r
}

// seriesOf starts with replicas, whose labels identify the cluster.
func seriesOf(c fleet.Audited) []series {
	name := []string{c.Namespace, c.Name}
	all := []series{{replicas, float64(c.Replicas), name}}
	if c.Works != nil {
		all = append(all, series{works, oneIf(*c.Works), name})
	} else if c.WasAsked {
		all = append(all, series{unknown, 1, name})
	}
	if c.SurvivesLosses != nil {
		all = append(all, series{survivesLosses, float64(*c.SurvivesLosses), name})
	}
	for _, f := range c.Findings {
		labels := []string{c.Namespace, c.Name, f.Rule, string(f.Severity), strconv.FormatBool(f.InTrouble)}
		if at := slices.IndexFunc(all, func(s series) bool { return slices.Equal(s.labels, labels) }); at >= 0 {
			all[at].value++
		} else {
			all = append(all, series{findings, 1, labels})
		}
	}
	return all
}

// limit drops the clusters beyond maxSeries. Those in trouble are the last to go.
func (r *results) limit() {
	isTrouble := func(s series) bool {
		return s.desc == works && s.value == 0 || s.desc == findings && s.labels[len(s.labels)-1] == "true"
	}
	slices.SortStableFunc(r.clusters, func(a, b []series) int {
		return cmp.Compare(oneIf(slices.ContainsFunc(b, isTrouble)), oneIf(slices.ContainsFunc(a, isTrouble)))
	})
	count := 0
	for i, cluster := range r.clusters {
		if count += len(cluster); count > maxSeries {
			r.clusters, r.omitted = slices.Clone(r.clusters[:i]), len(r.clusters)-i
			return
		}
	}
}

func (r *results) collect(to chan<- prometheus.Metric) {
	to <- prometheus.MustNewConstMetric(audits, prometheus.CounterValue, float64(r.succeeded), "success")
	to <- prometheus.MustNewConstMetric(audits, prometheus.CounterValue, float64(r.failed), "failure")
	own := []series{
		{desc: success, value: oneIf(r.isCurrent)}, {desc: lastSuccess, value: r.lastSuccess},
		{desc: duration, value: r.tookFor}, {desc: omitted, value: float64(r.omitted)},
	}
	for _, group := range append([][]series{own, r.others}, r.clusters...) {
		for _, s := range group {
			to <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, s.value, s.labels...)
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
