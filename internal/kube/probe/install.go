package probe

import (
	"context"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// The name of a configuration can be changed, so an install is recognised by the names of its webhooks.
const (
	nameSuffix = ".webhook." + api.Group
	// The API server hides its error where failurePolicy is Ignore. So the chart then adds this webhook, which has
	// failurePolicy Fail and gets only dry runs that have api.ProbeLabel with explainValue.
	explainingWebhook, explainValue = "probe" + nameSuffix, "explain"
)

// install has the two webhooks that get a create. Either may be nil.
type install struct {
	validating, mutating *webhook
	explainsFailures     bool
}

// webhook has the fields that decide whether a request reaches it.
type webhook struct {
	configuration       string
	client              registrationv1.WebhookClientConfig
	namespaces, objects labels.Selector
	conditions          []registrationv1.MatchCondition
	timeout             time.Duration
}

// findInstall prefers an install in the cluster to one from "serve --local".
func findInstall(ctx context.Context, client *kube.Client) (found install, _ error) {
	validating, err := client.Admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return install{}, err
	}
	mutating, err := client.Admission.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil && !kube.LacksRight(err) {
		return install{}, err
	}
	for _, suffix := range []string{nameSuffix, ".local" + nameSuffix} {
		for _, c := range validating.Items {
			for _, w := range c.Webhooks {
				found.explainsFailures = found.explainsFailures || w.Name == explainingWebhook
				if w.Name == "validate"+suffix {
					found.validating = &webhook{
						c.Name, w.ClientConfig, selectorOf(w.NamespaceSelector), selectorOf(w.ObjectSelector), w.MatchConditions, timeoutOf(w.TimeoutSeconds),
					}
				}
			}
		}
		for _, c := range mutating.Items {
			if at := slices.IndexFunc(c.Webhooks, func(w registrationv1.MutatingWebhook) bool { return w.Name == "default"+suffix }); at >= 0 {
				w := c.Webhooks[at]
				found.mutating = &webhook{
					c.Name, w.ClientConfig, selectorOf(w.NamespaceSelector), selectorOf(w.ObjectSelector), w.MatchConditions, timeoutOf(w.TimeoutSeconds),
				}
			}
		}
		if found.validating != nil || found.mutating != nil {
			break
		}
	}
	return found, nil
}

func selectorOf(stored *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(stored)
	if err != nil || stored == nil {
		return labels.Everything()
	}
	return selector
}

func timeoutOf(seconds *int32) time.Duration {
	return time.Duration(ptr.Deref(seconds, 10)) * time.Second
}

// Every probe meets the match conditions that the chart and the kustomization have.
const ownConditions = "stays-stored spec-changed not-being-deleted not-by-a-controller must-wait not-created-by-this-release"

// addedCondition returns the name of a match condition that the administrator has added, or "".
func (w *webhook) addedCondition() string {
	for _, condition := range w.conditions {
		if !slices.Contains(strings.Fields(ownConditions), condition.Name) {
			return condition.Name
		}
	}
	return ""
}
