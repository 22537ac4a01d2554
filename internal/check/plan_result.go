package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// Action is what applying a manifest does to its cluster as an object.
type Action string

// The actions, as reports spell them.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	None   Action = "none"
)

// Plan is what would happen to one cluster. Kind and Name are those of the manifest, which may be a SolrCloud.
type Plan struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	File      string `json:"file"`
	Action    Action `json:"action"`
	// Tool is the one whose way of merging the plan follows, if it is known.
	Tool string `json:"tool,omitzero"`
	// Denied is set if the edit would be refused. The effects then say what it would do if it were admitted.
	Denied bool `json:"denied"`
	// IsAccepted is set if the user has confirmed that the effects are intended.
	IsAccepted bool     `json:"accepted,omitzero"`
	Effects    []Effect `json:"effects"`
	Notes      []string `json:"notes,omitempty"`
	// Diff is a unified diff of the children.
	Diff string `json:"diff,omitzero"`
}

// Effect is an operator.Effect in the terms of the user's manifest.
type Effect struct {
	Type    operator.EffectType `json:"type"`
	Field   string              `json:"field"`
	Line    int                 `json:"line,omitzero"`
	Message string              `json:"message"`
	Objects []string            `json:"objects"`
}

// Subject is the cluster's namespace and name.
func (p Plan) Subject() string { return strings.TrimPrefix(p.Namespace+"/"+p.Name, "/") }

// Has reports whether the plan has an effect of some type.
func (p Plan) Has(effect operator.EffectType) bool {
	return slices.ContainsFunc(p.Effects, func(e Effect) bool { return e.Type == effect })
}

// Plans is the whole answer of the plan command.
type Plans struct {
	Plans      []Plan
	Findings   []Finding
	Unrendered []source.Unrendered
	// UnchangedTargets and Caveats are as in source.Result.
	UnchangedTargets int
	Caveats          []string
}

// Unknown returns the sources whose changes the plans may lack.
func (all Plans) Unknown() []source.Unrendered {
	return slices.DeleteFunc(slices.Clone(all.Unrendered), func(u source.Unrendered) bool { return !u.MayHaveChanged })
}

// Accept marks the clusters and the sources that the user names. A path may start at the working folder or at root.
func (all Plans) Accept(names []string, root string) {
	subjects, paths := sets.New[string](), sets.New[string]()
	for _, name := range names {
		if name = strings.Trim(name, " '\""); name != "" {
			subjects.Insert(name)
			paths.Insert(source.RealPath(name), source.RealPath(filepath.Join(root, name)))
		}
	}
	for i := range all.Plans {
		all.Plans[i].IsAccepted = subjects.Has(all.Plans[i].Subject())
	}
	for i := range all.Unrendered {
		all.Unrendered[i].IsAccepted = len(paths) > 0 && paths.Has(source.RealPath(all.Unrendered[i].File))
	}
}

// Failures returns why the plans fail the --fail-on values in gates, and the names to pass to --accept. A gate is an
// effect type or a severity. With any gate, an unknown change is a failure too.
func (all Plans) Failures(gates []string) (reasons, toAccept []string) {
	for _, plan := range all.Plans {
		for _, gate := range gates {
			if plan.Has(operator.EffectType(gate)) && !plan.IsAccepted {
				reasons = append(reasons, fmt.Sprintf("--fail-on %s: %s in %s has that effect", gate, plan.Subject(), plan.File))
				toAccept = append(toAccept, plan.Subject())
			}
		}
	}
	for _, u := range all.Unknown() {
		if len(gates) > 0 && !u.IsAccepted {
			reasons = append(reasons, "--fail-on: a source that could not be rendered may have changed, and its effects are unknown")
			toAccept = append(toAccept, filepath.ToSlash(u.File))
		}
	}
	return slices.Compact(reasons), sets.List(sets.New(toAccept...))
}
