package operator

import (
	"maps"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const restartStamp = "restartTime"

// IsOwnRestart recognises the write with which the operator answers
// triggerRollingRestart: it resets the field, and stamps the pods.
func IsOwnRestart(old, now *v1beta1.ZookeeperClusterSpec) bool {
	if !old.TriggerRollingRestart || now.TriggerRollingRestart {
		return false
	}
	expected := *old
	expected.TriggerRollingRestart = false
	expected.Pod.Annotations = map[string]string{}
	maps.Copy(expected.Pod.Annotations, old.Pod.Annotations)
	expected.Pod.Annotations[restartStamp] = now.Pod.Annotations[restartStamp]
	return equality.Semantic.DeepEqual(&expected, now)
}
