package children

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

func render(t *testing.T, fragment string) (*v1beta1.ZookeeperCluster, *operator.Children) {
	var cluster v1beta1.ZookeeperCluster
	if err := json.Unmarshal(fixtures.Cluster(fragment), &cluster); err != nil {
		t.Fatal(err)
	}
	cluster.Namespace = "default"
	cluster.WithDefaults()
	return &cluster, operator.Render(&cluster)
}

// Kubernetes merges label keys into selectors, and fills in defaults, in place.
func TestValidatingChangesNeitherClusterNorChildren(t *testing.T) {
	const fragment = `spec: {containers: [{name: a, image: a, ports: [{containerPort: 2181}]}], volumes: [{name: v}], ` +
		`pod: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ` +
		`[{topologyKey: a, labelSelector: {}, matchLabelKeys: [app]}]}}}}`
	cluster, children := render(t, fragment)
	Validate(cluster, children)
	if freshCluster, freshChildren := render(t, fragment); !reflect.DeepEqual(cluster, freshCluster) || !reflect.DeepEqual(children, freshChildren) {
		t.Error("something was changed")
	}
}

func TestOnlyFaultsBeforeTheServicesKeepPodsAway(t *testing.T) {
	for fragment, want := range map[string]bool{
		"spec: {pod: {serviceAccountName: A_B}}":         true,
		"spec: {persistence: {annotations: {a b: c}}}":   true,
		"spec: {clientService: {annotations: {a b: c}}}": false,
	} {
		if problems := Validate(render(t, fragment)); len(problems.Errors) != 1 || problems.NoPods != want {
			t.Errorf("%s: %+v", fragment, problems)
		}
	}
}

func TestErrorsPastTheLimitAreCounted(t *testing.T) {
	variables := fixtures.Repeated(1500, "{name: =}")
	problems := Validate(render(t, "spec: {containers: ["+fixtures.Repeated(3, "{name: c%d, image: a, env: ["+variables+"]}")+"]}"))
	if len(problems.Errors) != maxTraced || problems.Untraced == 0 {
		t.Errorf("%d errors, and %d untraced", len(problems.Errors), problems.Untraced)
	}
}

func TestARefusedPodMeetsNoWarningThatWouldPanic(t *testing.T) {
	problems := Validate(render(t, "spec: {volumes: [{name: a, projected: {sources: [{clusterTrustBundle: {path: x}}]}}]}"))
	if len(problems.Errors) != 1 || !problems.Errors[0].Field.HasField("clusterTrustBundle") {
		t.Errorf("%+v", problems)
	}
}

func TestABadNameGetsTheRequirementThatItBreaks(t *testing.T) {
	for name, want := range map[string]string{
		"zk.prod":               "remove the dots",
		strings.Repeat("z", 51): "use at most 50 characters",
		"zk_prod":               "use only lower-case letters",
	} {
		problems := Validate(render(t, "metadata: {name: "+name+"}"))
		if len(problems.Errors) != 1 || !strings.HasPrefix(problems.Errors[0].Remedy.String(), want) {
			t.Errorf("%s: %+v", name, problems)
		}
	}
}
