package live

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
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
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	m.stop = stop
	node := func(i int) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}} }
	err := m.Replace(nil, "")
	for i := range 2 * maxMirrored {
		err = errors.Join(err, m.Add(node(i%maxMirrored)))
	}
	before, _ := m.answer()
	err = errors.Join(err, m.Delete(node(0)))
	after, _ := m.answer()
	if err != nil || before.Find("n0") == nil || after.Find("n0") != nil || len(after.Objects) != maxMirrored-1 {
		t.Errorf("it had %d nodes, and then %d: %v", len(before.Objects), len(after.Objects), err)
	}
	if err := m.Add(node(0)); err != nil || ctx.Err() != nil {
		t.Errorf("at the limit it gives %v, and %v", err, context.Cause(ctx))
	}
	if err := m.Add(node(maxMirrored)); err != nil || !errors.Is(context.Cause(ctx), errTooMany) {
		t.Errorf("over the limit it gives %v, and %v", err, context.Cause(ctx))
	}
}
