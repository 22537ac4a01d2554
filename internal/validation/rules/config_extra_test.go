package rules

import "testing"

func TestAdditionalConfig(t *testing.T) {
	const at = " spec.config.additionalConfig"
	cases{
		"the operator's own value": {Object: inSpec(extra(`skipACL: "yes"`))},
		"but not this one": {
			Object: inSpec(extra("dynamicConfigFile: /data/zoo.cfg.dynamic")), Want: "warn config-overridden" + at + "[dynamicConfigFile]",
		},
		"a doubled prefix": {
			Object: inSpec(extra(`zookeeper.forceSync: "no"`)), Want: "warn config-needs-jvm" + at + "[zookeeper.forceSync]",
		},
		"one that needs none": {Object: inSpec(extra(`jute.maxbuffer.extrasize: "1024"`))},
		"a final backslash":   {Object: inSpec(extra(`a: 'b\'`)), Want: "deny config-syntax" + at + "[a]"},
	}.Check(t, reviewer(t))
}
