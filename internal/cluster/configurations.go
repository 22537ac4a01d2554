package cluster

import (
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// LocalName names both webhook configurations of "serve --local". An install in the cluster has another.
const LocalName = "zookeeper-webhook-local"

// These keep deletions, finalizers, labels and annotations working while the webhook is down.
var matchConditions = []admissionregistrationv1.MatchCondition{
	{Name: "not-being-deleted", Expression: "!has(object.metadata.deletionTimestamp)"},
	{Name: "spec-changed", Expression: "oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)"},
}

// localConfigurations mirrors config/webhook, as a test holds true. With a selector they only
// catch the probe, and then even a failed mutation is reported.
func localConfigurations(url string, bundle []byte, selector *metav1.LabelSelector) (*admissionregistrationv1.MutatingWebhookConfiguration, *admissionregistrationv1.ValidatingWebhookConfiguration) {
	v := admissionregistrationv1.ValidatingWebhook{
		Name:         "validate.local.webhook." + api.Group,
		ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: new(url + "/validate"), CABundle: bundle},
		Rules: []admissionregistrationv1.RuleWithOperations{{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
			Rule: admissionregistrationv1.Rule{
				APIGroups: []string{api.Group}, APIVersions: []string{string(api.V1beta1)}, Resources: []string{api.Resource},
				Scope: new(admissionregistrationv1.NamespacedScope),
			},
		}},
		FailurePolicy: new(admissionregistrationv1.Fail), MatchPolicy: new(admissionregistrationv1.Equivalent),
		SideEffects: new(admissionregistrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(5)),
		AdmissionReviewVersions: []string{"v1"}, MatchConditions: matchConditions, ObjectSelector: selector,
	}
	m := admissionregistrationv1.MutatingWebhook{
		Name:         "default.local.webhook." + api.Group,
		ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: new(url + "/mutate"), CABundle: bundle},
		Rules:        v.Rules, MatchPolicy: v.MatchPolicy, SideEffects: v.SideEffects, TimeoutSeconds: v.TimeoutSeconds,
		AdmissionReviewVersions: v.AdmissionReviewVersions, MatchConditions: matchConditions, ObjectSelector: selector,
		FailurePolicy: new(admissionregistrationv1.Ignore), ReinvocationPolicy: new(admissionregistrationv1.IfNeededReinvocationPolicy),
	}
	if selector != nil {
		m.FailurePolicy = v.FailurePolicy
	}
	meta := metav1.ObjectMeta{Name: LocalName}
	return &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionregistrationv1.MutatingWebhook{m}},
		&admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionregistrationv1.ValidatingWebhook{v}}
}
