package local

import (
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

const (
	// configurationName names both webhook configurations. An install from config/webhook uses another name.
	configurationName = "zookeeper-webhook-local"
	hookSuffix        = ".local.webhook." + api.Group

	ignoreLabel = "webhook.zookeeper.pravega.io/ignore"

	timeoutSeconds         int32 = 5
	deletionTimeoutSeconds int32 = 2
)

// config/webhook/base/webhooks.yaml has the same conditions, and the reason for each.
var (
	notBeingDeleted = registrationv1.MatchCondition{
		Name:       "not-being-deleted",
		Expression: "oldObject == null || !has(oldObject.metadata.deletionTimestamp)",
	}
	beingDeleted = registrationv1.MatchCondition{
		Name:       "being-deleted",
		Expression: "has(oldObject.metadata.deletionTimestamp)",
	}
	staysStored = registrationv1.MatchCondition{
		Name: "stays-stored",
		Expression: "oldObject == null || !has(oldObject.metadata.deletionTimestamp) || " +
			"(has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) || " +
			"(has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)",
	}
	notByKubernetes = registrationv1.MatchCondition{
		Name: "not-by-kubernetes",
		Expression: "!(request.userInfo.username in ['system:kube-controller-manager', " +
			"'system:serviceaccount:kube-system:generic-garbage-collector', 'system:serviceaccount:kube-system:namespace-controller'])",
	}
	specChanged = registrationv1.MatchCondition{
		Name: "spec-changed",
		Expression: "oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != " +
			"oldObject.spec)",
	}
)

// configurations are the two objects that register the webhook.
type configurations struct {
	mutating   *registrationv1.MutatingWebhookConfiguration
	validating *registrationv1.ValidatingWebhookConfiguration
}

// newConfigurations mirrors config/webhook, and a test compares the two. Here every webhook fails open, so that a killed
// process blocks nobody. Controllers therefore need no separate webhook.
func newConfigurations(url string, bundle []byte, writesEvents bool) configurations {
	sideEffects := registrationv1.SideEffectClassNone
	if writesEvents {
		sideEffects = registrationv1.SideEffectClassNoneOnDryRun
	}
	validate := registrationv1.ValidatingWebhook{
		Name:                    "validate" + hookSuffix,
		ClientConfig:            registrationv1.WebhookClientConfig{URL: new(url + "/validate"), CABundle: bundle},
		FailurePolicy:           new(registrationv1.Ignore),
		TimeoutSeconds:          new(timeoutSeconds),
		Rules:                   onClusters(registrationv1.Create, registrationv1.Update),
		MatchConditions:         []registrationv1.MatchCondition{notBeingDeleted, specChanged},
		MatchPolicy:             new(registrationv1.Equivalent),
		SideEffects:             &sideEffects,
		AdmissionReviewVersions: []string{"v1"},
		NamespaceSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: ignoreLabel, Operator: metav1.LabelSelectorOpDoesNotExist}},
		},
	}

	terminating := validate
	terminating.Name = "terminating" + hookSuffix
	terminating.TimeoutSeconds = new(deletionTimeoutSeconds)
	terminating.Rules = onClusters(registrationv1.Update)
	terminating.MatchConditions = []registrationv1.MatchCondition{beingDeleted, staysStored, specChanged}

	deleting := terminating
	deleting.Name = "delete" + hookSuffix
	deleting.SideEffects = new(registrationv1.SideEffectClassNone)
	deleting.Rules = onClusters(registrationv1.Delete)
	deleting.MatchConditions = []registrationv1.MatchCondition{notBeingDeleted, notByKubernetes}

	mutate := registrationv1.MutatingWebhook{
		Name:                    "default" + hookSuffix,
		ClientConfig:            registrationv1.WebhookClientConfig{URL: new(url + "/mutate"), CABundle: bundle},
		FailurePolicy:           new(registrationv1.Ignore),
		ReinvocationPolicy:      new(registrationv1.IfNeededReinvocationPolicy),
		TimeoutSeconds:          validate.TimeoutSeconds,
		Rules:                   validate.Rules,
		MatchConditions:         validate.MatchConditions,
		MatchPolicy:             validate.MatchPolicy,
		SideEffects:             validate.SideEffects,
		AdmissionReviewVersions: validate.AdmissionReviewVersions,
		NamespaceSelector:       validate.NamespaceSelector,
	}

	meta := metav1.ObjectMeta{Name: configurationName, Labels: map[string]string{"app.kubernetes.io/name": configurationName}}
	return configurations{
		mutating: &registrationv1.MutatingWebhookConfiguration{
			ObjectMeta: meta,
			Webhooks:   []registrationv1.MutatingWebhook{mutate},
		},
		validating: &registrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: meta,
			Webhooks:   []registrationv1.ValidatingWebhook{validate, terminating, deleting},
		},
	}
}

// narrowToProbe makes the configurations match only the labelled probe, in any namespace, and fail closed.
func (c configurations) narrowToProbe() {
	probes := &metav1.LabelSelector{MatchLabels: probeLabels()}
	for i := range c.mutating.Webhooks {
		hook := &c.mutating.Webhooks[i]
		hook.ObjectSelector, hook.NamespaceSelector = probes, nil
		hook.FailurePolicy = new(registrationv1.Fail)
	}
	for i := range c.validating.Webhooks {
		hook := &c.validating.Webhooks[i]
		hook.ObjectSelector, hook.NamespaceSelector = probes, nil
		hook.FailurePolicy = new(registrationv1.Fail)
	}
}

func probeLabels() map[string]string { return map[string]string{api.ProbeLabel: "true"} }

func onClusters(operations ...registrationv1.OperationType) []registrationv1.RuleWithOperations {
	return []registrationv1.RuleWithOperations{{
		Operations: operations,
		Rule: registrationv1.Rule{
			APIGroups:   []string{api.Group},
			APIVersions: []string{string(api.V1beta1)},
			Resources:   []string{api.Resource},
			Scope:       new(registrationv1.NamespacedScope),
		},
	}}
}
