package rules

import "testing"

func TestFatalSettings(t *testing.T) {
	const at = " spec.config.additionalConfig"
	cases{
		"the same client port": {Object: inSpec(extra(`clientPort: "2181"`))},
		"another":              {Object: inSpec(extra(`clientPort: "2182"`)), Want: "deny config-fatal" + at + "[clientPort]"},
		"half a pair": {
			Object: inSpec(extra(learnerRequireSASL + `: "true"`)), Want: "deny config-fatal" + at + "[" + learnerRequireSASL + "]",
		},
		"smuggled in": {
			Object: inSpec(extra(`a: "b\nelectionAlg=1"`)), Want: "deny config-fatal" + at + "[a]; warn config-reread" + at + "[a]",
		},
	}.Check(t, reviewer(t))
}
