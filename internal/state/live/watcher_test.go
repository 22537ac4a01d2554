package live

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state"
)

// The end-to-end tests have the reads themselves, on a real API server.

func TestDomainOf(t *testing.T) {
	for resolvConf, want := range map[string]string{
		"nameserver 10.96.0.10\nsearch hooks.svc.corp.example svc.corp.example corp.example ec2.internal\noptions ndots:5\n": "corp.example",
		"search hooks.svc.cluster.local. svc.cluster.local. cluster.local.":                                                  "cluster.local",
		"search svc.example.com example.com\n":                                                                               "",
		"# search a.svc.corp.example svc.corp.example corp.example":                                                          "",
		"": "",
	} {
		if got := DomainOf(resolvConf); got != want {
			t.Errorf("got %q for %q", got, resolvConf)
		}
	}
}

func TestAMirrorFollowsChangesUpToItsLimit(t *testing.T) {
	m := newMirror(state.Nodes.Kind, nil)
	if set, err := m.answer(); err == nil || set.Whole {
		t.Fatal("it answers before its first list")
	}
	m.replace(map[string]metav1.Object{}, nil)
	node := func(i int) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}} }
	for i := range 2 * mostMirrored {
		if err := m.apply(node(i%mostMirrored), true); err != nil {
			t.Fatal(err)
		}
	}
	before, _ := m.answer()
	if err := m.apply(node(0), false); err != nil {
		t.Fatal(err)
	}
	after, _ := m.answer()
	if before.Find("n0") == nil || after.Find("n0") != nil || len(after.Objects) != mostMirrored-1 {
		t.Errorf("it had %d nodes, and then %d", len(before.Objects), len(after.Objects))
	}
	if last, over := m.apply(node(0), true), m.apply(node(mostMirrored), true); last != nil || !errors.Is(over, errTooMany) {
		t.Errorf("at the limit it gives %v, and over it %v", last, over)
	}
}
