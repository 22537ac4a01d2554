package operator

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// restartedPods leaves out the members that join or leave. When an edit reverts a rolling restart in progress, the result also
// leaves out those that the restart has not reached.
func (o outcome) restartedPods() (objects []string, text string) {
	staying := min(sizeOf(o.runningStatefulSet()), sizeOf(o.New.StatefulSet))
	all := o.New.members(0, staying)
	var revisions, names []string
	if o.isRolling() && !o.restartsRegardless() {
		revisions = revisionsOf(o.New.StatefulSet, o.Live.StatefulSet.Status.CollisionCount)
	}
	for ordinal, name := range all {
		pod := o.Live.Pods[ordinal]
		if pod == nil || pod.DeletionTimestamp != nil || !slices.Contains(revisions, pod.Labels[appsv1.StatefulSetRevisionLabel]) {
			names = append(names, name)
		}
	}
	if len(names) == len(all) {
		return ofKind("Pod", all...), "every member restarts, one at a time"
	}
	return ofKind("Pod", names...), fmt.Sprintf("%s %s, and the others still have these settings",
		plaintext.List(names, len(names)), plural(len(names), "restarts", "restart"))
}

// isRolling reports whether any member that stays is known to lack the StatefulSet's latest template.
func (o outcome) isRolling() bool {
	sts := o.Live.StatefulSet
	if sts == nil || sts.Status.UpdateRevision == "" {
		return false
	}
	for ordinal, pod := range o.Live.Pods {
		if revision := pod.Labels[appsv1.StatefulSetRevisionLabel]; revision != "" && revision != sts.Status.UpdateRevision &&
			ordinal < sizeOf(o.New.StatefulSet) {
			return true
		}
	}
	return false
}

// revisionsOf returns the names that the StatefulSet controller gives to a template, from Kubernetes 1.34 on and before.
// If a fork or a mutating webhook changes the template, no pod has either, and so every pod counts as restarting.
func revisionsOf(sts *appsv1.StatefulSet, collisions *int32) (names []string) {
	// API types always convert and encode.
	template, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&sts.Spec.Template)
	template["$patch"] = "replace"
	name := func() string {
		patch, _ := json.Marshal(map[string]map[string]any{"spec": {"template": template}})
		hash := fnv.New32()
		_, _ = fmt.Fprintf(hash, "%s%d", patch, ptr.Deref(collisions, 0))
		return sts.Name + "-" + rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
	}
	names = append(names, name())
	_ = unstructured.SetNestedField(template, nil, "metadata", "creationTimestamp")
	return append(names, name())
}

// withReadiness adds the restart caused by edits that a hold kept back, and says once what a restart does to the quorum.
func (o outcome) withReadiness(effects []Effect) []Effect {
	first := func(of EffectType) int { return slices.IndexFunc(effects, func(e Effect) bool { return e.Type == of }) }
	if !o.restarts {
		if at := first(RemoveMembers); at >= 0 && o.isRolling() && o.outageInRestart() != "" {
			effects[at].Message += "; the rolling restart in progress then continues" + o.outageInRestart()
		}
		return effects
	}
	restarted, text := o.restartedPods()
	if len(restarted) == 0 {
		return effects
	}
	if first(Restart) < 0 {
		effects = append(effects, newEffect(Restart, replicasField, restarted, "%s", earlierEditsArrive+text))
	}
	effects[first(Restart)].Message += o.waitInRestart() + o.outageInRestart()
	return effects
}

// readiness returns how many members are ready. A manifest does not show that.
func (e Edit) readiness() (ready int, known bool) {
	if sts := e.Live.StatefulSet; sts != nil && sts.Status.Replicas > 0 {
		return int(sts.Status.ReadyReplicas), true
	}
	return int(e.Old.Status.ReadyReplicas), HasMembers(&e.Old.Status)
}

// While a pod is not ready, the StatefulSet controller replaces no pod, not even that one.
func (o outcome) waitInRestart() string {
	members := sizeOf(o.runningStatefulSet())
	switch ready, known := o.readiness(); {
	case !known || ready >= members:
		return ""
	case !zookeeper.HasQuorum(ready, members):
		return fmt.Sprintf("; with %d of %d members ready there is no quorum, and the restart waits until all are%s",
			ready, members, o.adviceToUnblock())
	default:
		return fmt.Sprintf(`; only %d of %d members are ready, and the restart waits until all are: if one needs this edit `+
			`to start, "webhook status" then says what to delete`, ready, members)
	}
}

func (o outcome) outageInRestart() string {
	size := sizeOf(o.New.StatefulSet)
	if zookeeper.ToleratedLosses(size) == 0 {
		return "; with fewer than 3 members there is no quorum meanwhile"
	}
	if e := o.Live.Ensemble; e != nil {
		if q := e.QuorumInRoll(sizeOf(o.runningStatefulSet()), size, o.Live.StaysVoter); q.IsLostWithout(1) {
			return fmt.Sprintf("; with %d of %d voters serving there is no quorum meanwhile", q.Size()-len(q.Down), q.Size())
		}
	}
	return ""
}

// The operator's StatefulSet has no rollingUpdate block, so a deleted pod comes back
// from the old template unless every higher one has been replaced or is deleted with it.
func (o outcome) adviceToUnblock() string {
	if len(o.runningStatefulSet().Spec.VolumeClaimTemplates) == 0 {
		// Without PVCs, a higher pod may hold the only copy of the data.
		return ""
	}
	return ": delete the lowest broken pod together with all higher ones"
}
