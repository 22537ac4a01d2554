//go:build zookeeper

package zookeeper

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// jvmFlags has values of JVMFLAGS, with a bar or a line break between two.
const jvmFlags = `-Xms1000m|-Xms1001m|-Xms0|-Xms512|-Xms1m|-Xms1.5g|-Xms512mb|-Xms|-Xms2g -Xms100m|-Xms1200m -Xmx1200m|-Xms2g -Xmx1g
-XX:InitialHeapSize=2g|-Xmn2g|-Xmn1.5g|-Xmx0x40m|-Xmx512|-Xmx1g,-Xms1g|-Xmx1gb -Xmx1g|-Xmx2147483648m|-xmx1g
-Xss1|-Xss128k|-Xss132k|-Xss136k|-Xss256k|-Xss1mb
-XX:+UseG1GC|-XX:+UseSerialGC|-XX:+UseParallelGC|-XX:+UseZGC|-XX:+UseEpsilonGC|-XX:+UseConcMarkSweepGC|-XX:+UseParallelOldGC|-XX:+UseParNewGC
-XX:+UseG1GC -XX:+UseSerialGC|-XX:+UseG1GC -XX:-UseG1GC -XX:+UseSerialGC|-XX:+UseSerialGC -XX:+UseParallelGC
-XX:+UnlockExperimentalVMOptions -XX:+UseZGC -Xmx256m|-XX:-UseG1GC -XX:+UseZGC -XX:+ZGenerational -Xmx256m
-XX:UseG1GC|-XX:UseG1GC=true|-XX:+UseG1GC=true|-XX:+MaxGCPauseMillis|-XX:MaxGCPauseMillis=20ms|-XX:MaxGCPauseMillis=20|-XX:+HeapDumpPath
-XX:MaxRAMPercentage=75|-XX:MaxRAMPercentage=75.0|-XX:MaxRAMPercentage=75%|-XX:MaxRAMPercentage=101|-XX:MaxMetaspaceSize=1.5g
-XX:G1ConcMarkStepDurationMillis=2.5|-XX:G1ConcMarkStepDurationMillis=soon|-XX:HeapDumpPath=/tmp|-XX:OnError:=true
-XX:MinHeapSize=256m|-XX:SoftMaxHeapSize=256m|-XX:G1PeriodicGCInterval=60000|-XX:+ShowCodeDetailsInExceptionMessages
-XX:MaxPermSize=256m|-XX:+AggressiveOpts|-XX:-UseBiasedLocking|-XX:CMSInitiatingOccupancyFraction=70|-XX:+TraceClassLoading
-XX:+PrintGCDetails|-XX:+PrintGCDateStamps|-XX:+UseGCLogFileRotation|-XX:+UseCGroupMemoryLimitForHeap|-XX:MaxRAMFraction=2
-XX:G1NewSizePercent=20|-XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=20|-XX:G1NewSizePercent=20 -XX:+UnlockExperimentalVMOptions
-XX:+DebugNonSafepoints|-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints|-XX:+UnlockExperimentalVMOptions -XX:+DebugNonSafepoints
-XX:+UseG1Gc|-XX:+UseSerialGc|-XX:MaxGCPauseMilis=20|-XX:MinHeapSiz=256m|-XX:+UseConcMarkSweepGc|-XX:+NoSuchThing
-XX:+IgnoreUnrecognizedVMOptions -XX:+UseG1Gc|-XX:+IgnoreUnrecognizedVMOptions -XX:UseG1GC|-XX:+PrintGCDateStamps -XX:+IgnoreUnrecognizedVMOptions
-XX:+IgnoreUnrecognizedVMOptions -XX:G1NewSizePercent=20|-XX:+IgnoreUnrecognizedVMOptions -d64
-d64|-Xincgc|-Xbootclasspath/p:/lib|--enable-native-access=ALL-UNNAMED|--illegal-access=permit
-XX:StartFlightRecording|-XX:StartFlightRecording:maxsize=10m|-XX:FlightRecorderOptions:stackdepth=128|-XX:MaxGCPauseMillis:20
-XX:+UseConcMarkSweepGC -XX:+UseG1GC|-XX:+IgnoreUnrecognizedVMOptions -XX:+UseConcMarkSweepGC -XX:+UseG1GC
-Da="b"|--add-opens=java.base/java.lang=ALL-UNNAMED|-verbose:gc|-XX:+ExitOnOutOfMemoryError -XX:+UseStringDeduplication`

// variables are a member's, by name.
type variables map[string]string

