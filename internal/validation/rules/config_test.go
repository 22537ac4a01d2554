package rules

import (
	"fmt"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestConfigNumbers(t *testing.T) {
	const outOfRange = "deny config-range spec.config."
	config := func(fields string) string { return inSpec("config: {" + fields + "}") }
	cases{
		"a hopeless tick":     {Object: config("tickTime: 1"), Want: outOfRange + "tickTime"},
		"two faults":          {Object: config("tickTime: -1, initLimit: -1"), Want: outOfRange + "initLimit; " + outOfRange + "tickTime"},
		"an overflow of both": {Object: config("syncLimit: 2000000"), Want: outOfRange + "syncLimit"},
		"timeouts in seconds": {
			Object: config("minSessionTimeout: 4, maxSessionTimeout: 40"), Want: "warn tick-too-short spec.config.maxSessionTimeout",
		},
		"derived timeouts": {Object: config("minSessionTimeout: -1, maxSessionTimeout: -1")},
		"crossed timeouts beside a bad tick": {
			Object: config("tickTime: -1, minSessionTimeout: 5000, maxSessionTimeout: 1000"),
			Want:   outOfRange + "tickTime; deny session-timeouts spec.config.minSessionTimeout",
		},
	}.Check(t, reviewer(t))
}

func TestMendingTheTickLeavesCrossedTimeoutsOld(t *testing.T) {
	spec := func(tick, shortest, longest int) string {
		return fmt.Sprintf("spec: {config: {tickTime: %d, minSessionTimeout: %d, maxSessionTimeout: %d}}", tick, shortest, longest)
	}
	ticks := []int{-5, 1, 2000, 3000, 30000, 200_000_000}
	for _, timeouts := range [][2]int{{60000, 40000}, {4000, 3000}, {70000, 60000}, {400_000_000, 40000}} {
		for _, was := range ticks {
			for _, now := range []int{2000, 3000, 30000} {
				edit := admissiontest.Case{Before: spec(was, timeouts[0], timeouts[1]), Object: spec(now, timeouts[0], timeouts[1])}
				if findings := edit.Review(t, reviewer(t)); findings.Denied() {
					t.Errorf("from a tick of %d to %d, with %v: %s", was, now, timeouts, admissiontest.Brief(findings))
				}
			}
		}
	}
	if !(admissiontest.Case{Before: spec(2000, -1, 5000), Object: spec(3000, -1, 5000)}).Review(t, reviewer(t)).Denied() {
		t.Error("a tick that takes a derived minimum past the maximum is admitted")
	}
}
