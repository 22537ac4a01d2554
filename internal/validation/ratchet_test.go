package validation_test

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

type cases = admissiontest.Cases

func TestRatchet(t *testing.T) {
	const (
		bad, other = "{name: bad, image: a, livenessProbe: {grpc: {port: 0}}}", "{name: other, image: a}"
		refused    = "deny child-refused spec."
		probe      = "].livenessProbe.grpc.port"
		restart    = "triggerRollingRestart: true, "
	)
	sidecars := func(items ...string) string { return "spec: {containers: [" + strings.Join(items, ", ") + "]}" }
	with := func(item string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(item) }
	flags := func(text string) string { return "spec: {pod: {env: [{name: JVMFLAGS, value: " + text + "}]}}" }
	config := func(fields string) string { return "spec: {" + restart + "config: {" + fields + "}}" }
	resources := func(limit string) string {
		return "spec: {pod: {resources: {requests: {cpu: 4}, limits: {cpu: " + limit + "}}}}"
	}
	const twoHandlers = "{name: a, image: a, livenessProbe: {exec: {command: [a]}, grpc: {port: 0}}}"
	const mounted = "spec: {volumes: [{name: v}], containers: [{name: Bad, image: a, volumeMounts: [{name: v, mountPath: /v}]}]}"
	const first, second = "{name: a, mountPath: /x}", "{name: b, mountPath: /x}"
	mounts := func(items string) string {
		return "spec: {volumes: [{name: a}, {name: b}], volumeMounts: [" + items + "]}"
	}
	disk := func(size string) string {
		return `spec: {persistence: {spec: {resources: {requests: {storage: "` + size + `"}}}}}`
	}
	cases{
		"it moves down the list": {Before: sidecars(bad), Object: sidecars(other, bad)},
		"its item is renamed":    {Before: sidecars(bad), Object: sidecars(with(bad, "bad", "new"))},
		"a copy of it is new": {
			Before: sidecars(bad), Object: sidecars(with(bad, "bad", "copy"), bad), Want: refused + "containers[0" + probe,
		},
		"another bad value is new": {Before: sidecars(bad), Object: sidecars(with(bad, "0", "-1")), Want: refused + "containers[0" + probe},
		"it jumps to a sound item": {
			Before: sidecars(bad, other), Object: sidecars(with(other, "other", "bad"), with(bad, "bad", "other")),
			Want: refused + "containers[1" + probe,
		},
		"twins are told apart": {
			Before: sidecars(bad, with(other, "other", "bad")), Object: sidecars(with(bad, "bad", "new"), with(other, "other", "bad")),
		},
		"a clash changes sides":         {Before: mounts(first + "," + second), Object: mounts(second + "," + first)},
		"Kubernetes had stopped sooner": {Before: sidecars(twoHandlers), Object: sidecars(with(twoHandlers, "exec: {command: [a]}, ", ""))},
		"a repair that breaks a mount": {
			Before: mounted, Object: with(mounted, "Bad", "good", "[{name: v}]", "[]"), Want: refused + "containers[0].volumeMounts[0].name",
		},
		"a bad key keeps its place": {Before: "spec: {pod: {labels: {a b: c}}}", Object: "spec: {pod: {labels: {a b: d}}}"},
		"one bad key for another": {
			Before: "spec: {pod: {labels: {a b: c}}}", Object: "spec: {pod: {labels: {a c: c}}}", Want: refused + "pod.labels[a c]",
		},
		"the key fixed, not the value":  {Before: "spec: {pod: {labels: {a b: c d}}}", Object: "spec: {pod: {labels: {ab: c d}}}"},
		"a lower limit under a request": {Before: resources("2"), Object: resources("1"), Want: refused + "pod.resources.requests"},
		"one of two options is fixed":   {Before: flags("-Xss1 -Xmx1gb"), Object: flags("-Xss1 -Xmx1g")},
		"a bad option is added": {
			Before: flags("-Xss1"), Object: flags("-Xss1 -Xmx1gb"), Want: "deny heap-invalid spec.pod.env[0].value",
		},
		"the tick hid an overflow": {Before: config("tickTime: -1, initLimit: 2000000"), Object: config("initLimit: 2000000")},
		"a fault behind a bad tick": {
			Before: config("tickTime: -1"), Object: config("tickTime: -1, syncLimit: -1"), Want: "deny config-range spec.config.syncLimit",
		},
		"a sound value turns faulty": {
			Before: config("initLimit: -1, minSessionTimeout: 60000, maxSessionTimeout: 90000"), Object: config("minSessionTimeout: 60000"),
			Want: "deny session-timeouts spec.config.minSessionTimeout",
		},
		"a refusal hid a warning": {
			Before: sidecars("{name: A, image: a, env: [{name: A}, {name: A}]}"),
			Object: sidecars("{name: a, image: a, env: [{name: A}, {name: A}]}"),
		},
		"a fork's default tag": {
			Before: "spec: {image: {repository: UPPER}}", Object: "spec: {image: {repository: UPPER, tag: fork}}",
		},
		"an old warning is quiet": {Before: "spec: {replicas: 4}", Object: "spec: {replicas: 4, pod: {labels: {a: b}}}"},
		"another doubtful value is not": {
			Before: "spec: {replicas: 4}", Object: "spec: {replicas: 6}", Want: "warn even-ensemble spec.replicas",
		},
		"fixing an undecodable": {Before: disk("1e1.5"), Object: disk("1Gi")},
		"one undecodable for another": {
			Before: disk("1e1.5"), Object: disk("1e2.5"), Want: "deny undecodable spec.persistence.spec.resources.requests[storage]",
		},
	}.Check(t, admissiontest.Reviewer(t, rules.All()))
}

func TestAPartThatIsTooLargeIsRatchetedToo(t *testing.T) {
	spec := func(more, item string) string {
		return "spec: {" + more + "containers: [" + fixtures.Repeated(1000, "{name: c%d, image: a, "+item+"}") + "]}"
	}
	cases{
		"an edit beside it":    {Before: spec("", ""), Object: spec("replicas: 5, ", "")},
		"the operator's zeros": {Before: spec("", "tty: false"), Object: spec("", "resources: {}")},
		"an edit within it":    {Before: spec("", ""), Object: spec("", "tty: true"), Want: "deny too-large spec.containers"},
		"taking it out":        {Before: spec("", ""), Object: "spec: {}"},
	}.Check(t, admissiontest.Reviewer(t, rules.All()))
}
