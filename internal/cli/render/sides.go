package render

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
)

// standIn is a release whose chart from a registry was replaced by the one at hand. Its fingerprint is that of the
// version that it asks for.
type standIn struct {
	output.Unrendered
	versionAtHand string
}

// compareCharts adds the releases that ask for another chart than they did, where the same one stood in for both.
func (r *Result) compareCharts(old *Result) {
	for _, now := range r.standIns {
		if slices.ContainsFunc(old.standIns, func(was standIn) bool {
			return was.Relative == now.Relative && was.Name == now.Name &&
				was.versionAtHand == now.versionAtHand && was.Fingerprint != now.Fingerprint
		}) {
			r.Unrendered = append(r.Unrendered, now.Unrendered)
		}
	}
}

// Align prepares the two sides of a plan for pairing. When the last overlay of a base or the last release of a chart
// goes, its cluster goes too, and what is left must not pass for that cluster. In the same way, a chart's first release
// deletes nothing.
func (r *Result) Align(old *Result) {
	r.drop(slices.Concat(old.installed, old.completed))
	old.drop(r.installed)
	r.compareCharts(old)
}

func (r *Result) drop(relatives []string) {
	r.Inputs = slices.DeleteFunc(r.Inputs, func(input Input) bool {
		return input.File.Origin != nil && slices.Contains(relatives, input.File.Relative)
	})
}

// completedIn leaves out a kustomization that is only listed by others, since that is as it would be deployed.
func (r *renderer) completedIn(o *overlay) (relatives []string) {
	for _, k := range o.parts {
		if len(k.Patches)+len(k.Components) > 0 || k.Namespace+k.NamePrefix+k.NameSuffix != "" {
			for _, base := range r.index.Closure(k)[1:] {
				relatives = append(relatives, o.tree.relative(base.File.Path))
			}
		}
	}
	return relatives
}
