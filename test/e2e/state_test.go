package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	checked "github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// Each case meets "check --state", and then, with its state in a real API server, the chart's install and "check --live".
func TestStateInCheckAndAtAdmission(t *testing.T) {
	t.Parallel()
	c, dir := startCluster(t, "1.34"), t.TempDir()
	cases := fixtures.StateCases(t)
	loader := &stateLoader{cluster: c, global: map[string]string{}}
	for _, tc := range cases {
		loader.loadNamespace(t, tc)
	}
	bundle := must(controlplane.WriteCertificate(dir, serviceHost))
	i := c.install(t, dir, "certificates.source=files,certificates.secretName=mine", "certificates.caBundle="+string(bundle))
	replica := i.startReplicas(t, 1)[0]
	eventually(t, "the webhook is called", func() error { return c.deniesBadSpec(t) })

	for _, tc := range cases {
		t.Run(tc.ID, func(t *testing.T) {
			fromFiles := checkWithState(t, tc)
			if mismatch := tc.Mismatch(fromFiles); mismatch != "" {
				t.Error("check --state:", mismatch)
			}
			fromFiles = slices.DeleteFunc(fromFiles, func(f fixtures.Reported) bool { return strings.HasPrefix(f.Rule, "policy-") })
			loader.loadGlobal(t, tc)
			live := findingsOf(t, c.Command("webhook", "check", "--live", "-o=json", notApplied, "-"), string(tc.Object))
			if diff := cmp.Diff(sorted(fromFiles), sorted(live)); diff != "" {
				t.Errorf("-state +live:\n%s", diff)
			}
			wanted := slices.DeleteFunc(fromFiles, func(f fixtures.Reported) bool { return strings.Contains(f.Message, " Secret ") })
			// The webhook's copy of nodes and classes follows within moments.
			promptly(t, "admission agrees", func() error {
				diff := cmp.Diff(sorted(wanted), sorted(c.admit(t, fromJSON(tc.Object), tc.Old != nil)))
				return unless(diff == "", "-check +admission:\n%s", diff)
			})
		})
	}
	if failures := failedReads(t, replica, ""); failures > 0 {
		t.Errorf("%v reads failed under the chart's RBAC", failures)
	}
}

func failedReads(t *testing.T, server *controlplane.Server, reason string) (total float64) {
	samples, err := server.Metrics()
	check(t, err)
	for name, value := range samples {
		if strings.HasPrefix(name, "zookeeper_webhook_state_read_failures_total{") && strings.Contains(name, reason) {
			total += value
		}
	}
	return total
}

func sorted(findings []fixtures.Reported) []fixtures.Reported {
	return slices.SortedFunc(slices.Values(findings), func(a, b fixtures.Reported) int {
		return strings.Compare(a.Field+a.Message, b.Field+b.Message)
	})
}

func checkWithState(t *testing.T, tc fixtures.StateCase) []fixtures.Reported {
	dir := t.TempDir()
	dump := must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": tc.State}))
	check(t, os.WriteFile(filepath.Join(dir, "state.json"), dump, 0o600))
	args := []string{"check", "--kubernetes-version=1.34", "-o=json", notApplied, "--state", filepath.Join(dir, "state.json"), "-"}
	if tc.Old != nil {
		check(t, os.WriteFile(filepath.Join(dir, "old.json"), tc.Old, 0o600))
		args = append(args, "--old", filepath.Join(dir, "old.json"))
	}
	command := exec.Command(controlplane.Tool("webhook"), args...)
	command.Env = []string{}
	return findingsOf(t, command, string(tc.Object))
}

func findingsOf(t *testing.T, command *exec.Cmd, stdin string) (findings []fixtures.Reported) {
	t.Helper()
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	// A denial is an exit status too.
	stdout, _ := command.Output()
	var report struct{ Findings []checked.Finding }
	if err := json.Unmarshal(stdout, &report); err != nil || command.ProcessState.ExitCode() > 1 {
		t.Fatalf("%v: %v\n%s", command.Args, err, &stderr)
	}
	for _, f := range report.Findings {
		findings = append(findings, fixtures.Reported{Denies: f.Severity == validation.Deny, Rule: f.Rule, Field: f.Field, Message: f.Message})
	}
	return findings
}

var findingLine = regexp.MustCompile(`^(\S+): (.*) \[([a-z-]+)\]$`)

