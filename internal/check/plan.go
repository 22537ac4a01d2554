package check

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Planner makes plans. Goroutines may share it.
type Planner struct {
	*Checker
	// Manager is the field manager of a forced server-side apply. IsClientSide selects kubectl's client-side apply. If
	// neither is set, the planner infers the tool from the stored object.
	Manager      string
	IsClientSide bool
	// Diff adds the children before and after.
	Diff bool

	mergeTypes func() (managedfields.TypeConverter, error)
}

// NewPlanner returns a Planner that merges each object in the same way as the tool that manages the object.
func NewPlanner(checker *Checker) *Planner {
	mergeTypes := sync.OnceValues(func() (managedfields.TypeConverter, error) { return newMergeTypes(checker.Schema) })
	return &Planner{Checker: checker, mergeTypes: mergeTypes}
}

// PlanAll plans every cluster in inputs. count gets each result that belongs in the summary, and returns the findings to
// report. If a document cannot be read, no deletion is planned, because the cluster may be in that document.
func (p *Planner) PlanAll(ctx context.Context, inputs *source.Result, count func(Result) []Finding) (Plans, error) {
	all := Plans{Unrendered: inputs.Unrendered, UnchangedTargets: inputs.UnchangedTargets, Caveats: inputs.Caveats}
	_, isLive := p.State.(*Live)
	hasUnread := false
	add := func(result Result) {
		hasUnread = hasUnread || result.Outcome == Unread
		all.Findings = append(all.Findings, count(result)...)
		if result.Unrendered != nil {
			all.Unrendered = append(all.Unrendered, *result.Unrendered)
		}
		plan := result.Plan
		if plan == nil {
			return
		}
		all.Plans = append(all.Plans, *plan)
		if isLive && plan.Action == Create && strings.Contains(plan.Name, source.DefaultReleaseName) {
			// The real cluster has another name, so the effects on that cluster are unknown.
			const reason = "the cluster's name depends on the release name: pass --release-name"
			all.Unrendered = append(all.Unrendered, source.Unrendered{File: plan.File, Reason: reason, MayHaveChanged: true})
		}
	}
	if err := p.Each(ctx, inputs.Files, p.Plan, add); err != nil || hasUnread {
		return all, err
	}
	for _, change := range inputs.Changes {
		result, err := p.planRemaining(ctx, change)
		if err != nil {
			return all, err
		}
		if len(result.Findings) > 0 || result.Unrendered != nil {
			add(result)
		} else if result.Plan != nil {
			all.Plans = append(all.Plans, *result.Plan)
		}
	}
	return all, nil
}

// Plan is a Step whose result has a plan.
func (p *Planner) Plan(ctx context.Context, w *Write) (Result, error) {
	result, err := p.planWrite(ctx, w)
	switch {
	case err != nil || result.Plan == nil || w.Old == nil:
	case p.old.changeOf(w.Manifest).IsDeleted:
		// The cluster is deleted together with its Namespace or its CRD.
		result.Plan = nil
	case !w.UsesOtherZooKeeper():
		err = p.addRecreation(ctx, w, &result)
	}
	return result, err
}

// planWrite merges a manifest with its stored cluster, and asks admission for the effects together with the findings.
func (p *Planner) planWrite(ctx context.Context, w *Write) (Result, error) {
	err := p.FindStored(ctx, w)
	switch {
	case w.UsesOtherZooKeeper():
		return leftRunning(w), nil
	case err != nil:
		return Result{}, fmt.Errorf("cannot read the cluster as it is now: %w", err)
	}
	stored, err := storedFor(w)
	if err != nil {
		return Result{}, err
	}
	if stored == nil {
		w.KeepToolMarks()
		return p.planMerged(ctx, w)
	}
	ways := []tool{{last: w.OldManifest}}
	if w.OldManifest == nil || p.Manager != "" && len(stored.GetManagedFields()) > 0 {
		ways = p.toolsFor(ctx, w, stored)
	}
	return p.planWorstCase(ctx, w, stored, ways)
}

