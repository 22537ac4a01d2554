// Package operator models what the ZooKeeper operator does with a cluster. The objects
// that it creates, its children, are rendered with its own generators.
package operator

import (
	"maps"
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/pkg/zk"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
)

// Children is what the operator would send to the API server. They share
// the cluster's maps and lists, so whoever changes one must copy it first.
type Children struct {
	ConfigMap *corev1.ConfigMap
	// ServiceAccount is nil for "default", which the operator leaves alone.
	ServiceAccount                                     *corev1.ServiceAccount
	StatefulSet                                        *appsv1.StatefulSet
	HeadlessService, ClientService, AdminServerService *corev1.Service
	PDB                                                *policyv1.PodDisruptionBudget
	// OwnConfig is the lines of zoo.cfg that the operator writes after additionalConfig.
	OwnConfig        string
	AdditionalConfig map[string]string
}

const zooCfg = "zoo.cfg"

// Render returns the children of a defaulted cluster.
func Render(cluster *v1beta1.ZookeeperCluster) *Children {
	z := *cluster
	// The operator would join these in random order, and in quadratic time.
	z.Spec.Conf.AdditionalConfig = nil
	children := &Children{
		ConfigMap:          zk.MakeConfigMap(&z),
		StatefulSet:        zk.MakeStatefulSet(&z),
		HeadlessService:    zk.MakeHeadlessService(&z),
		ClientService:      zk.MakeClientService(&z),
		AdminServerService: zk.MakeAdminServerService(&z),
		PDB:                zk.MakePodDisruptionBudget(&z),
		AdditionalConfig:   cluster.Spec.Conf.AdditionalConfig,
	}
	children.OwnConfig = children.ConfigMap.Data[zooCfg]
	children.ConfigMap.Data[zooCfg] = configLines(cluster.Spec.Conf.AdditionalConfig) + children.OwnConfig
	if z.Spec.Pod.ServiceAccountName != "default" {
		children.ServiceAccount = zk.MakeServiceAccount(&z)
	}
	return children
}

// WithConfig returns a copy of the ConfigMap's data whose zoo.cfg has other entries of additionalConfig.
func (c *Children) WithConfig(additional map[string]string) map[string]string {
	data := maps.Clone(c.ConfigMap.Data)
	data[zooCfg] = configLines(additional) + c.OwnConfig
	return data
}

func configLines(settings map[string]string) string {
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		lines.WriteString(key + "=" + settings[key] + "\n")
	}
	return lines.String()
}

// StoredStatefulSet returns a copy of the StatefulSet with Kubernetes' defaults.
func (c *Children) StoredStatefulSet() *appsv1.StatefulSet {
	sts := c.StatefulSet.DeepCopy()
	appsdefaults.SetObjectDefaults_StatefulSet(sts)
	return sts
}

// Port is one of the ports that the operator knows by name.
type Port struct {
	Name   string
	Number int32
}

// NamedPorts are the operator's ports with their default numbers, in its order.
var NamedPorts = [...]Port{{"client", 2181}, {"quorum", 2888}, {"leader-election", 3888},
	{"metrics", 7000}, {"admin-server", 8080}}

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
	return append(all, Child{"PodDisruptionBudget", c.PDB})
}

// Services lists the three Services in the operator's order.
func (c *Children) Services() []*corev1.Service {
	return []*corev1.Service{c.ClientService, c.HeadlessService, c.AdminServerService}
}

// Children returns the children before the edit, and as the operator leaves them after it. Either may be nil.
func (e Edit) Children() (before, after *Children) {
	switch {
	case e.Old == nil || e.Live.NothingRuns && e.New != nil:
		return nil, e.New.stored()
	case e.New == nil:
		return e.Old.stored(), nil
	}
	return e.Old.stored(), e.outcome().synced()
}

// stored applies Kubernetes' defaults to the StatefulSet, so that writing out a default is not a change.
func (s *Stage) stored() *Children {
	children := *s.Children
	children.StatefulSet = s.StatefulSet
	return &children
}

// synced lets the operator's own synchronizers change copies of the old children.
func (o outcome) synced() *Children {
	was, now := o.Old.stored(), o.New.stored()
	after := &Children{
		ConfigMap: was.ConfigMap.DeepCopy(), ServiceAccount: was.ServiceAccount, StatefulSet: was.StatefulSet.DeepCopy(), PDB: was.PDB,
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
	if o.Live.PDBIsGone {
		after.PDB = now.PDB
	}
	return after
}
