package operator

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/pkg/zk"
	corev1 "k8s.io/api/core/v1"
)

func defaulted(edit func(*v1beta1.ZookeeperClusterSpec)) *v1beta1.ZookeeperCluster {
	cluster := &v1beta1.ZookeeperCluster{}
	cluster.Name, cluster.Namespace = "zk", "default"
	edit(&cluster.Spec)
	cluster.WithDefaults()
	return cluster
}

func TestTheConfigMapHasTheOperatorsOwnLines(t *testing.T) {
	cluster := defaulted(func(spec *v1beta1.ZookeeperClusterSpec) {
		spec.Conf.AdditionalConfig = map[string]string{"b": "2", "a": "1"}
	})
	children := Render(cluster)
	ours, theirs := children.ConfigMap.Data[zooCfg], zk.MakeConfigMap(cluster).Data[zooCfg]
	if diff := cmp.Diff(slices.Sorted(strings.Lines(theirs)), slices.Sorted(strings.Lines(ours))); diff != "" {
		t.Error(diff)
	}
	if ours != "a=1\nb=2\n"+children.OwnConfig || !strings.HasSuffix(theirs, children.OwnConfig) {
		t.Errorf("the operator's lines must come last:\n%s", ours)
	}
}

func TestTheLastPodsClaimReplacesAVolumeOfItsName(t *testing.T) {
	cluster := defaulted(func(spec *v1beta1.ZookeeperClusterSpec) {
		spec.Replicas, spec.Volumes = 11, []corev1.Volume{{Name: "data"}, {Name: "extra"}}
	})
	pod, indexes := LastPod(Render(cluster).StoredStatefulSet())
	if pod.Name != "zk-10" || pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName != "data-zk-10" || !slices.Equal(indexes, []int{-1, 1, 2}) {
		t.Errorf("%s has %+v, from %v", pod.Name, pod.Spec.Volumes, indexes)
	}
}

func TestOnlyTheOperatorsWriteIsItsOwnRestart(t *testing.T) {
	old := defaulted(func(spec *v1beta1.ZookeeperClusterSpec) { spec.TriggerRollingRestart = true })
	stamped := defaulted(func(spec *v1beta1.ZookeeperClusterSpec) {
		spec.Pod.Annotations = map[string]string{restartStamp: "now"}
	})
	if !IsOwnRestart(&old.Spec, &stamped.Spec) {
		t.Error("the operator's write was not recognised")
	}
	stamped.Spec.Replicas = 5
	if IsOwnRestart(&old.Spec, &stamped.Spec) {
		t.Error("an edit passed as the operator's")
	}
}
