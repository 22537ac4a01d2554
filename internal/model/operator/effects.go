package operator

import (
	"fmt"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// EffectType is a kind of thing that an edit does.
type EffectType string

// The types, as flags and reports spell them.
const (
	DeleteDisks   EffectType = "delete-disks"
	RemoveMembers EffectType = "remove-members"
	AddMembers    EffectType = "add-members"
	Restart       EffectType = "restart"
	NeedsRestart  EffectType = "needs-restart"
	Update        EffectType = "update"
	Ignored       EffectType = "ignored"
)

// EffectTypes lists the types, most serious first.
func EffectTypes() []EffectType {
	return []EffectType{DeleteDisks, RemoveMembers, AddMembers, Restart, NeedsRestart, Update, Ignored}
}

// Effect is one thing that an edit does, and the field that causes it.
type Effect struct {
	Type    EffectType
	Field   fieldpath.Path
	Message string
	// Objects has what it creates, changes or deletes, as KIND/NAME. It lists at most 100 members.
	Objects []string
}

func newEffect(of EffectType, field fieldpath.Path, objects []string, format string, args ...any) Effect {
	return Effect{of, field, plaintext.Line(fmt.Sprintf(format, args...)), objects}
}

func (c change) effect(of EffectType, objects []string, format string, args ...any) Effect {
	return newEffect(of, c.field, objects, "%s%s", c.values(), fmt.Sprintf(format, args...))
}

// Effects says what the operator and Kubernetes do in answer to an edit, most serious first.
func (e Edit) Effects() []Effect {
	var effects []Effect
	switch {
	case e.New == nil:
		effects = e.deletion()
	case e.Old == nil:
		effects = e.creation()
	default:
		effects = e.update()
	}
	order := EffectTypes()
	slices.SortStableFunc(effects,
		func(a, b Effect) int { return slices.Index(order, a.Type) - slices.Index(order, b.Type) })
	return effects
}

// TranslateEffects translates the effects' paths, and drops the duplicates that arise when several map to one.
func TranslateEffects(effects []Effect, translate func(fieldpath.Path) fieldpath.Path) (translated []Effect) {
	for _, e := range effects {
		e.Field = translate(e.Field)
		isRepeat := func(other Effect) bool {
			return other.Type == e.Type && other.Field.Equal(e.Field) && slices.Equal(other.Objects, e.Objects)
		}
		if !slices.ContainsFunc(translated, isRepeat) {
			translated = append(translated, e)
		}
	}
	return translated
}

// outcome is what the operator makes of an update as a whole.
type outcome struct {
	Edit
	// hold is nil if the update reaches the StatefulSet. released is then the hold that this update ends, or nil.
	hold, released *hold
	restarts       bool
}

func (e Edit) outcome() outcome {
	o := outcome{Edit: e, hold: e.holdOn(e.New)}
	if o.hold == nil {
		o.released = e.holdOn(e.Old)
		o.restarts = e.ReplacesPods() || o.released != nil && !samePods(e.New.StatefulSet, e.runningStatefulSet())
	}
	return o
}

func (e Edit) update() (effects []Effect) {
	changes := e.changes()
	if len(changes) == 0 && !e.Old.IsPartial {
		return nil
	}
	if e.Live.NothingRuns {
		return e.creation()
	}
	o := e.outcome()
	for _, c := range changes {
		effects = slices.Concat(effects, o.onPods(c), o.onServices(c), o.onConfigMap(c), o.onAccount(c), o.onPDB(c), o.onStorage(c))
	}
	effects = append(effects, o.heldServices(effects)...)
	effects = append(effects, o.scaling()...)
	effects = append(effects, o.deletedDisks()...)
	return o.withReadiness(effects)
}

func (h *hold) effect(c change) []Effect {
	return []Effect{c.effect(Ignored, nil, "the operator does not pass this on %s", h.until)}
}

func ofKind(kind string, names ...string) []string {
	objects := make([]string, len(names))
	for i, name := range names {
		objects[i] = kind + "/" + name
	}
	return objects
}

func plural(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}
