package plugins

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func snapshotOf(kind *state.Kind, object metav1.Object) *state.Snapshot {
	return &state.Snapshot{Sets: map[*state.Kind]state.Set{kind: state.WholeSet([]metav1.Object{kind.Trim(object)})}}
}

func TestALimitBecomesTheRequestBeforeALimitRangeFillsIt(t *testing.T) {
	item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Default: cpu("4"), DefaultRequest: cpu("1")}
	around := snapshotOf(state.LimitRanges.Kind, &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}})
	written := corev1.ResourceRequirements{Limits: cpu("2")}
	if got := DefaultResources(written, around); got.Requests.Cpu().String() != "2" || written.Requests != nil {
		t.Errorf("got %v, and the spec has %v", got, written)
	}
	if got := DefaultResources(corev1.ResourceRequirements{}, around); got.Requests.Cpu().String() != "1" || got.Limits.Cpu().String() != "4" {
		t.Errorf("got %v", got)
	}
}

// A refusal is read from the plugin's text, so this fails when a new Kubernetes words it otherwise.
func TestALedgerChargesReleasesAndRefuses(t *testing.T) {
	around := snapshotOf(state.Quotas.Kind, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "team"},
		Spec:       corev1.ResourceQuotaSpec{Hard: cpu("2")}, Status: corev1.ResourceQuotaStatus{Used: cpu("500m")},
	})
	podOf := func(requests corev1.ResourceList) *corev1.Pod {
		container := corev1.Container{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests}}
		return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	}
	ledger, pod := NewLedger(state.Pods.Kind, around, true), podOf(cpu("1"))
	expect := func(got, want *Refusal) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	expect(ledger.Create(pod), nil)
	expect(ledger.Create(pod), &Refusal{Quota: "team", Resource: "cpu", Requested: "1", Used: "1500m", Limit: "2"})
	ledger.Release(pod)
	expect(ledger.Create(pod), nil)
	expect(ledger.Create(podOf(nil)), &Refusal{Quota: "team", Resource: "cpu", Containers: []string{"main"}})
	expect(NewLedger(state.Pods.Kind, around, false).Create(podOf(cpu("2"))), nil)
}
