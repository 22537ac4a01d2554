package rules

import "testing"

func TestVolumes(t *testing.T) {
	cases{
		"huge pages": {Object: inSpec("volumes: [{name: v, emptyDir: {medium: HugePages-2Mi}}]")},
		"a medium's case": {
			Object: inSpec("volumes: [{name: v, emptyDir: {medium: memory}}]"),
			Want:   "warn empty-dir-medium spec.volumes[0].emptyDir.medium",
		},
	}.Check(t, reviewer(t))
}
