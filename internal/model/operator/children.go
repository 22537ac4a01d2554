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
	Budget                                             *policyv1.PodDisruptionBudget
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
		Budget:             zk.MakePodDisruptionBudget(&z),
		AdditionalConfig:   cluster.Spec.Conf.AdditionalConfig,
	}
	children.OwnConfig = children.ConfigMap.Data[zooCfg]
	children.ConfigMap.Data[zooCfg] = configLines(cluster.Spec.Conf.AdditionalConfig) + children.OwnConfig
	if z.Spec.Pod.ServiceAccountName != "default" {
		children.ServiceAccount = zk.MakeServiceAccount(&z)
	}
	return children
}

// OwnConfig returns that of a defaulted cluster's Children, and renders none but the ConfigMap.
func OwnConfig(cluster *v1beta1.ZookeeperCluster) string {
	z := *cluster
	z.Spec.Conf.AdditionalConfig = nil
	return zk.MakeConfigMap(&z).Data[zooCfg]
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
	set := c.StatefulSet.DeepCopy()
	appsdefaults.SetObjectDefaults_StatefulSet(set)
	return set
}

// Port is one of the ports that the operator knows by name.
type Port struct {
	Name   string
	Number int32
}

// NamedPorts are the operator's ports with their default numbers, in its order.
var NamedPorts = [...]Port{{"client", 2181}, {"quorum", 2888}, {"leader-election", 3888}, {"metrics", 7000}, {"admin-server", 8080}}
