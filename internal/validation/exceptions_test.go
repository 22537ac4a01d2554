package validation

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANamespaceWithoutExceptionsCostsNoAllocation(t *testing.T) {

	for _, namespace := range []*corev1.Namespace{nil, {ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"team": "search"}}}} {
		if allocations := testing.AllocsPerRun(10, func() { Policy{}.exceptionsOf(namespace) }); allocations > 0 {
			t.Errorf("%v allocations for %v", allocations, namespace)
		}
	}
}
