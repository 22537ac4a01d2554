package operator

import (
	"slices"
	"strings"
)

func (o outcome) onConfigMap(c change) []Effect {
	var reaches bool
	switch {
	case strings.HasPrefix(c.setting, "spec.config."):
		reaches = true
	case c.setting == "spec.kubernetesClusterDomain":
		reaches = o.Old.GetKubernetesClusterDomain() != o.New.GetKubernetesClusterDomain()
	case c.setting == "spec.ports":
		reaches = o.Old.ZookeeperPorts() != o.New.ZookeeperPorts()
	}
	if !reaches {
		return nil
	}
	configMap := ofKind("ConfigMap", o.New.ConfigMapName())
	if o.restarts {
		return []Effect{c.effect(Update, configMap, "the ConfigMap changes, and each member reads it as it restarts")}
	}
	return []Effect{c.effect(NeedsRestart, configMap, "the ConfigMap changes, but running members read it only when they restart")}
}

func (o outcome) onAccount(c change) []Effect {
	isRenamed := c.setting == "spec.pod.serviceAccountName"
	account := o.New.Children.ServiceAccount
	switch {
	case !isRenamed && c.setting != "spec.pod.imagePullSecrets":
		return nil
	case isRenamed && (account == nil || o.hold != nil && o.hold.skipsAccount):
		return nil
	case account == nil:
		return []Effect{c.effect(Ignored, nil, `the operator adds no pull secrets to the ServiceAccount "default"`)}
	case o.hold != nil && o.hold.skipsAccount:
		return o.hold.effect(c)
	}
	isKnown := o.Live.Account != nil
	if isKnown && slices.Equal(o.Live.Account.ImagePullSecrets, account.ImagePullSecrets) {
		return nil
	}
	object := ofKind("ServiceAccount", account.Name)
	if isRenamed && !isKnown {
		return []Effect{newEffect(Update, c.field, object,
			"the ServiceAccount %s is created, or gets the spec's pull secrets", account.Name)}
	}
	return []Effect{newEffect(Update, c.field, object, "the ServiceAccount %s gets the spec's pull secrets, for new pods",
		account.Name)}
}

// reconcilePodDisruptionBudget creates the PodDisruptionBudget, and never updates it.
func (o outcome) onPDB(c change) []Effect {
	switch {
	case c.setting != "spec.maxUnavailableReplicas":
		return nil
	case o.Live.PDBIsGone:
		return []Effect{c.effect(Update, ofKind("PodDisruptionBudget", o.New.Name), "the PodDisruptionBudget is recreated")}
	case o.Operator.UpdatesPDB:
		return []Effect{c.effect(Update, ofKind("PodDisruptionBudget", o.New.Name), "the PodDisruptionBudget is updated")}
	}
	return []Effect{c.effect(Ignored, nil, "the operator never changes the PodDisruptionBudget that it made")}
}

// SyncStatefulSet does not copy the volumeClaimTemplates.
func (o outcome) onStorage(c change) []Effect {
	hasPVCs := len(o.runningStatefulSet().Spec.VolumeClaimTemplates) > 0
	switch {
	case !strings.HasPrefix(c.setting, "spec.persistence."):
		return nil
	case c.setting == "spec.persistence.reclaimPolicy" && hasPVCs:
		return o.onReclaimPolicy(c)
	case o.Old.isEphemeral() != o.New.isEphemeral():
		// The block comes or goes with storageType, which has its own effect.
		return nil
	case !hasPVCs:
		return []Effect{c.effect(Ignored, nil, "the members have no PVCs")}
	}
	return []Effect{c.effect(Ignored, nil, "no PVC gets this change, not even a new member's")}
}

func (o outcome) onReclaimPolicy(c change) []Effect {
	switch deletes := DeletesPVCs(&o.New.Spec); {
	case deletes == DeletesPVCs(&o.Old.Spec):
		return nil
	case deletes:
		return []Effect{c.effect(Update, nil,
			"from now on a PVC is deleted with its member or the cluster, as are those of earlier members")}
	}
	return []Effect{c.effect(Update, nil, "from now on a PVC outlives its member and the cluster")}
}