func TestWhatWeSayOfJVMOptionsIsWhatTheJVMDoes(t *testing.T) {
	trials := []variables{
		{"ZK_SERVER_HEAP": "2g"}, {"ZK_SERVER_HEAP": "2048", "JVMFLAGS": "-Xms2g"}, {"ZK_SERVER_HEAP": "512m x"},
		{"JVMFLAGS": `-Da="b c"`}, {"JAVA_TOOL_OPTIONS": `-Da="b c"`}, {"JVMFLAGS": "--add-opens java.base/java.lang=ALL-UNNAMED"},
		{"JAVA_TOOL_OPTIONS": "-Xms2g -Xmx2g"}, {"JAVA_TOOL_OPTIONS": "-XX:+UseSerialGC"}, {"JDK_JAVA_OPTIONS": "-XX:-UseG1GC -XX:+UseSerialGC"},
		{"_JAVA_OPTIONS": "-XX:-UseG1GC -XX:+UseSerialGC"}, {"SERVER_JVMFLAGS": "-XX:+UseParallelGC"},
		{"JAVA_TOOL_OPTIONS": "-XX:+UnlockExperimentalVMOptions", "JVMFLAGS": "-XX:G1NewSizePercent=20"},
	}
	for flags := range strings.FieldsFuncSeq(jvmFlags, func(c rune) bool { return c == '|' || c == '\n' }) {
		trials = append(trials, variables{"JVMFLAGS": flags})
	}
	for _, trial := range trials {
		t.Run(fmt.Sprint(map[string]string(trial)), func(t *testing.T) {
			t.Parallel()
			startsSomewhere := false
			for _, image := range standins.Main {
				startsSomewhere = compareWithJVM(t, image, trial) || startsSomewhere
			}
			if findings := trial.findingsOn(t, "spec: {image: {repository: team/unknown}}"); startsSomewhere && len(findings) > 0 {
				t.Errorf("it starts on a known image, and an unknown one gets %q", admissiontest.Brief(findings))
			}
		})
	}
}

// compareWithJVM wants a finding exactly where the JVM exits. It follows our advice until none is left, and the JVM must then start.
func compareWithJVM(t *testing.T, image standins.Image, trial variables) (started bool) {
	const maxRounds = 4
	for round := range maxRounds {
		findings := trial.findingsOn(t, image.Fragment())
		output, err := trial.startOn(t, image)
		if (len(findings) > 0) != (err != nil) {
			t.Errorf("%v on %s gets %q, and java says %v: %s", trial, image.Name, admissiontest.Brief(findings), err, output)
			return false
		}
		if err == nil {
			return round == 0
		}
		// Only a name that no Java lists may be a vendor's own, and so is not denied.
		if !findings.Denied() && !regexp.MustCompile("typo|not among").MatchString(findings[0].Message()) {
			t.Errorf("%v on %s is only warned of", trial, image.Name)
		}
		trial = trial.following(t, findings[0])
	}
	t.Errorf("our advice on %s leads nowhere, but to %v", image.Name, trial)
	return false
}

func (v variables) names() []string { return slices.Sorted(maps.Keys(v)) }

// findingsOn leaves out the warnings that are not about a JVM that exits.
func (v variables) findingsOn(t *testing.T, imageFragment string) validation.Findings {
	var entries []string
	for _, name := range v.names() {
		entries = append(entries, fmt.Sprintf("{name: %s, value: %q}", name, v[name]))
	}
	manifest := strings.Replace(imageFragment, "{", "{pod: {env: ["+strings.Join(entries, ", ")+"]}, ", 1)
	return admissiontest.Case{Object: manifest}.Review(t, admissiontest.Reviewer(t, rules.All(), "heap-variable-ignored=off", "heap-unbounded=off"))
}

// startOn passes the options as zkServer.sh does, after the stand-in's launcher. MaxRAM stands for a memory limit.
func (v variables) startOn(t *testing.T, image standins.Image) ([]byte, error) {
	launcher := filepath.Join(controlplane.Root(), "test/cmd/node/image", image.Publisher+".sh")
	shell := exec.Command("bash", "-c", `source "$1"; exec "$2" -XX:MaxRAM=4g $SERVER_JVMFLAGS $JVMFLAGS -version`,
		"bash", launcher, java(image.Java).program())
	shell.Dir, shell.Env = t.TempDir(), []string{}
	for name, value := range v {
		shell.Env = append(shell.Env, name+"="+value)
	}
	return shell.CombinedOutput()
}
