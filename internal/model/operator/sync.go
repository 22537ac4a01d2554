package operator

import (
	"github.com/pravega/zookeeper-operator/pkg/zk"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Child is one of the Children.
type Child struct {
	Kind   string
	Object metav1.Object
}

// All lists the children in the order in which the operator writes them.
func (c *Children) All() []Child {
	all := []Child{{"ConfigMap", c.ConfigMap}}
	if c.ServiceAccount != nil {
		all = append(all, Child{"ServiceAccount", c.ServiceAccount})
	}
	all = append(all, Child{"StatefulSet", c.StatefulSet})
	for _, service := range c.Services() {
		all = append(all, Child{"Service", service})
	}
	return append(all, Child{"PodDisruptionBudget", c.Budget})
}

// Services lists the three in the operator's order.
func (c *Children) Services() []*corev1.Service {
	return []*corev1.Service{c.ClientService, c.HeadlessService, c.AdminServerService}
}

// Children returns them as the old spec renders them, and as the operator leaves them after the edit. Either may be nil.
func (e Edit) Children() (before, after *Children) {
	switch {
	case e.Old == nil || e.Live.NothingRuns && e.New != nil:
		return nil, e.New.stored()
	case e.New == nil:
		return e.Old.stored(), nil
	}
	return e.Old.stored(), e.outcome().synced()
}

// stored has Kubernetes' defaults in the StatefulSet, so that spelling one out is no difference.
func (s *Stage) stored() *Children {
	children := *s.Children
	children.StatefulSet = s.Set
	return &children
}

// synced lets the operator's own synchronizers change copies of the old children.
func (o outcome) synced() *Children {
	was, now := o.Old.stored(), o.New.stored()
	after := &Children{
		ConfigMap: was.ConfigMap.DeepCopy(), ServiceAccount: was.ServiceAccount, StatefulSet: was.StatefulSet.DeepCopy(), Budget: was.Budget,
		HeadlessService: was.HeadlessService.DeepCopy(), ClientService: was.ClientService.DeepCopy(),
		AdminServerService: was.AdminServerService.DeepCopy(), OwnConfig: now.OwnConfig, AdditionalConfig: now.AdditionalConfig,
	}
	zk.SyncConfigMap(after.ConfigMap, now.ConfigMap)
	if now.ServiceAccount != nil && (o.hold == nil || !o.hold.skipsAccount) {
		after.ServiceAccount = now.ServiceAccount
	}
	if o.hold == nil {
		zk.SyncStatefulSet(after.StatefulSet, now.StatefulSet.DeepCopy())
		if o.triggersRestart() {
			metav1.SetMetaDataAnnotation(&after.StatefulSet.Spec.Template.ObjectMeta, restartStamp, "(the time of this edit)")
		}
	}
	if o.hold != nil && o.hold.skipsServices {
		return after
	}
	for i, service := range after.Services() {
		zk.SyncService(service, now.Services()[i])
	}
	if o.Live.BudgetIsGone {
		after.Budget = now.Budget
	}
	return after
}