// planWorstCase plans the write for each tool that may apply it, and returns the plan with the highest impact.
func (p *Planner) planWorstCase(
	ctx context.Context, w *Write, stored *unstructured.Unstructured, ways []tool,
) (worst Result, _ error) {
	var planned []*unstructured.Unstructured
	for i, by := range ways {
		merged := *w
		if err := p.merge(&merged, stored, by); err != nil {
			return worst, err
		}
		if slices.ContainsFunc(planned, func(other *unstructured.Unstructured) bool { return reflect.DeepEqual(other, merged.Sent) }) {
			continue
		}
		planned = append(planned, merged.Sent)
		result, err := p.planMerged(ctx, &merged)
		if err != nil || result.Plan == nil {
			return result, err
		}
		if i > 0 && slices.Compare(impact(result.Plan), impact(worst.Plan)) <= 0 {
			continue
		}
		if by.note == "" && i > 0 && by.name != ways[0].name {
			by.note = fmt.Sprintf("both %s and %s have applied this object, and the plan shows the worse outcome", ways[0].name, by.name)
		}
		worst, result.Plan.Tool = result, by.name
		if by.note != "" {
			result.Plan.Notes = append(result.Plan.Notes, by.note)
		}
	}
	return worst, nil
}

// impact counts the objects that each type of effect touches, the most serious type first.
func impact(plan *Plan) []int {
	types := operator.EffectTypes()
	touched := make([]sets.Set[string], len(types))
	for _, effect := range plan.Effects {
		at := slices.Index(types, effect.Type)
		touched[at] = touched[at].Union(sets.New(effect.Objects...))
	}
	counts := make([]int, len(types))
	for i := range touched {
		counts[i] = len(touched[i])
	}
	return counts
}

func newPlan(w *Write) *Plan {
	o := w.Manifest
	return &Plan{Namespace: w.Namespace, Name: o.DisplayName(), Kind: o.GetKind(), File: o.File().Path, Action: Update}
}

func (p *Planner) planMerged(ctx context.Context, w *Write) (Result, error) {
	if w.UsesOtherZooKeeper() {
		return leftRunning(w), nil
	}
	plan, o := newPlan(w), w.Manifest
	if w.Old == nil {
		plan.Action = Create
	}
	result, verdict, err := p.Review(ctx, w, admission.Write{WantsEffects: true})
	result.Plan = plan
	plan.Denied = slices.ContainsFunc(result.Findings,
		func(f Finding) bool { return f.Severity == validation.Deny })
	switch {
	case err != nil:
	case verdict.Object == nil:
		plan.Notes = append(plan.Notes, "the manifest has no effect, because the API server refuses it by the CRD's schema")
	case verdict.Edit == nil:
		plan.Notes = append(plan.Notes, "the effects are unknown, because the operator could not read the spec before or after the change")
	default:
		err = p.describe(plan, verdict.Edit, verdict.Effects, o)
		p.addNotes(plan, verdict.Verdict, w)
	}
	return result, err
}

// leftRunning is for a SolrCloud that connects to its user's ZooKeeper. Solr never deletes a cluster that it provided
// before.
func leftRunning(w *Write) Result {
	if w.Old == nil {
		return Result{Outcome: Skipped}
	}
	cause := solr.Provided.Parent().Child("connectionInfo")
	plan := newPlan(w)
	message := "Solr uses another ZooKeeper, and leaves the cluster " + plaintext.Quote(w.Old.Name()) +
		" running: delete the cluster when you no longer need its data"
	plan.Effects = []Effect{{Type: operator.Ignored, Field: cause.String(), Line: lineOf(w.Manifest, cause), Message: message}}
	return Result{Plan: plan}
}

