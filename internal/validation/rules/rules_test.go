package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func rulesWith(picks func(*validation.Rule) bool) []*validation.Rule {
	return slices.DeleteFunc(All(), func(rule *validation.Rule) bool { return !picks(rule) })
}

func needsNoState(rule *validation.Rule) bool { return rule.Object != nil || rule.Change != nil }

// hasState leaves out the rule that also needs the members' answers, which package status tests.
func hasState(rule *validation.Rule) bool { return rule.State != nil && rule != editTakesQuorum }

func reviewerOf(t *testing.T, rule *validation.Rule) *admission.Reviewer {
	if rule == notChecked {
		return reviewer(t, "undecodable=off")
	}

	return reviewer(t)
}

func reviewExample(t *testing.T, rule *validation.Rule) validation.Findings {
	return admissiontest.Case{Before: rule.Before, Object: rule.Example, IsManifest: rule == restartFlagInManifest}.Review(t, reviewerOf(t, rule))
}

func TestEveryRuleFiresOnItsExampleAlone(t *testing.T) {
	for _, rule := range rulesWith(needsNoState) {
		t.Run(rule.ID, func(t *testing.T) {
			findings := reviewExample(t, rule)
			if len(findings) != 1 || findings[0].Rule != rule || findings[0].Severity != rule.Severity {
				t.Fatalf("got %q", admissiontest.Brief(findings))
			}
			// A warning may do without the name of a procedure, as long as it has the whole remedy.
			f, essential := findings[0], findings[0]
			if essential.Procedure = ""; f.Severity == validation.Warn && !strings.Contains(response.Warning(f), essential.Message()) {
				t.Errorf("the warning is cut: %s", response.Warning(f))
			}
		})
	}
}

// An update with the same spec is never judged, so this one edits something else.
func TestEveryRuleGoesThroughTheRatchet(t *testing.T) {
	for _, rule := range rulesWith(needsNoState) {
		t.Run(rule.ID, func(t *testing.T) {
			faulty := fixtures.Cluster(rule.Example)
			edited, err := jsonpatch.MergePatch(faulty, []byte(`{"spec":{"clientService":{"annotations":{"unrelated":"edit"}}}}`))
			if err != nil {
				t.Fatal(err)
			}
			unrelated := admissiontest.Case{Before: string(faulty), Object: string(edited), IsManifest: rule == restartFlagInManifest}
			if findings := unrelated.Review(t, reviewerOf(t, rule)); len(findings) > 0 {
				t.Errorf("an unrelated edit gets %q", admissiontest.Brief(findings))
			}
			if rule.Object == nil {
				return
			}
			update := admissiontest.Case{Before: "spec: {}", Object: string(edited), IsManifest: rule == restartFlagInManifest}
			findings := update.Review(t, reviewerOf(t, rule))
			if !slices.ContainsFunc(findings, func(f validation.Finding) bool { return f.Rule == rule }) {
				t.Errorf("an update that adds the fault gets %q", admissiontest.Brief(findings))
			}
		})
	}
}

// The chart refuses every other ID, since a pod would exit on it. "make generate" writes the list through this test.
func TestTheChartListsTheRulesThatServeTakes(t *testing.T) {
	ids := validation.NewRegistry(rulesWith(func(rule *validation.Rule) bool { return !rule.AboutFiles })).IDs()
	slices.Sort(ids)
	fixtures.Golden(t, "../../../config/webhook/chart/rule-ids.txt", strings.Join(ids, "\n")+"\n")
}

// inSpec completes the fields of a spec to a manifest.
func inSpec(fields string) string { return "spec: {" + fields + "}" }

// withEnv gives the members variables, as names and values in turn.
func withEnv(pairs ...string) string { return inSpec("pod: {" + env(pairs...) + "}") }

func env(pairs ...string) string {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, fmt.Sprintf("{name: %s, value: %q}", pair[0], pair[1]))
	}
	return "env: [" + strings.Join(entries, ", ") + "]"
}

func extra(entries string) string { return "config: {additionalConfig: {" + entries + "}}" }

// mounting mounts one volume called v. The mount starts with its path.
func mounting(source, mount string) string {
	return "volumes: [{name: v, " + source + "}], volumeMounts: [{name: v, mountPath: " + mount + "}]"
}

// stored is an old object with a status.
func stored(spec, status string) string { return "{" + inSpec(spec) + ", status: {" + status + "}}" }

const (
	firstVariable = " spec.pod.env[0].value"
	healthy       = "replicas: 3, readyReplicas: 3, metaRootCreated: true"
	degraded      = "replicas: 3, readyReplicas: 2, metaRootCreated: true"
	ownImage      = "image: {repository: example/custom}, "
)