// admit returns the webhook's findings on a dry run.
func (c *cluster) admit(t *testing.T, object *unstructured.Unstructured, isUpdate bool) (findings []fixtures.Reported) {
	t.Helper()
	var warnings warningList
	config := rest.CopyConfig(c.Config)
	config.WarningHandler = &warnings
	user := must(client.New(config, client.Options{Mapper: c.RESTMapper(), DryRun: new(true)}))
	var err error
	if isUpdate {
		stored := c.read(t, object)
		object.SetResourceVersion(stored.GetResourceVersion())
		object.SetUID(stored.GetUID())
		err = user.Update(t.Context(), object)
	} else {
		err = user.Create(t.Context(), object)
	}
	if err != nil && !strings.Contains(err.Error(), "denied the request") {
		t.Fatal(err)
	}
	causes := causesOf(err)
	for i, line := range append(causes, warnings...) {
		// The API server has warnings of its own.
		if parts := findingLine.FindStringSubmatch(line); parts != nil {
			findings = append(findings, fixtures.Reported{Denies: i < len(causes), Field: parts[1], Message: parts[2], Rule: parts[3]})
		}
	}
	return findings
}

// stateLoader puts cases into one API server. Each has its own namespace, and they take turns at what has none.
type stateLoader struct {
	*cluster
	// global has the JSON of the objects without a namespace that are loaded, by kind and name.
	global map[string]string
}

func objectsOf(tc fixtures.StateCase, wanted func(*unstructured.Unstructured) bool) (objects []*unstructured.Unstructured) {
	for _, encoded := range tc.State {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON(encoded); err != nil {
			panic(err)
		}
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "finalizers"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		if wanted(&object) {
			objects = append(objects, &object)
		}
	}
	return objects
}

func (l *stateLoader) create(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	status := object.Object["status"]
	check(t, l.Create(t.Context(), object))
	if status != nil {
		patch := must(json.Marshal(map[string]any{"status": status}))
		check(t, l.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
	}
}

// loadNamespace adds quotas, limits and Pod Security last, as the cases had them come after the pods.
func (l *stateLoader) loadNamespace(t *testing.T, tc fixtures.StateCase) {
	name := fromJSON(tc.Object).GetNamespace()
	l.createNamespace(t, name)
	objects := objectsOf(tc, func(o *unstructured.Unstructured) bool { return o.GetNamespace() == name })
	if tc.Old != nil {
		old := fromJSON(tc.Old)
		old.SetResourceVersion("")
		objects = append(objects, old)
	}
	for _, isLate := range []bool{false, true} {
		for _, object := range objects {
			if isLate == (object.GetKind() == "ResourceQuota" || object.GetKind() == "LimitRange") {
				l.createInNamespace(t, object)
			}
		}
	}
	for _, namespace := range objectsOf(tc, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Namespace" }) {
		patch := must(json.Marshal(map[string]any{"metadata": namespace.Object["metadata"]}))
		check(t, l.Patch(t.Context(), namespace, client.RawPatch(types.MergePatchType, patch)))
	}
}

func (c *cluster) createNamespace(t *testing.T, name string) {
	check(t, c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

func (l *stateLoader) createInNamespace(t *testing.T, object *unstructured.Unstructured) {
	if spec, ok := object.Object["spec"].(map[string]any); ok {
		// These were given out by another API server.
		for _, field := range []string{"clusterIP", "clusterIPs", "priority", "priorityClassName"} {
			delete(spec, field)
		}
	}
	l.create(t, object)
}

func (l *stateLoader) loadGlobal(t *testing.T, tc fixtures.StateCase) {
	wanted := map[string]string{}
	for _, object := range objectsOf(tc, func(o *unstructured.Unstructured) bool { return !fixtures.HasNamespaces(o.GetKind()) }) {
		if object.GetKind() != "Namespace" && !strings.Contains(object.GetKind(), "Policy") {
			wanted[object.GetKind()+"/"+object.GetName()] = text(object)
		}
	}
	parse := func(encoded string) *unstructured.Unstructured {
		object := fromJSON([]byte(encoded))
		object.SetNamespace("")
		return object
	}
	for id, encoded := range l.global {
		if wanted[id] != encoded {
			unprotect := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
			patchErr := l.Patch(t.Context(), parse(encoded), unprotect)
			check(t, errors.Join(patchErr, l.Delete(t.Context(), parse(encoded))))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if l.global[id] != wanted[id] {
			l.create(t, parse(wanted[id]))
		}
	}
	l.global = wanted
}
