package state

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func add(t *testing.T, store *Store, document string) error {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return store.Add(encoded, "default")
}

func queryOf(t *testing.T, fragment string) Query {
	t.Helper()
	cluster := &v1beta1.ZookeeperCluster{}
	if err := yaml.Unmarshal(fixtures.Cluster(fragment), cluster); err != nil {
		t.Fatal(err)
	}
	cluster.Namespace = "default"
	cluster.WithDefaults()
	return QueryFor(cluster, false)
}

func TestAKindIsKnownByAnyOfItsObjects(t *testing.T) {
	store := NewStore()
	for _, document := range []string{
		`{apiVersion: v1, kind: Service, metadata: {name: zk-client, namespace: elsewhere}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: b}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: a, namespace: ignored}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: b}}`,
		`{apiVersion: example.com/v1, kind: Pod, spec: 7}`,
		`{apiVersion: example.com/v1, kind: AllowList, items: {a: b}}`,
		`[not, an, object]`,
	} {
		if err := add(t, store, document); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := store.Read(t.Context(), queryOf(t, "spec: {}"))
	if service, known := Services.Get(snapshot, "zk-client"); service != nil || !known {
		t.Errorf("the Service is %v, known %t", service, known)
	}
	if nodes := slices.Collect(Nodes.All(snapshot)); len(nodes) != 2 || nodes[0].Name != "a" {
		t.Errorf("the nodes are %v", nodes)
	}
	unseen := fmt.Sprint(store.Unseen())
	if Pods.Known(snapshot) || !strings.Contains(unseen, "pods") || strings.Contains(unseen, "nodes") || strings.Contains(unseen, "secrets") {
		t.Errorf("pods are known: %t; unseen: %s", Pods.Known(snapshot), unseen)
	}
}

func TestAnErrorNamesTheObject(t *testing.T) {
	err := add(t, NewStore(), `{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: many}}}`)
	if err == nil || !strings.Contains(err.Error(), `ResourceQuota "team"`) {
		t.Errorf("got %v", err)
	}
}

func TestNoValueOfASecretIsKeptOrPrinted(t *testing.T) {
	store := NewStore()
	err := add(t, store, `{apiVersion: v1, kind: Secret, metadata: {name: broken}, data: hunter2}`)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	err = add(t, store, `{apiVersion: v1, kind: Secret, data: {a: "ENC[hunter2]"}, stringData: {b: hunter2},
metadata: {name: login, labels: {a: hunter2}, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`)
	if err != nil {
		t.Fatal(err)
	}
	if len(store.candidates) > 0 {
		t.Error("it is kept as a policy's parameter")
	}
	snapshot := store.Read(t.Context(), queryOf(t, `spec: {pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: a}}}]}}`))
	secret, _ := Secrets.Get(snapshot, "login")
	kept, _ := json.Marshal(secret, json.Deterministic(true))
	if strings.Contains(string(kept), "hunter2") || !strings.Contains(string(kept), `"data":{"a":"","b":""}`) {
		t.Errorf("it keeps %s", kept)
	}
}

func TestAQueryIsBounded(t *testing.T) {
	variables := fixtures.Repeated(2000, `{name: V%d, valueFrom: {configMapKeyRef: {name: c%d, key: a}}}`)
	query := queryOf(t, `spec: {replicas: 2000000000, pod: {serviceAccountName: ../secrets/a, env: [`+variables+`]}}`)
	if pvcs, configs := len(query.Named[PVCs.Kind]), len(query.Named[ConfigMaps.Kind]); pvcs != MaxMembers || configs != 1+maxReferences {
		t.Errorf("it asks for %d PVCs and %d ConfigMaps", pvcs, configs)
	}
	if accounts := query.Named[ServiceAccounts.Kind]; len(accounts) > 0 {
		t.Errorf("it asks for %q", accounts)
	}
}
