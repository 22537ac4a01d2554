package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/probe"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// AuditOptions limit what an audit looks at.
type AuditOptions struct {
	// AsksMembers reports whether the members are asked in a namespace.
	AsksMembers func(namespace string) bool
	// Checked lists the namespaces that get cluster checks. Empty means all.
	Checked []string
}

// Audit is the result for a fleet.
type Audit struct {
	Clusters []Audited
	// Webhook is nil if its rule is turned off. NotCalled is its finding, or nil.
	Webhook   *probe.Result
	NotCalled *check.Finding
	// Notes say what could not be seen.
	Notes []string
	// Forbidden lists the resources that the user may not read.
	Forbidden []string
	// Failure is an error in any other read. Findings may then be missing that a retry would give.
	Failure error
}

// Audited is the result for one cluster.
type Audited struct {
	Namespace, Name string
	Replicas        int32
	Findings        []check.Finding
	// StopsOperator is set if the cluster keeps the operator from listing any.
	StopsOperator bool
	// WasAsked is set if its members were to be asked, whether or not they have answered.
	WasAsked bool
	Health

	// hasPods is set if pods were found to ask.
	hasPods bool
	age     imageAge
}

// Audit checks every cluster, and whether the webhook is called. With an error, it returns the clusters that it has.
func (f *Fleet) Audit(ctx context.Context, options AuditOptions) (audit Audit, _ error) {
	// A lister keeps what it has listed, and an asker what has failed, so each audit has its own.
	lister, listerErr := live.NewLister(f.Client, f.Namespace, options.Checked...)
	asker, askerErr := members.NewAsker(f.Client.Config)
	if err := cmp.Or(listerErr, askerErr); err != nil {
		return audit, err
	}
	reviewer, began := f.Reviewer, time.Now()
	reviewer.State, reviewer.Members = lister, limitedAsker{asker, options.AsksMembers}

	var probing sync.WaitGroup
	var webhook *probe.Result
	if reviewer.Policy.Severity(rules.WebhookNotCalled) != validation.Off {
		probing.Go(func() { webhook = new(probe.Run(ctx, f.Client, f.Namespace)) })
	}
	clusters, err := eachCluster(ctx, f, func(ctx context.Context, encoded []byte) (Audited, error) {
		audited, err := auditCluster(ctx, &reviewer, admission.Inspection{Object: encoded, Time: began, CRDIsUnprotected: f.crdIsUnprotected})
		audited.WasAsked = audited.WasAsked && options.AsksMembers(audited.Namespace)
		return audited, err
	})
	probing.Wait()

	audit.Clusters, audit.Failure = clusters, asker.Failure()
	for _, unseen := range slices.Concat(lister.Unseen(), asker.Unseen()) {
		audit.Notes = append(audit.Notes, "could not see "+unseen)
	}
	if silent := audit.unanswered(); len(silent) > 0 && len(asker.Unseen()) == 0 {
		audit.Notes = append(audit.Notes, "could not see enough members of "+plaintext.List(silent, 5)+`: "webhook status" says why`)
	}
	failures := lister.Failures()
	for _, resource := range slices.Sorted(maps.Keys(failures)) {
		switch failure := failures[resource]; {
		case apierrors.IsForbidden(failure):
			audit.Forbidden = append(audit.Forbidden, resource)
		case kube.IgnoreNotFound(failure) != nil:
			audit.Failure = cmp.Or(audit.Failure, fmt.Errorf("cannot read %s: %w", resource, failure))
		}
	}
	if webhook != nil {
		audit.addWebhook(webhook, reviewer.Policy)
	}
	return audit, err
}

// unanswered names the clusters whose members were asked in vain.
func (a *Audit) unanswered() (names []string) {
	for _, c := range a.Clusters {
		if c.hasPods && c.Works == nil {
			names = append(names, c.Namespace+"/"+c.Name)
		}
	}
	return names
}

func (a *Audit) addWebhook(result *probe.Result, policy validation.Policy) {
	a.Webhook, a.Failure = result, cmp.Or(a.Failure, result.Failure)
	switch {
	case result.Answer == probe.Unknown:
		a.Notes = append(a.Notes, "could not see whether the webhook is called: "+result.Reason)
	case result.Answer == probe.NotCalled:
		rule := rules.WebhookNotCalled
		finding := check.NewFinding("", cmp.Or(result.Configuration, "webhook"), validation.Finding{
			Rule: rule, Severity: policy.Severity(rule), Procedure: rule.Procedure, Docs: policy.Docs,
			Problem: phrase.Of("the API server does not call the webhook: %s", result.Reason),
		})
		finding.InTrouble, a.NotCalled = true, &finding
	case len(result.LeftOut) > 0:
		a.Notes = append(a.Notes, "the webhook's selectors leave out the clusters in "+plaintext.List(result.LeftOut, 5))
	}
}

// Hide removes the findings that a filter matches, and returns their number.
func (a *Audit) Hide(hides func(check.Finding) bool) (hidden int) {
	if a.NotCalled != nil && hides(*a.NotCalled) {
		a.NotCalled, hidden = nil, 1
	}
	for i, cluster := range a.Clusters {
		a.Clusters[i].Findings = slices.DeleteFunc(cluster.Findings, hides)
		hidden += len(cluster.Findings) - len(a.Clusters[i].Findings)
	}
	return hidden
}

// OperatorStoppers names the clusters that keep the operator from listing any.
func (a *Audit) OperatorStoppers() (names []string) {
	for _, cluster := range a.Clusters {
		if cluster.StopsOperator {
			names = append(names, cluster.Namespace+"/"+cluster.Name)
		}
	}
	return names
}

// limitedAsker asks only in some namespaces.
type limitedAsker struct {
	ensemble.Source
	asksIn func(namespace string) bool
}

func (a limitedAsker) Ask(ctx context.Context, target ensemble.Target) *ensemble.Ensemble {
	if !a.asksIn(target.Namespace) {
		return nil
	}
	return a.Source.Ask(ctx, target)
}

func auditCluster(ctx context.Context, reviewer *admission.Reviewer, request admission.Inspection) (Audited, error) {
	c, err := reviewer.Inspect(ctx, request)
	if err != nil {
		return Audited{}, err
	}
	audited := Audited{
		Namespace: c.Stored.Namespace, Name: c.Stored.Name, Replicas: c.Spec.Replicas,
		Findings: findingsOf(c), StopsOperator: c.Findings.StopsOperator(), age: ageOf(c.Cluster),
	}
	// A cluster that is being deleted is meant to stop working.
	if c.Stored.DeletionTimestamp == nil {
		audited.Health, audited.WasAsked, audited.hasPods = healthOf(c.Cluster), true, c.Ensemble != nil
	}
	return audited, nil
}
