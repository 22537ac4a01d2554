package check

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Planner collects what applying the manifests would do.
type Planner struct {
	Apply Apply
	// Diff adds the children before and after.
	Diff  bool
	Plans []output.Plan
}

// PlanWith makes each later check merge its manifest with the stored cluster, as applying it would, and add a plan.
func (c *Checker) PlanWith(planner *Planner) { c.planner = planner }

// terms puts the paths and sentences about a v1beta1 cluster as the user's manifest has them.
type terms interface {
	Field(fieldpath.Path) fieldpath.Path
	Text(string) string
}

type versionTerms api.Version

func (v versionTerms) Field(path fieldpath.Path) fieldpath.Path {
	if api.Version(v) == api.V1beta1 {
		return path
	}
	return conversion.SwapPath(path)
}

func (versionTerms) Text(text string) string { return text }

// merge returns the pruned object that applying a manifest sends to admission, and brings at up to date.
func (p *Planner) merge(o *manifest.Object, crd *Schema, by *versionSchema, at *target) (*unstructured.Unstructured, []string, error) {
	if at.applied != nil {
		// The operator has long since answered the old manifest's request for a restart.
		settled, err := jsonpatch.MergePatch(at.old, []byte(`{"spec":{"triggerRollingRestart":null}}`))
		if err != nil {
			return nil, nil, err
		}
		at.old = settled
	}
	sent := o.DeepCopy()
	sent.SetNamespace(at.namespace)
	delete(sent.Object, "status")
	return p.Apply.merge(sent, *at, crd, by)
}

func (c *Checker) plan(ctx context.Context, o *manifest.Object, at target, w write, isDenied bool) error {
	place, _ := o.Locate(nil)
	plan := output.Plan{
		Namespace: at.namespace, Name: displayName(o), Kind: o.GetKind(), File: place.File,
		Action: output.Create, Denied: isDenied, Notes: w.notes,
	}
	if at.old != nil {
		plan.Action = output.Update
	}
	object, old, err := parseBoth(w.object, w.old)
	if err != nil {
		return err
	}
	var edit operator.Edit
	isKnown := false
	if object != nil {
		edit, isKnown = c.reviewer.Foresee(ctx, object, old)
	}
	if !isKnown {
		plan.Notes = append(plan.Notes, "its effects are unknown, since the operator could not read the spec as it is or was")
		c.planner.Plans = append(c.planner.Plans, plan)
		return nil
	}
	unknown := unknownEffects(object, old)
	plan.Notes = append(plan.Notes, unknown...)
	if err := c.planner.describe(&plan, edit, w.terms, o); err != nil {
		return err
	}
	if old != nil && len(plan.Effects)+len(unknown) == 0 && !plan.Denied && sameMetadata(object, old) {
		plan.Action = output.None
	}
	if at.applied != nil && edit.Live.NothingRuns && c.around == nil {
		plan.Notes = append(plan.Notes, "the old manifest cannot have started a member, so none is taken to run; "+
			"if an earlier one did, pass that as --old, or plan against the live cluster")
	}
	if old == nil && edit.Live.Set != nil {
		plan.Notes = append(plan.Notes, "its StatefulSet exists already, and the operator would take that over; "+
			"if the cluster does too, pass it with --old")
	}
	if plan.Diff != "" && rawjson.Lookup(object.Spec, "image", "repository") == nil {
		plan.Notes = append(plan.Notes, "the operator chooses the image, so the one in the diff only stands in for it")
	}
	c.planner.Plans = append(c.planner.Plans, plan)
	return nil
}

func parseBoth(first, second []byte) (a, b *rawjson.Resource, err error) {
	a, err = parseOptional(first)
	if err != nil {
		return nil, nil, err
	}
	b, err = parseOptional(second)
	return a, b, err
}

// describe adds an edit's effects. o is nil on a deletion.
func (p *Planner) describe(plan *output.Plan, edit operator.Edit, in terms, o *manifest.Object) (err error) {
	for _, e := range edit.Effects() {
		field := in.Field(e.Field)
		effect := output.Effect{Type: e.Type, Field: redact.Path(field), Message: in.Text(e.Message), Objects: e.Objects}
		if o != nil {
			place, _ := o.Locate(field)
			effect.Line = place.Line
		}
		// Several fields of a cluster can come from one of a SolrCloud.
		if !slices.ContainsFunc(plan.Effects, effect.Repeats) {
			plan.Effects = append(plan.Effects, effect)
		}
	}
	if p.Diff {
		plan.Diff, err = output.Diff(edit.Children())
	}
	return err
}

// PlanDeletions adds a plan for each cluster of --old that no manifest continues. It comes after every file.
func (c *Checker) PlanDeletions(ctx context.Context) error {
	if c.old == nil {
		return nil
	}
	for _, old := range c.old.all {
		// Where a dump has a SolrCloud and its cluster, the cluster speaks for both.
		if old.isKept.Load() || old.kind == solr.Kind && c.old.dumped(old.namespace, solr.ClusterOf(old.name)) != nil {
			continue
		}
		encoded, err := old.stored(c.reviewer)
		if err != nil {
			return err
		}
		stored, err := rawjson.ParseResource(encoded)
		if err != nil {
			return err
		}
		plan := output.Plan{Namespace: old.namespace, Name: old.name, Kind: old.kind, File: old.file, Action: output.Delete}
		edit, _ := c.reviewer.Foresee(ctx, nil, stored)
		if err := c.planner.describe(&plan, edit, old.terms, nil); err != nil {
			return err
		}
		c.planner.Plans = append(c.planner.Plans, plan)
	}
	return nil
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
	// What is no object has no members.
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
