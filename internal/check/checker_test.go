package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

const head = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata:\n  name: zk\n"

var builtinSchema = sync.OnceValues(func() (*schema.Schema, error) {
	crd, err := schema.BuiltinCRD()
	if err != nil {
		return nil, err
	}
	return schema.New(crd)
})

func tryChecker(t *testing.T, fields validation.Severity, settings ...string) (*Checker, error) {
	t.Helper()
	crd, err := builtinSchema()
	if err != nil {
		t.Fatal(err)
	}
	return NewChecker(*admissiontest.Reviewer(t, rules.All(), settings...), crd, nil, fields)
}

func newChecker(t *testing.T, fields validation.Severity, settings ...string) *Checker {
	t.Helper()
	checker, err := tryChecker(t, fields, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

func read(t *testing.T, text string) *manifest.File {
	t.Helper()
	file, err := manifest.Read("zk.yaml", strings.NewReader(text), false)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func checkFile(ctx context.Context, checker *Checker, file *manifest.File, to *[]Result) error {
	return checker.Each(ctx, func(yield func(*manifest.File, error) bool) { yield(file, nil) }, checker.Check, func(result Result) { *to = append(*to, result) })
}

func findingsOf(t *testing.T, checker *Checker, text string) []Finding {
	t.Helper()
	var results []Result
	if err := checkFile(t.Context(), checker, read(t, text), &results); err != nil {
		t.Fatal(err)
	}
	var findings []Finding
	for _, result := range results {
		findings = append(findings, result.Findings...)
	}
	return findings
}

func brief(findings []Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintf("%d:%d %s %s %s", f.Line, f.Column, f.Severity, f.Rule, f.Field)
	}
	return strings.Join(lines, "; ")
}

func TestKeysWithDotsAndBrackets(t *testing.T) {
	checker := newChecker(t, validation.Deny)
	for fragment, want := range map[string]string{
		"spec:\n  pod: {labels: {}}\n  pod.labels: {}":                 "7:3 deny unknown-field spec.pod.labels",
		"spec:\n  volumes: [{name: a, emptyDir: {}}]\n  volumes[0]: 1": "7:3 deny unknown-field spec.volumes[0]",
		"spec:\n  a[b]c.: 1":         "6:3 deny unknown-field spec.a[b]c.",
		".hidden: 1":                 "5:1 deny unknown-field .hidden",
		"  a.b[c]d: 1":               "5:3 deny unknown-field metadata.a.b[c]d",
		"  labels:\n    a.b/c[0]: 1": "6:5 deny schema metadata.labels[a.b/c[0]]",
		"spec:\n  labels:\n    a: b\n    a.b[c]d: 1":        "8:5 deny schema spec.labels.a.b[c]d",
		"spec:\n  pod:\n    nodeSelector:\n      a.b[0]: c": "8:7 deny child-refused spec.pod.nodeSelector[a.b[0]]",
		"spec:\n  labels:\n    a.b/c: d\n    a.b/c: e":      "8:5 deny duplicate-field spec.labels.a.b/c",
	} {
		if got := brief(findingsOf(t, checker, head+fragment)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", fragment, got, want)
		}
	}
}

func TestAdviceOnUnknownFields(t *testing.T) {
	checker := newChecker(t, validation.Deny)
	for fragment, want := range map[string]string{
		"spec: {size: 3}":                                  "it belongs at spec.replicas",
		"spec: {size: 3, replicas: 3}":                     "which is set too, so keep one of them there",
		"spec: {config: {autopurge.purgeInterval: 1}}":     "it belongs at spec.config.autoPurgePurgeInterval",
		"spec: {config: {4lw.commands.whitelist: a}}":      "it belongs at spec.config.additionalConfig.4lw.commands.whitelist",
		"spec: {config: {whatever: a}}":                    "settings of zoo.cfg go in spec.config.additionalConfig, as strings",
		"spec: {pod: {env: [{name: a, Value: b}]}}":        "it belongs at spec.pod.env[0].value",
		"spec: {pod: {env: [{name: a, valeFrom: {}}]}}":    "did you mean spec.pod.env[0].valueFrom?",
		"spec: {persistence: {volumeClaimSpec: {}}}":       "it belongs at spec.persistence.spec",
		"spec: {persistence: {storageClassName: a}}":       "it belongs at spec.persistence.spec.storageClassName",
		"spec: {pod: {selector: {}}}":                      "did you mean spec.persistence.spec.selector?",
		"replicas: 3":                                      "it belongs at spec.replicas",
		"namespace: a":                                     "it belongs at metadata.namespace",
		"spec: {persistence.spec: {storageClassName: ab}}": "remove it, or pass your fork's CRD with --crd",
	} {
		found := findingsOf(t, checker, head+fragment)
		if len(found) != 1 || !strings.HasSuffix(found[0].Message, want) {
			t.Errorf("%s: want %q, got %+v", fragment, want, found)
		}
	}
}

func TestSeveritiesOfTheRulesAboutFiles(t *testing.T) {
	text := head + "fork: 1\nfork: 2\n---\nkind: ZookeeperCluster"
	for _, c := range []struct {
		fields         validation.Severity
		settings, want string
	}{
		{validation.Deny, "", "unknown-field=deny duplicate-field=deny wrong-kind=deny"},
		{validation.Deny, "warn-only", "unknown-field=deny duplicate-field=deny wrong-kind=deny"},
		{validation.Deny, "schema=deny unreadable=deny", "unknown-field=deny duplicate-field=deny wrong-kind=deny"},
		{validation.Warn, "", "unknown-field=warn duplicate-field=warn wrong-kind=deny"},
		{validation.Deny, "unknown-field=warn wrong-kind=off", "unknown-field=warn duplicate-field=deny"},
		{validation.Deny, "unknown-field=off duplicate-field=warn wrong-kind=warn", "duplicate-field=warn wrong-kind=warn"},
		{validation.Off, "unknown-field=deny", "unknown-field=deny wrong-kind=deny"},
	} {
		var got []string
		for _, f := range findingsOf(t, newChecker(t, c.fields, strings.Fields(c.settings)...), text) {
			got = append(got, f.Rule+"="+string(f.Severity))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	for _, setting := range []string{"schema=warn", "schema=off", "unreadable=warn", "unreadable=off"} {
		if _, err := tryChecker(t, validation.Deny, setting); err == nil || !strings.Contains(err.Error(), "cannot be lowered") {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestAnEndedContextIsNoFaultOfTheFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var results []Result
	err := checkFile(ctx, newChecker(t, validation.Deny), read(t, head+"spec: {}"), &results)
	if !errors.Is(err, context.Canceled) || len(results) > 0 {
		t.Errorf("%v, %+v", err, results)
	}
}
