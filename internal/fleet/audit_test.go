package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

const justNow, longAgo = `"2030-01-01T11:51:00Z"`, `"2030-01-01T11:49:00Z"`

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func mustPass(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// troubleOf returns one line for each trouble of a cluster among the given objects.
func troubleOf(t *testing.T, fragment string, around ...string) string {
	t.Helper()
	store := state.NewStore()
	for _, object := range around {
		encoded, err := yaml.YAMLToJSON([]byte(object))
		mustPass(t, err)
		mustPass(t, store.Add(encoded, "default"))
	}
	reviewer := admissiontest.WithState(admissiontest.Reviewer(t, rules.All()), store)
	audited, err := auditCluster(t.Context(), reviewer, admission.Inspection{Object: fixtures.Cluster(fragment), Time: noon})
	mustPass(t, err)
	var lines []string
	for _, f := range audited.Findings {
		if f.InTrouble {
			lines = append(lines, f.Rule+" "+f.Field+": "+f.Message)
		}
	}
	return strings.Join(lines, "\n")
}

type troubleCases map[string]struct {
	fragment string
	around   []string
	// want starts the only finding, and is empty if there is none.
	want string
}

func (all troubleCases) run(t *testing.T) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			got := troubleOf(t, c.fragment, c.around...)
			if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" || strings.Contains(got, "\n") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// setOf returns the StatefulSet that the operator made for a spec at version 5, long ago.
func setOf(t *testing.T, spec string, status appsv1.StatefulSetStatus) []string {
	sts := cluster.New(admissiontest.Resource(t, fixtures.Cluster("spec: {"+spec+"}"))).StoredStatefulSet()
	sts.Labels["owner-rv"], sts.Status, sts.CreationTimestamp = "5", status, metav1.NewTime(noon.Add(-time.Hour))
	encoded, err := json.Marshal(sts)
	mustPass(t, err)
	return []string{string(encoded)}
}

func TestExamplesFail(t *testing.T) {
	for _, rule := range rules.All() {
		// The tests of package status have members that say what an example's last line does.
		if rule.Audit == nil || rule.Change != nil || strings.Contains(rule.Example, "\n# ") && !strings.Contains(rule.Example, "---") {
			continue
		}
		parts := strings.Split(rule.Example, "---\n")
		if got := troubleOf(t, parts[0], parts[1:]...); !strings.HasPrefix(got, rule.ID) {
			t.Errorf("%s: %q", rule.ID, got)
		}
	}
}

func TestQuorum(t *testing.T) {
	formed := func(wanted, members, ready int, unreadySince string) string {
		return fmt.Sprintf(`{spec: {replicas: %d}, status: {replicas: %d, readyReplicas: %d, metaRootCreated: true, `+
			`conditions: [{type: PodsReady, status: "False", lastTransitionTime: %s}]}}`, wanted, members, ready, unreadySince)
	}
	running := func(members, ready int32) []string {
		return setOf(t, "", appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: members, ReadyReplicas: ready})
	}
	const lost = "no-quorum status.readyReplicas: "
	const leaving = "{metadata: {deletionTimestamp: " + justNow + "}, status: {replicas: 3, metaRootCreated: true}}"
	lastPod := []string{"{apiVersion: v1, kind: Pod, metadata: {name: zk-2, labels: {app: zk}}}"}
	troubleCases{
		"one of three is down":         {formed(3, 3, 2, longAgo), nil, ""},
		"two of three are down":        {formed(3, 3, 1, justNow), nil, lost + "1 of 3"},
		"two of four are down":         {formed(4, 4, 2, justNow), nil, lost + "2 of 4"},
		"two of five are down":         {formed(5, 5, 3, longAgo), nil, ""},
		"a lone member rolls":          {formed(1, 1, 0, justNow), nil, ""},
		"a lone member stays down":     {formed(1, 1, 0, longAgo), nil, lost + "0 of 1"},
		"a pair rolls":                 {formed(2, 2, 1, justNow), nil, ""},
		"one grows to seven":           {formed(7, 2, 1, longAgo), nil, ""},
		"three grow to seven":          {formed(7, 4, 3, longAgo), nil, ""},
		"three shrink to one":          {formed(1, 2, 1, justNow), nil, ""},
		"a scale-down is held":         {formed(3, 5, 2, justNow), nil, lost + "2 of 5"},
		"no pod comes back":            {formed(3, 0, 0, longAgo), nil, lost + "0 of 3"},
		"a pod is missing in between":  {formed(3, 2, 1, justNow), lastPod, lost + "1 of 3"},
		"the status is behind":         {formed(3, 3, 3, justNow), running(3, 1), lost + "1 of 3"},
		"the status has yet to fix":    {formed(3, 3, 1, longAgo), running(3, 3), ""},
		"it starts":                    {"status: {replicas: 1}", nil, ""},
		"its second member is stuck":   {"status: {replicas: 2, readyReplicas: 1}", running(2, 1), "member-stalled"},
		"its first member never comes": {"status: {replicas: 1}", running(1, 0), lost + "0 of 3"},
		"it is leaving":                {leaving, nil, ""},
	}.run(t)
}

func TestFinalizers(t *testing.T) {
	cluster := func(policy, deleted string) string {
		return "{metadata: {finalizers: [cleanUpZookeeperPVC], deletionTimestamp: " + deleted + "}, " +
			"spec: {persistence: {reclaimPolicy: " + policy + "}}}"
	}
	const stranded = "finalizer-stranded metadata.finalizers: "
	troubleCases{
		"in use":          {cluster("Delete", "null"), nil, ""},
		"at work":         {cluster("Delete", justNow), nil, ""},
		"left alone":      {cluster("Delete", longAgo), nil, stranded + "the deletion has waited"},
		"stranded":        {cluster("Retain", "null"), nil, stranded + "a deletion would hang"},
		"hanging":         {cluster("Retain", justNow), nil, stranded + "the deletion hangs"},
		"someone else's":  {"metadata: {finalizers: [example.com/backup]}", nil, ""},
		"with no storage": {"{metadata: {finalizers: [cleanUpZookeeperPVC]}, spec: {storageType: ephemeral}}", nil, ""},
	}.run(t)
}

