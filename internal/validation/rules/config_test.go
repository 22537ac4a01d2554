package rules

import "testing"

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
