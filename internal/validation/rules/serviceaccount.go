package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Each reconcile replaces the pull secrets of the named ServiceAccount, unless it is "default".

// takenAccount returns an existing account that the edit starts to use, or whose pull secrets it changes.
func takenAccount(u cluster.Update) *corev1.ServiceAccount {
	pod := &u.Spec.Pod
	isUnchanged := u.Old != nil && u.Old.Spec.Pod.ServiceAccountName == pod.ServiceAccountName &&
		slices.Equal(u.Old.Spec.Pod.ImagePullSecrets, pod.ImagePullSecrets)
	if pod.ServiceAccountName == "default" || isUnchanged {
		return nil
	}
	account, _ := state.ServiceAccounts.Get(u.State, pod.ServiceAccountName)
	if account == nil || u.IsChild(account) {
		return nil
	}
	return account
}

func owningCluster(account *corev1.ServiceAccount) string {
	if owner := metav1.GetControllerOf(account); owner != nil && owner.Kind == api.Kind {
		return owner.Name
	}
	return ""
}

var accountOverwritten = &validation.Rule{
	ID: "account-overwritten", Severity: validation.Warn,
	Consequence: "The operator replaces the pull secrets of an existing ServiceAccount with those of the cluster, or " +
		"with none. Every pod that uses the account loses them.",
	Remedy: "List the account's pull secrets in pod.imagePullSecrets too, or name an account of the cluster's own.",
	Example: example(`spec: {pod: {serviceAccountName: apps}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: apps}, imagePullSecrets: [{name: registry}]}`),
	State: func(u cluster.Update, found *validation.Collector) {
		account := takenAccount(u)
		if account == nil || owningCluster(account) != "" {
			return
		}
		for _, secret := range account.ImagePullSecrets {
			wasOwn := u.Old != nil && u.Old.Spec.Pod.ServiceAccountName == account.Name &&
				slices.Contains(u.Old.Spec.Pod.ImagePullSecrets, secret)
			// OpenShift gives each account such a secret, and puts it back.
			isRestored := strings.HasPrefix(secret.Name, account.Name+"-dockercfg-")
			if !wasOwn && !isRestored && !slices.Contains(u.Spec.Pod.ImagePullSecrets, secret) {
				found.Add(pullSecretsField, "the operator removes the pull secret %s from the ServiceAccount %s, for all its pods",
					quote(secret.Name), quote(account.Name)).
					Fix("list it here too")
				return
			}
		}
	},
}

var accountShared = &validation.Rule{
	ID: "account-shared", Severity: validation.Warn,
	Consequence: "A ServiceAccount that the operator made for another cluster is deleted with that cluster. " +
		"Until then each cluster overwrites the other's pull secrets.",
	Remedy: "Give each cluster its own account. The operator creates it.",
	Example: example(`spec: {pod: {serviceAccountName: zookeeper}}`, `apiVersion: v1
kind: ServiceAccount
metadata:
  name: zookeeper
  ownerReferences: [{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, name: first, controller: true}]`),
	State: func(u cluster.Update, found *validation.Collector) {
		account := takenAccount(u)
		if account == nil || owningCluster(account) == "" {
			return
		}
		harm := "is deleted with it"
		if !slices.Equal(account.ImagePullSecrets, u.Spec.Pod.ImagePullSecrets) {
			harm = "each would overwrite the other's pull secrets"
		}
		found.Add(serviceAccountField, "this account belongs to the cluster %s, and %s", quote(owningCluster(account)), harm).
			Fix("name a new one")
	},
}
