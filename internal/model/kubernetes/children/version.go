package children

import (
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
)

// The releases whose rules can be applied. The newest is the one compiled in.
var (
	OldestKubernetes = version.MajorMinor(1, 34)
	NewestKubernetes = version.MajorMinor(1, 37)
)

var olderRelease atomic.Pointer[version.Version]

// OlderRelease returns the release that Emulate was asked for, if that is before OldestKubernetes, and else nil.
func OlderRelease() *version.Version { return olderRelease.Load() }

// Emulate makes the whole process judge by one release's rules, or by those of the
// nearest release in range. It returns a note if it had to take another release.
func Emulate(release string) (note string, err error) {
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return "", fmt.Errorf("%.80q is not a Kubernetes version such as %s", release, OldestKubernetes)
	}
	wanted := version.MajorMinor(parsed.Major(), parsed.Minor())
	used := wanted
	olderRelease.Store(nil)
	switch {
	case wanted.LessThan(OldestKubernetes):
		used = OldestKubernetes
		olderRelease.Store(wanted)
	case wanted.GreaterThan(NewestKubernetes):
		used = NewestKubernetes
	}
	if used != wanted {
		note = fmt.Sprintf("judging by the rules of Kubernetes %s, the nearest to %s that this build has", used, wanted)
	}
	return note, utilfeature.DefaultMutableFeatureGate.SetEmulationVersion(used)
}
