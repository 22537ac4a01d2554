package admission

import (
	"context"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Foresee returns a write as the operator will meet it. object has its defaults, and is nil on a deletion.
// ok is false if a spec cannot be read whole, so that its children are unknown.
func (r *Reviewer) Foresee(ctx context.Context, object, old *rawjson.Resource) (edit operator.Edit, ok bool) {
	was := validation.NewCluster(old)
	subject := was
	if object != nil {
		subject = r.decode(object, was)
	}
	if r.source != nil {
		subject.State = r.source.Read(ctx, childrenQuery(subject))
	}
	if object == nil {
		return was.Deletion(), true
	}
	return editOf(subject, was)
}

// childrenQuery asks for what decides an edit's effects. That includes the claims of members that have left.
func childrenQuery(c *validation.Cluster) state.Query {
	all := state.QueryFor(&c.ZookeeperCluster, true)
	if all.IsEmpty() {
		return all
	}
	// A claim that was made by hand may lack the label.
	claims := make([]string, state.MostMembers)
	for ordinal := range claims {
		claims[ordinal] = state.ClaimName(c.Name, ordinal)
	}
	return state.Query{
		Namespace: all.Namespace, Name: all.Name, Whole: []*state.Kind{state.Nodes.Kind, state.Pods.Kind, state.Budgets.Kind},
		Named: map[*state.Kind][]string{
			state.StatefulSets.Kind: all.Named[state.StatefulSets.Kind], state.ServiceAccounts.Kind: all.Named[state.ServiceAccounts.Kind],
			state.Services.Kind: all.Named[state.Services.Kind], state.Claims.Kind: claims,
		},
		LabelledClaims: true,
	}
}

func editOf(now, old *validation.Cluster) (operator.Edit, bool) {
	if !now.IsWhole(specField) {
		return operator.Edit{}, false
	}
	edit := validation.Update{Cluster: now, Old: old}.Edit()
	return edit, old == nil || old.IsWhole(specField) || edit.Live.NothingRuns
}

var specField = fieldpath.Parse("spec")

const previewMark = " [plan]"

// Preview returns the warnings that tell a dry run what an update would restart and delete. around may be nil.
func (r *Reviewer) Preview(around *state.Snapshot, object, old *rawjson.Resource, version api.Version) (warnings []string) {
	if old == nil || old.BeingDeleted() {
		return nil
	}
	was := validation.NewCluster(old)
	now := r.decode(object, was)
	now.State = around
	edit, ok := editOf(now, was)
	if !ok {
		return nil
	}
	effects := edit.Effects()
	for _, grave := range []operator.EffectType{operator.DeleteDisks, operator.RemoveMembers, operator.Restart} {
		ofType := slices.DeleteFunc(slices.Clone(effects), func(e operator.Effect) bool { return e.Type != grave })
		if len(ofType) > 0 {
			warnings = append(warnings, previewLine(ofType, version))
		}
	}
	return warnings
}

// previewLine gives the first effect in full, and the fields of the others.
func previewLine(effects []operator.Effect, version api.Version) string {
	fields := make([]string, len(effects))
	for i, effect := range effects {
		if version != api.V1beta1 {
			effect.Field = conversion.SwapPath(effect.Field)
		}
		fields[i] = FieldText(validation.Finding{Field: effect.Field}, longestWarning/4)
	}
	line := fields[0] + ": " + effects[0].Message
	if len(fields) > 1 {
		line += "; also for " + strings.Join(fields[1:], ", ")
	}
	return plaintext.Clip(withoutDeletionCue(line), longestWarning-len(previewMark)) + previewMark
}
