// Package admission is the one pipeline that every verdict comes from. The server, "check", "plan" and "audit"
// all call Mutate and Validate, for ZookeeperClusters and for SolrClouds.
package admission

import (
	"context"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer has the two phases of admission. Goroutines may share it.
type Reviewer struct {
	Policy validation.Policy
	// Image is the default for clusters that name none.
	Image defaulting.ImageSource
	// ImageBases has the own builds that are judged like a known image.
	ImageBases images.Bases
	// Operator returns the one whose CRD is at hand. It is nil if that is always Pravega's.
	Operator func() operator.Variant
	// CRDIsUnprotected is set if that CRD is known to lack the label that refuses its deletion.
	CRDIsUnprotected bool
	// State reads the other objects of the Kubernetes cluster. It is nil if they are unknown.
	State state.Source
	// Members asks the running members, for an audit and for a plan. It is nil in the webhook.
	Members ensemble.Source
	// Schema returns that of the CRD. It is nil if that is unknown.
	Schema func() (*schema.Schema, error)
}

// Request is one write.
type Request struct {
	// Object is a ZookeeperCluster in v1beta1 or a SolrCloud, and nil on a deletion. Old is nil on a create.
	// For a SolrCloud, Old is either the stored SolrCloud or the ZookeeperCluster that it made.
	Object, Old *rawjson.Resource
	// OldCloud is the stored SolrCloud, if that is known and Old is its ZookeeperCluster.
	OldCloud *solr.Cloud
	// Version is the one in which the user wrote the cluster. It decides how the verdict spells paths.
	Version api.Version
	// Helm is set by the webhook on an update that Helm sends.
	Helm *helm.Update
	// IsManifest is set if the object comes from a file, which someone may apply again and again.
	IsManifest bool
	// MayUseHelm4 is set if that tool may apply the manifest. Allow has rules to lift, beyond the object's annotation.
	MayUseHelm4 bool
	Allow       []string
	// OrphansChildren is set on a deletion that leaves what the object owns.
	OrphansChildren bool
	// WantsEffects also asks what the write would do to the ensemble.
	WantsEffects bool
	// Audit is set if Object is a stored cluster that is being audited.
	Audit *cluster.Audit

	// AwaitTurn, if set, is called once before the rules run. The server limits its costly work with it.
	AwaitTurn func() error

	// decodedOld lets both phases share one decoding.
	decodedOld *cluster.Cluster
	// addedACLs names the ACL fields that the SolrCloud behind this cluster gains.
	addedACLs []string
	// spelling and oldSpelling are those of that SolrCloud, after and before the write.
	spelling, oldSpelling *cluster.Spelling
}

// Verdict is the answer to a Request, with its paths as the user's manifest has them.
type Verdict struct {
	// Findings has the most serious first. On an update it has only what the update adds.
	Findings validation.Findings
	// Patch comes from Mutate, and is nil if no default is missing.
	Patch []byte
	// Violations comes from Review. If there are any, the cluster never reached Validate.
	Violations []schema.Violation
	// Edit is nil unless effects were asked for and are known.
	Edit    *operator.Edit
	Effects []operator.Effect
	// Object and Old are the ZookeeperClusters that Validate saw.
	Object, Old *rawjson.Resource
	// Protection is set on a deletion.
	Protection cluster.Protection
	// Audited is the cluster with all that is known about it, if the request was an audit.
	Audited *cluster.Cluster
}

// Mutate is the first phase. It returns the patch with the defaults, and the findings whose evidence that would erase.
func (r *Reviewer) Mutate(ctx context.Context, request *Request) (Verdict, error) {
	// Defaulting a spec up to this size is cheap, so only larger ones are measured first.
	const alwaysDefaulted = 64 << 10
	if spec := request.Object.Spec; len(spec) > alwaysDefaulted && decoding.IsTooLarge(spec) {
		return Verdict{}, nil
	}
	defaults := defaulting.Default(request.Object, request.Old, r.Image)
	if !defaults.HidesIntent {
		return Verdict{Patch: defaults.Patch}, nil
	}
	if err := request.awaitTurn(); err != nil {
		return Verdict{}, err
	}
	u := r.decode(request)
	// The Namespace's annotations set severities.
	query := state.NamespaceQuery(u.Namespace)
	query.Helm = u.Helm
	u.State = r.read(ctx, query)
	findings, err := r.evaluate(ctx, request, u, func(rule *validation.Rule) bool { return rule.AsSent })
	return Verdict{Patch: defaults.Patch, Findings: findings}, err
}

// Validate is the second phase. Its findings and its effects come from one decoding and one read of the state.
func (r *Reviewer) Validate(ctx context.Context, request *Request) (Verdict, error) {
	if err := request.awaitTurn(); err != nil {
		return Verdict{}, err
	}
	if request.isSolrCloud() {
		return r.reviewSolrCloud(ctx, request, r.Validate)
	}
	if request.Object == nil {
		return r.reviewDeletion(ctx, request)
	}
	verdict := Verdict{Object: request.Object, Old: request.Old}
	if request.Object.SameSpec(request.Old) && !request.IsManifest && len(request.addedACLs) == 0 {
		return verdict, nil
	}

	u := r.decode(request)
	applies := rulesFor(u)
	var snapshot *state.Snapshot
	u.State, snapshot = r.readFor(ctx, request, u, applies == nil)
	u.Ensemble = r.ask(ctx, request, u)
	if u.Audit != nil {
		verdict.Audited = u.Cluster
	}
	findings, err := r.evaluate(ctx, request, u, applies)
	if request.Old.BeingDeleted() && !request.Object.SameSpec(request.Old) {
		// Nothing may hold up a deletion, except what would stop the operator for everyone.
		findings = slices.DeleteFunc(findings, func(f validation.Finding) bool { return !f.StopsOperator })
	}
	verdict.Findings = findings
	if err != nil || !request.WantsEffects || u.IsPartial() {
		return verdict, err
	}
	u.State = snapshot
	if edit := u.Edit(); u.Old == nil || !u.Old.IsPartial() || edit.Live.NothingRuns {
		verdict = verdict.withEffects(edit, request)
	}
	return verdict, nil
}

// Review stands in for the API server, where a command has none: it calls Mutate, checks the schema, and calls
// Validate.
func (r *Reviewer) Review(ctx context.Context, request *Request) (Verdict, error) {
	if request.isSolrCloud() {
		return r.reviewSolrCloud(ctx, request, r.Review)
	}
	mutation, err := r.Mutate(ctx, request)
	if err != nil {
		return Verdict{}, err
	}
	defaulted := *request
	if defaulted.Object, err = patched(request.Object, mutation.Patch); err != nil {
		return Verdict{}, err
	}
	violations, err := r.violations(ctx, &defaulted)
	if err != nil || slices.ContainsFunc(violations, func(v schema.Violation) bool { return !v.IsOverflow }) {
		return Verdict{Violations: violations}, err
	}
	verdict, err := r.Validate(ctx, &defaulted)
	if len(violations) > 0 && !verdict.Findings.StopsOperator() {
		// An overflow is left to the rules only where they say more than the schema: that it would stop the operator.
		return Verdict{Violations: violations}, err
	}
	for _, f := range mutation.Findings {
		// Validate finds it again where the patch has left its field out.
		isRepeat := func(other validation.Finding) bool { return other.Rule == f.Rule && other.Field.Equal(f.Field) }
		if !slices.ContainsFunc(verdict.Findings, isRepeat) {
			verdict.Findings = append(verdict.Findings, f)
		}
	}
	r.Policy.Registry.Sort(verdict.Findings)
	return verdict, err
}

// Default returns a new cluster with its defaults. It reads no state, and reports nothing.
func (r *Reviewer) Default(encoded []byte) ([]byte, error) {
	object, err := rawjson.ParseResource(encoded)
	if err != nil {
		return nil, err
	}
	offline := *r
	offline.State = nil
	mutation, err := offline.Mutate(context.Background(), &Request{Object: object})
	if err != nil {
		return nil, err
	}
	return defaulting.Apply(encoded, mutation.Patch)
}
