package differential

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// sighting has what matters of each object in a namespace, by KIND/NAME.
type sighting map[string]string

func observe(ctx context.Context, c client.Client, namespace string) (sighting, error) {
	var (
		pods     corev1.PodList
		claims   corev1.PersistentVolumeClaimList
		configs  corev1.ConfigMapList
		services corev1.ServiceList
		accounts corev1.ServiceAccountList
		budgets  policyv1.PodDisruptionBudgetList
		stateful appsv1.StatefulSetList
	)
	for _, list := range []client.ObjectList{&pods, &claims, &configs, &services, &accounts, &budgets, &stateful} {
		if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
	}
	seen := sighting{}
	for _, pod := range pods.Items {
		seen["Pod/"+pod.Name] = string(pod.UID)
	}
	for _, claim := range claims.Items {
		seen["PersistentVolumeClaim/"+claim.Name] = fmt.Sprintln(claim.UID, claim.Labels, claim.Annotations, claim.Spec.String())
	}
	for _, config := range configs.Items {
		// The operator writes additionalConfig in random order, and CLUSTER_SIZE goes with the members.
		lines := slices.Sorted(strings.Lines(config.Data["zoo.cfg"] + config.Data["env.sh"]))
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "CLUSTER_SIZE=") })
		seen["ConfigMap/"+config.Name] = fmt.Sprint(config.Labels, lines)
	}
	for _, service := range services.Items {
		seen["Service/"+service.Name] = fmt.Sprint(service.Labels, service.Annotations, service.Spec.String())
	}
	for _, account := range accounts.Items {
		seen["ServiceAccount/"+account.Name] = fmt.Sprint(account.ImagePullSecrets)
	}
	for _, budget := range budgets.Items {
		seen["PodDisruptionBudget/"+budget.Name] = fmt.Sprint(budget.Labels, budget.Spec.String())
	}
	for _, set := range stateful.Items {
		// Its replicas and pod template show in the pods.
		seen["StatefulSet/"+set.Name] = fmt.Sprint(set.UID, string(must(json.Marshal(set.Spec.VolumeClaimTemplates))))
	}
	return seen, nil
}

// effectsBetween returns what happened, as "EFFECT KIND/NAME".
func effectsBetween(before, after sighting, cluster string) sets.Set[string] {
	happened := sets.New[string]()
	isRolled := false
	for object, was := range before {
		now, stays := after[object]
		kind, _, _ := strings.Cut(object, "/")
		switch {
		case kind == "Pod" && !stays:
			happened.Insert("remove-members " + object)
		case kind == "Pod" && now != was:
			isRolled = true
			happened.Insert("restart " + object)
		case kind == "PersistentVolumeClaim" && (!stays || strings.Fields(now)[0] != strings.Fields(was)[0]):
			// A StatefulSet that is being deleted may yet make an empty PVC of the same name.
			happened.Insert("delete-disks " + object)
		case stays && now != was:
			happened.Insert("update " + object)
		}
	}
	for object := range after {
		_, existed := before[object]
		switch kind, _, _ := strings.Cut(object, "/"); {
		case existed, kind == "PersistentVolumeClaim":
		case kind == "Pod":
			happened.Insert("add-members " + object)
		default:
			happened.Insert("update " + object)
		}
	}
	if configMap := " ConfigMap/" + cluster + "-configmap"; len(before) > 0 && !isRolled && happened.Has("update"+configMap) {
		happened.Delete("update" + configMap).Insert("needs-restart" + configMap)
	}
	return happened
}

// settle runs the operator until it, the StatefulSet controller and the garbage collector have nothing left to do.
// isHeld reports that the StatefulSet refuses the spec.
func settle(ctx context.Context, c client.Client, key client.ObjectKey) (isHeld bool, err error) {
	// The first passes may only write defaults. The later ones see the members ready, end an upgrade, and then delete PVCs.
	for _, passes := range []int{2, 3} {
		for range passes {
			err := operators.Reconcile(ctx, c, key)
			for apierrors.IsConflict(err) {
				err = operators.Reconcile(ctx, c, key)
			}
			isHeld = apierrors.IsInvalid(err)
			// After it has removed its finalizer, it goes on with a cluster that is gone.
			if client.IgnoreNotFound(err) != nil && !isHeld {
				return false, err
			}
		}
		err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
			return isQuiet(ctx, c, key)
		})
		if err != nil {
			return false, fmt.Errorf("%s does not settle: %w", key, err)
		}
	}
	return isHeld, nil
}

func isQuiet(ctx context.Context, c client.Client, key client.ObjectKey) (bool, error) {
	var (
		set    appsv1.StatefulSet
		pods   corev1.PodList
		claims corev1.PersistentVolumeClaimList
	)
	if err := c.Get(ctx, key, &set); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	size := int32(0)
	if set.Spec.Replicas != nil {
		size = *set.Spec.Replicas
	}
	status := &set.Status
	if status.ObservedGeneration != set.Generation || status.CurrentRevision != status.UpdateRevision ||
		status.Replicas != size || status.ReadyReplicas != size || status.UpdatedReplicas != size {
		return false, nil
	}
	if err := c.Get(ctx, key, &v1beta1.ZookeeperCluster{}); apierrors.IsNotFound(err) {
		if remain, err := childrenRemain(ctx, c, key.Namespace); remain || err != nil {
			return false, err
		}
	}
	for _, list := range []client.ObjectList{&pods, &claims} {
		if err := c.List(ctx, list, client.InNamespace(key.Namespace)); err != nil {
			return false, err
		}
	}
	isGoing := func(claim corev1.PersistentVolumeClaim) bool { return claim.DeletionTimestamp != nil }
	return len(pods.Items) == int(size) && !slices.ContainsFunc(claims.Items, isGoing), nil
}

// childrenRemain is for a deleted cluster. The operator's last pass may recreate a child, which the collector then deletes again.
func childrenRemain(ctx context.Context, c client.Client, namespace string) (bool, error) {
	for _, list := range []client.ObjectList{
		&appsv1.StatefulSetList{}, &corev1.ConfigMapList{}, &corev1.ServiceList{},
		&corev1.ServiceAccountList{}, &policyv1.PodDisruptionBudgetList{},
	} {
		if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return false, err
		}
		isOwned := func(object runtime.Object) bool { return len(must(meta.Accessor(object)).GetOwnerReferences()) > 0 }
		if slices.ContainsFunc(must(meta.ExtractList(list)), isOwned) {
			return true, nil
		}
	}
	return false, nil
}
