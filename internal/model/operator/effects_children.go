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
		return []Effect{newEffect(Update, c.field, object, "the ServiceAccount %s is created, or gets the spec's pull secrets", account.Name)}
	}
	return []Effect{newEffect(Update, c.field, object, "the ServiceAccount %s gets the spec's pull secrets, for new pods", account.Name)}
}

// reconcilePodDisruptionBudget creates the budget, and never updates it.
func (o outcome) onBudget(c change) []Effect {
	switch {
	case c.setting != "spec.maxUnavailableReplicas":
		return nil
	case o.Live.BudgetIsGone:
		return []Effect{c.effect(Update, ofKind("PodDisruptionBudget", o.New.Name), "the disruption budget is created anew")}
	}
	return []Effect{c.effect(Ignored, nil, "the operator never changes the disruption budget that it made")}
}

// SyncStatefulSet copies no claim template.
func (o outcome) onStorage(c change) []Effect {
	hasClaims := len(o.runningSet().Spec.VolumeClaimTemplates) > 0
	switch {
	case !strings.HasPrefix(c.setting, "spec.persistence."):
		return nil
	case c.setting == "spec.persistence.reclaimPolicy" && hasClaims:
		return o.onReclaimPolicy(c)
	case o.Old.isEphemeral() != o.New.isEphemeral():
		// The block comes or goes with storageType, which has its own effect.
		return nil
	case !hasClaims:
		return []Effect{c.effect(Ignored, nil, "the members have no claims")}
	}
	return []Effect{c.effect(Ignored, nil, "no claim follows this, not even a new member's")}
}

func (o outcome) onReclaimPolicy(c change) []Effect {
	switch deletes := DeletesClaims(&o.New.Spec); {
	case deletes == DeletesClaims(&o.Old.Spec):
		return nil
	case deletes:
		return []Effect{c.effect(Update, nil, "from now on a claim is deleted with its member or the cluster, as are those of earlier members")}
	}
	return []Effect{c.effect(Update, nil, "from now on a claim outlives its member and the cluster")}
}