// describe adds the effects and the diff. o is nil on a deletion.
func (p *Planner) describe(plan *Plan, edit *operator.Edit, effects []operator.Effect, o *manifest.Object) (err error) {
	for _, e := range effects {
		effect := Effect{Type: e.Type, Field: redact.Path(e.Field), Line: lineOf(o, e.Field), Message: e.Message, Objects: e.Objects}
		plan.Effects = append(plan.Effects, effect)
	}
	if p.Diff {
		plan.Diff, err = diffOf(edit.Children())
	}
	return err
}

// lineOf is 0 unless the plan's own file has the field.
func lineOf(o *manifest.Object, field fieldpath.Path) int {
	if o == nil || o.File().Origin != nil {
		return 0
	}
	place, _ := o.Locate(field)
	return place.Line
}

// addNotes says where the plan depends on an assumption, and marks one that changes nothing.
func (p *Planner) addNotes(plan *Plan, verdict admission.Verdict, w *Write) {
	object, old, live := verdict.Object, verdict.Old, verdict.Edit.Live
	unknown := unknownEffects(object, old)
	plan.Notes = append(plan.Notes, unknown...)
	if old != nil && len(plan.Effects)+len(unknown) == 0 && !plan.Denied && sameMetadata(object, old) {
		plan.Action = None
	}
	if old != nil && cluster.HasProtectLabel(old) && !cluster.HasProtectLabel(object) {
		plan.Notes = append(plan.Notes, "it removes the label "+api.ProtectLabel+", which protects the cluster from deletion")
	}
	if w.OldManifest != nil && live.NothingRuns && p.State == nil {
		plan.Notes = append(plan.Notes, "the old manifest cannot have started a member, so the plan assumes that no member runs; "+
			"if an earlier manifest started members, pass that manifest with --old, or plan against the live cluster")
	}
	if old == nil && live.StatefulSet != nil {
		plan.Notes = append(plan.Notes, "its StatefulSet exists already, and the operator would take the StatefulSet over; "+
			"if the cluster exists too, pass its manifest with --old")
	}
	if plan.Diff != "" && rawjson.Lookup(object.Spec, "image", "repository") == nil {
		plan.Notes = append(plan.Notes, "the operator chooses the image, so the image in the diff is only a placeholder")
	}
}

// unknownEffects names the changed fields that only a fork's CRD has.
func unknownEffects(object, old *rawjson.Resource) (notes []string) {
	if old == nil {
		return nil
	}
	add := func(at string, now, was jsontext.Value, known reflect.Type) {
		after, before := membersByName(now), membersByName(was)
		for _, field := range fieldpath.Fields(known) {
			delete(after, field.Name)
			delete(before, field.Name)
		}
		all := maps.Clone(after)
		maps.Copy(all, before)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if after[name] == nil || before[name] == nil || !jsonpatch.Equal(after[name], before[name]) {
				notes = append(notes, fmt.Sprintf("%s.%s changes too, with effects that only your fork of the operator knows", at, name))
			}
		}
	}
	add("spec", object.Spec, old.Spec, reflect.TypeFor[v1beta1.ZookeeperClusterSpec]())
	add("spec.pod", rawjson.Lookup(object.Spec, "pod"), rawjson.Lookup(old.Spec, "pod"), reflect.TypeFor[v1beta1.PodPolicy]())
	return notes
}

func membersByName(object jsontext.Value) map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	// A value that is not an object has no members.
	_ = json.Unmarshal(object, &members)
	return members
}

// sameMetadata compares the labels and annotations, which reach no child.
func sameMetadata(a, b *rawjson.Resource) bool {
	for _, section := range []string{"labels", "annotations"} {
		first, second := membersByName(a.Metadata.Get(section)), membersByName(b.Metadata.Get(section))
		delete(first, corev1.LastAppliedConfigAnnotation)
		delete(second, corev1.LastAppliedConfigAnnotation)
		if !maps.EqualFunc(first, second, func(a, b jsontext.Value) bool { return rawjson.String(a) == rawjson.String(b) }) {
			return false
		}
	}
	return true
}
