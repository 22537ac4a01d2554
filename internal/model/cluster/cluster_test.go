package cluster

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func decode(t *testing.T, fragment string) *Cluster {
	t.Helper()
	object, err := rawjson.ParseResource(fixtures.Cluster(fragment))
	if err != nil {
		t.Fatal(err)
	}
	return New(object)
}

func TestAClusterHasTheDefaultsAndKnowsWhatWasWritten(t *testing.T) {
	c := decode(t, "spec: {config: {tickTime: 0}}")
	if c.Spec.Replicas != 3 || c.Written.Replicas != 0 || c.PVC() == nil {
		t.Errorf("replicas is %d, written as %d, and the PVC is %v", c.Spec.Replicas, c.Written.Replicas, c.PVC())
	}
	if !c.Has("config", "tickTime") || c.Has("config", "initLimit") {
		t.Error("a written zero is not told from an absent field")
	}
}

func TestWhichEditsCreatePods(t *testing.T) {
	for spec, want := range map[string]struct{ replaces, creates bool }{
		"{replicas: 3, config: {tickTime: 3000}}": {},
		"{replicas: 1}": {},
		"{replicas: 5}": {creates: true},
		"{replicas: 3, pod: {annotations: {a: b}}}": {replaces: true, creates: true},
	} {
		u := Update{Cluster: decode(t, "spec: "+spec), Old: decode(t, "spec: {replicas: 3}")}
		if u.ReplacesMembers() != want.replaces || u.CreatesPods() != want.creates {
			t.Errorf("%s: replaces %t and creates %t, want %+v", spec, u.ReplacesMembers(), u.CreatesPods(), want)
		}
	}
}

func TestSomeoneElsesStatefulSetIsUnknown(t *testing.T) {
	for metadata, want := range map[string]struct{ found, known bool }{
		`{"name":"zk","ownerReferences":[{"apiVersion":"zookeeper.pravega.io/v1beta1","kind":"ZookeeperCluster",
			"name":"zk","controller":true}]}`: {found: true, known: true},
		`{"name":"zk"}`:    {},
		`{"name":"other"}`: {known: true},
	} {
		store, c := state.NewStore(), decode(t, "metadata: {name: zk, namespace: default}\nspec: {}")
		if err := store.Add([]byte(`{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":`+metadata+`}`), "default"); err != nil {
			t.Fatal(err)
		}
		c.State = store.Read(t.Context(), state.QueryFor(&c.ZookeeperCluster, false))
		if sts, known := c.LiveStatefulSet(); (sts != nil) != want.found || known != want.known {
			t.Errorf("%s: found %t and known %t, want %+v", metadata, sts != nil, known, want)
		}
	}
}
