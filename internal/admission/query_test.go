package admission_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// countingSource counts the requests that the webhook would make for the last query.
type countingSource struct {
	state.Source
	reads int
}

func (s *countingSource) Read(ctx context.Context, q state.Query) *state.Snapshot {
	q = q.Without(state.Secrets.Kind)
	requested := q.Without(state.Nodes.Kind, state.PVs.Kind, state.StorageClasses.Kind, state.PriorityClasses.Kind)
	s.reads = len(requested.Whole)
	for _, names := range requested.Named {
		s.reads += len(names)
	}
	return s.Source.Read(ctx, q)
}

func patched(t *testing.T, object []byte, fragment string) []byte {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(fragment))
	if err == nil {
		object, err = jsonpatch.MergePatch(object, patch)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

const (
	storedAndRunning = `{metadata: {resourceVersion: "9"}, status: {replicas: 3, readyReplicas: 3, metaRootCreated: true}}`
	storedAndNew     = `{metadata: {resourceVersion: "9"}, status: null}`
)

func TestAnEditReadsOnlyWhatItNeeds(t *testing.T) {
	old := patched(t, fixtures.Cluster("metadata: {namespace: a}"), storedAndRunning)
	for edit, want := range map[string]int{"config: {snapCount: 5}": 2, "image: {tag: 0.2.15}": 8, "maxUnavailableReplicas: 2": 14} {
		source := &countingSource{Source: state.NewStore()}
		admissiontest.Review(t, admissiontest.WithState(admissiontest.Reviewer(t, rules.All()), source), patched(t, old, "spec: {"+edit+"}"), old)
		if source.reads != want {
			t.Errorf("%s makes %d reads, want %d", edit, source.reads, want)
		}
	}
}

// A dry run reads everything, for its effects. Each case's state is one in which some rule has a finding.
func TestTheSkippedReadsChangeNoFinding(t *testing.T) {
	edits := []string{
		"config: {snapCount: 5}", "config: {tickTime: 1}", "config: {additionalConfig: {dataLogDir: /log}}", "domainName: a.example",
		"kubernetesClusterDomain: a.example", "clientService: {annotations: {a: b}}", "labels: {team: a}", "triggerRollingRestart: true",
		"image: {tag: 0.2.13}", "pod: {labels: {a: b}}", "pod: {resources: {requests: {memory: 64Gi}}}", "pod: {imagePullSecrets: [{name: a}]}",
		"pod: {serviceAccountName: shared}", "pod: {env: [{name: A, valueFrom: {configMapKeyRef: {name: a, key: b}}}]}",
		"ephemeral: {emptydirvolumesource: {medium: Memory}}",
		"volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Ti}}}}}}]",
	}
	base, skipped, fromState := admissiontest.Reviewer(t, rules.All()), 0, 0
	for _, c := range append(fixtures.StateCases(t), fixtures.CheckCases(t)...) {
		if len(c.State) == 0 {
			continue
		}
		store := state.NewStore()
		for _, object := range c.State {
			if err := store.Add(object, "default"); err != nil {
				t.Fatal(err)
			}
		}
		source := &countingSource{Source: store}
		reviewer := admissiontest.WithState(base, source)
		compare := func(object, old []byte) {
			review := func(isDryRun bool) (said string, reads int) {
				write := &admission.Write{Object: admissiontest.Resource(t, object), Old: admissiontest.Resource(t, old), WantsEffects: isDryRun}
				for _, f := range admissiontest.Verdict(t, reviewer, write).Findings {
					if said += fmt.Sprintln(f.Severity, f.Rule.ID, f.Field, f.Message()); f.Rule.State != nil {
						fromState++
					}
				}
				return said, source.reads
			}
			got, few := review(false)
			want, all := review(true)
			if skipped += all - few; got != want {
				t.Errorf("%s: got\n%swant\n%sfor %s", c.ID, got, want, strings.TrimSpace(string(object)))
			}
		}
		for _, status := range []string{storedAndRunning, storedAndNew} {
			stored := patched(t, c.Object, status)
			if c.Old != nil {
				compare(stored, patched(t, c.Old, status))
			}
			for _, edit := range edits {
				compare(patched(t, stored, "spec: {"+edit+"}"), stored)
			}
		}
	}
	if skipped == 0 || fromState == 0 {
		t.Errorf("%d reads were skipped, and %d findings came from the state", skipped, fromState)
	}
}
