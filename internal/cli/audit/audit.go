// Package audit judges the clusters that an API server stores: each as if it were created now, and by how it is doing.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Auditor judges stored clusters. It is not for concurrent use.
type Auditor struct {
	// Stoppers names the clusters that keep the operator from listing any.
	Stoppers []string

	reviewer *admission.Reviewer
	trouble  *validation.Evaluator
	// current is the cluster that trouble is judging.
	current stored
}

// NewAuditor takes a reviewer that has a state, and the settings from which its policy was parsed. Ages count up to now.
func NewAuditor(reviewer *admission.Reviewer, settings []string, warnOnly bool, now time.Time) (*Auditor, error) {
	a := &Auditor{reviewer: reviewer, current: stored{now: now}}
	// Flags and annotations know a rule by its ID, so a copy gets its severity.
	rules := reviewer.Registry().Rules()
	for i, rule := range rules {
		if look, isTrouble := troubles[rule.ID]; isTrouble {
			rules[i] = &validation.Rule{ID: rule.ID, Severity: rule.Severity}
			rules[i].State = func(_ *validation.Cluster, found *validation.Collector) { look(&a.current, found) }
		}
	}
	registry := validation.NewRegistry(rules)
	policy, err := validation.ParsePolicy(registry, settings, warnOnly)
	if err != nil {
		return nil, err
	}
	a.trouble = validation.NewEvaluator(registry, policy, func(rule *validation.Rule) bool { return troubles[rule.ID] != nil })
	return a, nil
}

// Audit returns the findings on one cluster, given as the JSON of v1beta1.
func (a *Auditor) Audit(ctx context.Context, encoded []byte) ([]output.Finding, error) {
	_, asCreate, err := a.reviewer.Review(ctx, encoded, nil)
	if err != nil {
		return nil, err
	}
	if err := a.load(ctx, encoded); err != nil {
		return nil, err
	}
	c := &a.current
	inTrouble, err := a.trouble.Evaluate(ctx, c.Cluster, nil)
	if err != nil {
		return nil, err
	}
	var findings []output.Finding
	for i, f := range slices.Concat(asCreate, inTrouble) {
		if f.StopsOperator && len(f.Field) > 1 && f.Field.HasPrefix(statusField) {
			f.Message += "; no edit of the manifest reaches the status, so run: " + c.clearStatus(f.Field[1].Name)
		}
		named := output.NewFinding(c.meta.Namespace, c.meta.Name, f)
		named.Owner, named.InTrouble = ownerOf(&c.meta), f.StopsOperator || i >= len(asCreate)
		findings = append(findings, named)
	}
	if asCreate.StopsOperator() {
		a.Stoppers = append(a.Stoppers, c.meta.Namespace+"/"+c.meta.Name)
	}
	return findings, nil
}

func (a *Auditor) load(ctx context.Context, encoded []byte) error {
	object, err := rawjson.ParseResource(encoded)
	if err != nil {
		return err
	}
	var partial metav1.PartialObjectMetadata
	if err := json.Unmarshal(encoded, &partial); err != nil {
		return fmt.Errorf("cannot read the metadata of %s: %w", object.Name(), err)
	}
	c := &a.current
	c.Cluster, c.meta = validation.NewCluster(object), partial.ObjectMeta
	if query := state.QueryFor(&c.ZookeeperCluster, false); !query.IsEmpty() {
		c.State = a.reviewer.State().Read(ctx, query)
	}
	return nil
}
