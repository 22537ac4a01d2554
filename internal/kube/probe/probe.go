// Package probe finds out whether the API server calls the webhook, by sending it a server-side dry run.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/net"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Answer says whether the webhook is called.
type Answer int

// The possible answers.
const (
	Unknown Answer = iota
	Called
	NotCalled
	NotInstalled
)

// Result is the outcome of a probe.
type Result struct {
	Answer Answer
	// Reason is the likely cause of NotCalled, or says why the answer is Unknown.
	Reason string
	// Configuration is the name of the webhook configurations, if it is known.
	Configuration string
	// LeftOut lists the namespaces with clusters that the webhook's selectors exclude.
	LeftOut []string
	// Failure is set if the answer is Unknown because a request has failed, and a retry may succeed.
	Failure error
}

// Run probes the webhook for the clusters of a namespace, or of all namespaces if that is empty.
func Run(ctx context.Context, client *kube.Client, namespace string) Result {
	// The API server may wait 30 seconds for each phase, and there may be two dry runs.
	ctx, cancel := context.WithTimeout(ctx, max(2*time.Minute, client.Config.Timeout))
	defer cancel()
	installed, listErr := findInstall(ctx, client)
	if listErr == nil && installed.validating == nil {
		if installed.mutating == nil {
			return Result{Answer: NotInstalled}
		}
		return Result{
			Answer: NotCalled, Configuration: installed.mutating.configuration,
			Reason: "its ValidatingWebhookConfiguration is missing, so apply its manifests again",
		}
	}
	targets, leftOut := chooseTargets(ctx, client, namespace, installed.validating)
	var sent reply
	for _, t := range targets {
		// Another namespace may have no policy against the dry run, or the user may have the right to send it there.
		if sent = send(ctx, client, t); sent.isValidated || !apierrors.IsForbidden(sent.err) && !apierrors.IsInvalid(sent.err) {
			break
		}
	}
	result := installed.interpret(ctx, client, sent)
	if result.Answer == Unknown && listErr != nil {
		result = unknown("the webhook configurations cannot be listed", listErr)
	}
	if installed.validating != nil {
		result.Configuration, result.LeftOut = installed.validating.configuration, leftOut
	}
	return result
}

func (i install) interpret(ctx context.Context, client *kube.Client, sent reply) Result {
	switch {
	case sent.isValidated && sent.err == nil && !sent.isDefaulted && i.mutating != nil:
		result := i.mutating.diagnose(sent)
		result.Reason = "writes are validated, but get no defaults from the mutating webhook: " + result.Reason
		return result
	case sent.isValidated:
		return Result{Answer: Called}
	case sent.callFailure() != "":
		return Result{Answer: NotCalled, Reason: explainFailure(sent.callFailure())}
	case sent.err != nil:
		return unknown("the dry run of a create in the namespace "+sent.namespace+" has failed", sent.err)
	case i.validating == nil:
		return Result{}
	}
	if i.explainsFailures {
		labelled := sent.target
		labelled.labels = labels.Merge(labelled.labels, labels.Set{api.ProbeLabel: explainValue})
		if failure := send(ctx, client, labelled).callFailure(); failure != "" {
			return Result{Answer: NotCalled, Reason: explainFailure(failure)}
		}
	}
	return i.validating.diagnose(sent)
}

func unknown(what string, err error) Result {
	result := Result{Reason: what + ": " + kube.Reason(err)}
	if !apierrors.IsNotFound(err) && kube.IgnoreRefusal(err) != nil {
		result.Failure = err
	}
	return result
}

// reply is the API server's answer to a dry run.
type reply struct {
	target
	err                      error
	isValidated, isDefaulted bool
	took                     time.Duration
}

// send builds the request itself, because client-go's typed and dynamic clients do not return warnings.
func send(ctx context.Context, client *kube.Client, to target) reply {
	type object struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   metav1.ObjectMeta `json:"metadata"`
		Spec       struct{}          `json:"spec"`
	}
	body, err := json.Marshal(object{APIVersion: api.V1beta1.APIVersion(), Kind: api.Kind, Metadata: metav1.ObjectMeta{
		GenerateName: "probe-", Labels: to.labels, Annotations: map[string]string{api.AllowAnnotation: api.ProbeMark},
	}})
	if err != nil {
		return reply{target: to, err: err}
	}
	began := time.Now()
	answer := client.Discovery.RESTClient().Post().AbsPath("/apis", api.V1beta1.APIVersion()).
		Namespace(to.namespace).Resource(api.Resource).Param("dryRun", metav1.DryRunAll).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx)
	stored, _ := answer.Raw()
	hasMark := func(warning net.WarningHeader) bool { return strings.Contains(warning.Text, api.ProbeMark) }
	return reply{
		target: to, err: answer.Error(), took: time.Since(began),
		isValidated: slices.ContainsFunc(answer.Warnings(), hasMark), isDefaulted: rawjson.Lookup(stored, "spec", "ports") != nil,
	}
}

var failedCall = regexp.MustCompile(`failed calling webhook "[\w.-]+` + regexp.QuoteMeta(nameSuffix) + `": (?:failed to call webhook: )?(.*)`)

// callFailure returns the API server's error in calling one of our webhooks, or "".
func (r reply) callFailure() string {
	if match := failedCall.FindStringSubmatch(fmt.Sprint(r.err)); match != nil {
		return cmp.Or(match[1], "no reason")
	}
	return ""
}