func TestSpecsThatNeverArrived(t *testing.T) {
	written := func(version, when, spec string) string {
		return `{metadata: {resourceVersion: "` + version + `", managedFields: [{time: ` + when + "}]}, spec: {" + spec + "}}"
	}
	made := func(spec string) []string { return setOf(t, spec, appsv1.StatefulSetStatus{}) }
	disk := func(size string) string {
		return "persistence: {spec: {resources: {requests: {storage: " + size + "}}}}"
	}
	class := func(name string) string { return "persistence: {spec: {storageClassName: " + name + "}}" }
	const rule, newTag, ephemeral = "spec-not-applied ", "image: {tag: 0.2.15}", "storageType: ephemeral"
	const failed = `status: {conditions: [{type: Error, status: "True", reason: UpgradeFailed}]}, metadata`
	const oldPods = rule + "spec: the StatefulSet still has the pods of an earlier spec: "
	anotherSet := []string{"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}}"}
	troubleCases{
		"all has arrived":           {written("9", longAgo, ""), made(""), ""},
		"a bigger disk":             {written("5", justNow, disk("50Gi")), made(""), rule + "spec.persistence.spec.resources"},
		"a size spelt another way":  {written("5", longAgo, disk("20480Mi")), made(""), ""},
		"another class":             {written("5", justNow, class("b")), made(class("a")), rule + "spec.persistence.spec.storageClassName"},
		"the default class, named":  {written("5", justNow, class("b")), made(""), ""},
		"no more PVCs":              {written("5", justNow, ephemeral), made(""), rule + "spec.storageType: the members still keep"},
		"PVCs at last":              {written("5", justNow, ""), made(ephemeral), rule + "spec.storageType: the members' storage"},
		"a new tag on its way":      {written("9", justNow, newTag), made(""), ""},
		"a new tag that is stuck":   {written("9", longAgo, newTag), made(""), oldPods + "check that"},
		"a mutating webhook's work": {written("5", longAgo, ""), made(newTag), ""},
		"a new size on its way":     {written("9", justNow, "replicas: 5"), made(""), ""},
		"a new size that is stuck":  {written("9", longAgo, "replicas: 5"), made(""), rule + "spec.replicas: the StatefulSet still has 3"},
		"after a restore":           {written("4", longAgo, newTag), made(""), oldPods + "its label"},
		"scaled before it formed":   {"{spec: {replicas: 5}, status: {replicas: 1}}", made(""), rule + "spec.replicas"},
		"after a failed upgrade":    {strings.Replace(written("9", longAgo, newTag), "metadata", failed, 1), made(""), "upgrade-failed"},
		"just created":              {written("9", justNow, ""), anotherSet, ""},
		"never made":                {written("9", longAgo, ""), anotherSet, rule + "spec: the operator has made no"},
		"nothing to be seen":        {written("9", longAgo, ""), nil, ""},
	}.run(t)
}

func TestOwners(t *testing.T) {
	const helm = "annotations: {meta.helm.sh/release-name: zk, meta.helm.sh/release-namespace: a}"
	const flux = "labels: {helm.toolkit.fluxcd.io/name: zk, helm.toolkit.fluxcd.io/namespace: flux}"
	for metadata, want := range map[string]string{
		"":                 "",
		helm:               "Helm release a/zk",
		helm + ", " + flux: "Flux HelmRelease flux/zk",
		flux + ", ownerReferences: [{kind: A, name: a}, {kind: SolrCloud, name: b, controller: true}]": "SolrCloud b",
		"ownerReferences: [{kind: A, name: a}]":                                                        "A a",
		"labels: {kustomize.toolkit.fluxcd.io/name: apps}":                                             "Flux Kustomization apps",
		`annotations: {argocd.argoproj.io/tracking-id: "shop:a/B:c/d"}`:                                "Argo CD Application shop",
		"labels: {app.kubernetes.io/instance: shop}, managedFields: [{manager: argocd-controller}]":    "Argo CD Application shop",
		"labels: {app.kubernetes.io/instance: shop}":                                                   "",
		"labels: {app.kubernetes.io/managed-by: terraform}":                                            "terraform",
	} {
		var meta metav1.ObjectMeta
		mustPass(t, yaml.Unmarshal([]byte("{"+metadata+"}"), &meta))
		if got := tools.Owner(&meta); got != want {
			t.Errorf("%s: got %q, want %q", metadata, got, want)
		}
	}
}

func TestAStuckFirstStart(t *testing.T) {
	starting := func(ready int, since string) string {
		return fmt.Sprintf(`{metadata: {creationTimestamp: %s}, status: {replicas: %d, readyReplicas: %d}}`, since, ready+1, ready)
	}
	const stuck = "member-stalled status.readyReplicas: the first start is stuck, with "
	allReady := setOf(t, "", appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: 3, ReadyReplicas: 3})
	troubleCases{
		"at one":              {starting(1, longAgo), nil, stuck + "1 of 3"},
		"at two":              {starting(2, longAgo), nil, stuck + "2 of 3"},
		"under way":           {starting(2, justNow), nil, ""},
		"the status is stale": {starting(2, longAgo), allReady, ""},
	}.run(t)
}
