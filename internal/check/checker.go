// Package check validates manifests as an API server with the webhook would, and plans what applying them would do. The
// package gives each finding its file and line, and adds the problems that only a file can have, such as unknown and
// duplicate fields.
package check

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// Checker checks manifests. Goroutines may share it.
type Checker struct {
	Reviewer *admission.Reviewer
	Schema   *schema.Schema
	// State is the Reviewer's, or nil.
	State State
	// Allowed has the rules that are downgraded to warnings for single clusters, as their allow annotations would.
	Allowed []Allowance
	// Namespace is where an object goes that names none. It may be empty.
	Namespace string

	severities map[*validation.Rule]validation.Severity
	// old is nil unless --old or --base is given.
	old *oldClusters
}

// NewChecker gives unknown and duplicate fields the severity fields, unless the reviewer's policy sets another.
// It fails if that policy lowers a rule that must deny. state may be nil.
func NewChecker(reviewer admission.Reviewer, crd *schema.Schema, state State, fields validation.Severity) (*Checker, error) {
	// These rules predict what kubectl and the API server do, so the webhook's --warn-only does not reach them.
	severities := map[*validation.Rule]validation.Severity{
		rules.Unreadable: validation.Deny, rules.SchemaViolation: validation.Deny, rules.WrongKind: validation.Deny,
		rules.ApplyConflict: validation.Deny, rules.DeletionProtected: validation.Deny,
		rules.UnreadValue: validation.Warn, rules.UnknownField: fields, rules.DuplicateField: fields,
	}
	for rule, severity := range severities {
		severities[rule] = cmp.Or(reviewer.Policy.Override(rule), severity)
	}
	switch {
	case severities[rules.Unreadable] != validation.Deny:
		return nil, errors.New("unreadable cannot be lowered, because a file that cannot be read is not checked: " +
			"leave such files out, or pass --ignore-unrelated")
	case severities[rules.SchemaViolation] != validation.Deny:
		return nil, errors.New("schema cannot be lowered, since the API server refuses such an object " +
			"before any webhook validates it: if your CRD allows more, pass it with --crd")
	}
	reviewer.State, reviewer.Schema = state, func() (*schema.Schema, error) { return crd, nil }
	return &Checker{Reviewer: &reviewer, Schema: crd, State: state, severities: severities}, nil
}

// Step returns the result for a ZookeeperCluster or a SolrCloud. Checker.Check and Planner.Plan are Steps.
type Step func(context.Context, *Write) (Result, error)

// Each checks the objects in files on every core, and collects the results in their order. It fails only if ctx ends.
func (c *Checker) Each(ctx context.Context, files manifest.Files, step Step, collect func(Result)) error {
	workers := runtime.GOMAXPROCS(0)
	if _, isLive := c.State.(*Live); isLive {
		// An API server gets the requests for one cluster at a time.
		workers = 1
	}
	return manifest.EachDocument(files, workers, (*manifest.Document).ParseTemplate, func(d *manifest.Document, parseErr error) ([]Result, error) {
		return c.results(ctx, d, parseErr, step), ctx.Err()
	}, func(result Result) {
		if ctx.Err() == nil {
			collect(result)
		}
	})
}

// results checks the objects of one document. parseErr is the document's, or nil.
func (c *Checker) results(ctx context.Context, d *manifest.Document, parseErr error, step Step) (results []Result) {
	if parseErr != nil {
		return []Result{Unreadable(d.File(), parseErr)}
	}
	for _, o := range d.Objects() {
		if o.IsCheckedKind() {
			results = append(results, c.result(ctx, o, step))
		} else {
			results = append(results, c.otherKind(o))
		}
	}
	return results
}

func (c *Checker) result(ctx context.Context, o *manifest.Object, step Step) (result Result) {
	if change := c.old.changeOf(o); !change.IsUnchanged {
		w, err := c.newWrite(o)
		if err == nil {
			result, err = step(ctx, w)
			hideKeys(result, w.strayKeys())
		}
		if err != nil {
			return Unreadable(o.File(), o.Problem(err))
		}
		result = w.withoutUncertain(result, change.IsSame)
	}
	// A value that the chart ignores leaves the cluster unchanged.
	result.Findings = append(result.Findings, c.unreadValues(o)...)
	return result
}

// Check is the Step that validates a manifest as a replacement of the stored cluster.
func (c *Checker) Check(ctx context.Context, w *Write) (Result, error) {
	if w.UsesOtherZooKeeper() {
		return Result{Outcome: Skipped}, nil
	}
	// If the stored cluster cannot be read, the check continues, and State.Unseen reports the error.
	_ = c.FindStored(ctx, w)
	w.keepDefaultedImage()
	w.KeepToolMarks()
	result, _, err := c.Review(ctx, w, admission.Write{})
	result.LacksOld = c.old != nil && w.Old == nil
	return result, err
}

// Review completes a request with the write, puts it through admission, and places all findings at their lines.
func (c *Checker) Review(
	ctx context.Context, w *Write, request admission.Write,
) (_ Result, verdict admission.Outcome, err error) {
	if w.Sent != nil {
		if verdict, err = c.admit(ctx, w, request); err != nil {
			return Result{}, verdict, err
		}
	}
	if w.Manifest.IsSolrCloud() {
		verdict = withOwnViolations(w.Manifest, verdict)
	}
	findings := slices.Concat(w.findings, schemaFindings(w.Manifest, verdict.Violations), verdict.Findings.WithAllowNote())
	findings = slices.DeleteFunc(findings,
		func(f validation.Finding) bool { return c.severities[f.Rule] == validation.Off })
	placed := append(locateAll(w.Manifest, findings), c.duplicateFindings(w.Manifest)...)
	if c.severities[rules.UnknownField] != validation.Off {
		for _, field := range w.unnamedKeys {
			placed = append(placed, c.unnamedKeyFinding(w.Manifest, field))
		}
	}
	slices.SortStableFunc(placed, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return Result{Findings: placed}, verdict, nil
}

func (c *Checker) admit(ctx context.Context, w *Write, request admission.Write) (admission.Outcome, error) {
	var err error
	if request.Object, err = resourceOf(w.Sent); err != nil {
		return admission.Outcome{}, err
	}
	request.Old, request.OldCloud, request.Version, request.IsManifest = w.Old, w.OldCloud, w.Version, true
	request.MayUseHelm4, request.Allow = w.MayUseHelm4, c.allowedFor(w)
	return c.Reviewer.Review(ctx, &request)
}
