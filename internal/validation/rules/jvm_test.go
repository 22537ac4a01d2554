package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestJVMOptions(t *testing.T) {
	const invalid, doubtful = "deny jvm-option-invalid" + firstVariable, "warn jvm-option-doubtful" + firstVariable
	all := cases{
		"quotes where the JVM splits":  {Object: withEnv("JAVA_TOOL_OPTIONS", `-XX:OnOutOfMemoryError="kill -9 %p"`)},
		"an open quote there":          {Object: withEnv("JAVA_TOOL_OPTIONS", `-Da="b`), Want: invalid},
		"a space in the heap variable": {Object: withEnv("ZK_SERVER_HEAP", "512m x"), Want: invalid},
	}
	for flags, want := range map[string]string{
		"-XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:+ExitOnOutOfMemoryError -Xss256k\n-Da=\"b\"": "",
		"-XX:+SomeOptionOfANewJVM":                                 doubtful,
		"-XX:MaxPermSize=64m -XX:+UseShenandoahGC -XX:OnError:=x":  "",
		"--add-opens java.base/java.lang=ALL-UNNAMED":              "",
		"-XX:+UseG1GC -XX:-UseG1GC -XX:+UseSerialGC":               "",
		"-XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=20": "",
		"-XX:+IgnoreUnrecognizedVMOptions -XX:+UseG1Gc":            "",
		"$(MORE) -xmx1g": "",
		"-XX:+IgnoreUnrecognizedVMOptions -XX:UseG1GC": invalid,
		"-Da=b c":                         invalid,
		"-Xss1":                           invalid,
		"-xmx1g":                          invalid,
		"-XX:UseG1GC":                     invalid,
		"-XX:MaxGCPauseMillis=20ms":       invalid,
		"-XX:MaxRAMPercentage=75%":        invalid,
		"-XX:+UseG1GC -XX:+UseSerialGC":   invalid,
		"-XX:MaxGCPauseMilis=20":          doubtful,
		"-Djute.maxbuffer=0xfffff":        "",
		"-Djute.maxbuffer=64":             doubtful,
		"-XX:+PrintGCDateStamps":          invalid,
		"$(MORE) -XX:+PrintGCDateStamps":  doubtful,
		"$(MORE) -XX:G1NewSizePercent=20": "",
		"-XX:G1NewSizePercent=20":         invalid,
	} {
		all[flags] = admissiontest.Case{Object: withEnv("JVMFLAGS", flags), Want: want}
	}
	all.Check(t, reviewer(t))
}

func TestNoMessageQuotesAVariablesValue(t *testing.T) {
	findings := admissiontest.Case{Object: withEnv("JVMFLAGS", `-Dpassword=correct hunter2 -XX:MaxRAM=hunter2`)}.Review(t, reviewer(t))
	if len(findings) != 2 || strings.Contains(fmt.Sprint(findings), "hunter2") {
		t.Error(findings)
	}
}
