package rules

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func TestNoRemedyAppliesAValueThatAnotherFindingWarnsAgainst(t *testing.T) {
	const (
		failed  = `conditions: [{type: Error, status: "True", reason: UpgradeFailed}]`
		leaving = "persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60}, "
		loose   = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: zk}, " +
			"spec: {maxUnavailable: 3, selector: {matchLabels: {app: zk}}}}"
	)
	disk := func(size, more string) string {
		return "persistence: {spec: {resources: {requests: {storage: " + size + "}}" + more + "}}"
	}
	for name, c := range map[string]struct {
		before, spec, state string
		// rule must have this remedy, and a command only if hasCommand is set.
		rule       *validation.Rule
		remedy     string
		hasCommand bool
	}{
		"an unsafe budget": {spec: "maxUnavailableReplicas: 2", rule: budgetChangeIgnored, remedy: "maxUnavailableReplicas to 1"},
		"a safe budget":    {spec: "replicas: 5, maxUnavailableReplicas: 2", rule: budgetChangeIgnored, hasCommand: true},
		"a budget that a scale-down makes unsafe": {
			before: inSpec(leaving + "replicas: 5, maxUnavailableReplicas: 2"), spec: leaving + "replicas: 3, maxUnavailableReplicas: 2",
			state: loose, rule: liveBudgetRisksQuorum, remedy: "maxUnavailableReplicas to 1",
		},
		"a harmful setting":     {spec: "config: {tickTime: 5}", rule: configNeedsRestart, remedy: "tick-too-short"},
		"a replaced setting":    {spec: "config: {snapCount: 1}", rule: configNeedsRestart, remedy: "to restart them"},
		"a block volume":        {spec: disk("20Gi", ", volumeMode: Block"), rule: claimChangeIgnored, remedy: "block-volume"},
		"a size with the class": {spec: disk("50Gi", ", storageClassName: b"), rule: diskGrown, remedy: "storage-class-changed"},
		"a size with an annotation": {
			spec: "persistence: {annotations: {a: b}, spec: {resources: {requests: {storage: 50Gi}}}}", rule: diskGrown, hasCommand: true,
		},
		"a bad image after a failed upgrade": {
			before: stored("", failed), spec: "image: {repository: zookeeper, tag: 3.9.3}",
			rule: upgradeFailed, remedy: "image-without-scripts",
		},
		"a rollback after a failed upgrade": {
			before: stored("image: {tag: 0.2.14}", failed), spec: "image: {tag: 0.2.13}", rule: upgradeFailed, hasCommand: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := reviewer(t)
			if c.state != "" {
				r = reviewerIn(t, storeOf(t, c.state))
			}
			findings := admissiontest.Case{Before: cmp.Or(c.before, "spec: {}"), Object: inSpec(c.spec)}.Review(t, r)
			at := slices.IndexFunc(findings, func(f validation.Finding) bool { return f.Rule == c.rule })
			if at < 0 {
				t.Fatalf("got %q", admissiontest.Brief(findings))
			}
			if f := findings[at]; !strings.Contains(f.Remedy.String(), c.remedy) || (f.Command != "") != c.hasCommand {
				t.Errorf("got %q among %q", f.Message(), admissiontest.Brief(findings))
			}
		})
	}
}

func TestARefusedNameGetsTheRequirementThatItBreaks(t *testing.T) {
	for name, want := range map[string]string{
		strings.Repeat("a", 51): "at most 50 characters", "zk.prod": "remove the dots", "Zk": "in lower case",
		"1zk": "start with a letter", "z_k": "only lower-case letters, digits and hyphens",
	} {
		findings := admissiontest.Case{Object: "metadata: {name: " + name + "}"}.Review(t, reviewer(t))
		if len(findings) != 1 || !strings.Contains(findings[0].Remedy.String(), want) {
			t.Errorf("%s: want %q, got %v", name, want, findings)
		}
	}
}

func TestAnAuditDoesNotAdviseAnUnsafeBudget(t *testing.T) {
	_, around, _ := strings.Cut(specNotApplied.Example, stateHeading)
	for spec, isSafe := range map[string]bool{"replicas: 5": true, "replicas: 3": false} {
		c := cluster.New(admissiontest.Resource(t, fixtures.Cluster(inSpec(spec+", maxUnavailableReplicas: 2"))))
		c.State = storeOf(t, around).Read(t.Context(), state.QueryFor(&c.ZookeeperCluster, true))
		findings, err := reviewer(t).Policy.EvaluateHealth(t.Context(), cluster.Inspection{Cluster: c})
		if err != nil || len(findings) != 1 || (findings[0].Command != "") != isSafe {
			t.Errorf("%s: got %v, %v", spec, findings, err)
		}
	}
}
