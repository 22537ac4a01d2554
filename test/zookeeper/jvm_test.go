//go:build zookeeper

package zookeeper

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

func TestNoOptionOfTheRealJVMIsTakenForASlip(t *testing.T) {
	unlocked := []string{"-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal", "-version"}
	options := regexp.MustCompile(`(?m)^ *\w+ (\w+) += `).FindAllStringSubmatch(string(must(exec.Command("java", unlocked...).Output())), -1)
	if len(options) < 500 {
		t.Fatalf("java lists only %d options", len(options))
	}
	for _, option := range options {
		if meant := (zookeeper.XX{Name: option[1]}).NearMiss(); meant != "" {
			t.Errorf("%s is taken for a typo of %s", option[1], meant)
		}
	}
}

func TestDenialsOfJVMFlagsMatchTheRealJVM(t *testing.T) {
	reviewer := admissiontest.Reviewer(t, rules.All())
	for _, flags := range []string{
		"-Xms1000m", "-Xms1001m", "-Xms0", "-Xms512", "-Xms1m", "-Xms1.5g", "-Xms512mb", "-Xms", "-Xms2g -Xms100m", "-Xms1200m -Xmx1200m",
		"-XX:InitialHeapSize=2g", "-Xmn2g", "-Xmn1.5g", "-Xmx0x20m", "-Xmx512", "-Xmx1g,-Xms1g", "-Xmx1gb -Xmx1g", "-Xmx2147483648m",
		"-xmx1g", "-Xss1", "-Xss100k", "-Xss256k", "-Xss1mb", "-XX:+UseG1GC -XX:+UseSerialGC", "-XX:+UseG1GC -XX:-UseG1GC -XX:+UseSerialGC",
		"-XX:UseG1GC", "-XX:UseG1GC=true", "-XX:+UseG1GC=true", "-XX:+MaxGCPauseMillis", "-XX:MaxGCPauseMillis=20ms", "-XX:MaxGCPauseMillis=20",
		"-XX:MaxRAMPercentage=75", "-XX:MaxRAMPercentage=75%", "-XX:MaxRAMPercentage=101", "-XX:MaxMetaspaceSize=1.5g",
		"-XX:+IgnoreUnrecognizedVMOptions -XX:+UseG1Gc", "-XX:+IgnoreUnrecognizedVMOptions -XX:UseG1GC",
		`-Da="b"`, `-Da="b c"`, "--add-opens java.base/java.lang=ALL-UNNAMED",
	} {
		// This is how zkServer.sh passes them.
		java := exec.Command("bash", "-c", `exec java -Xmx1000m $1 -version`, "java", flags)
		java.Dir = t.TempDir()
		output, err := java.CombinedOutput()
		findings := admissiontest.Case{Object: "spec: {pod: {env: [{name: JVMFLAGS, value: '" + flags + "'}]}}"}.Review(t, reviewer)
		if findings.Denied() != (err != nil) {
			t.Errorf("%s gets %q, and java says %v: %s", flags, admissiontest.Brief(findings), err, output)
		}
	}
}
