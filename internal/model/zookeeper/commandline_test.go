package zookeeper

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

var apacheLauncher = &images.Launcher{ReadsHeapVariable: true}

func TestTheTableOfOptionsHasEveryKnownImagesJava(t *testing.T) {
	images.Image{}.Every(func(release *images.Release) bool {
		if !slices.Contains(knownXX().javas, release.Java) {
			t.Fatalf(`xx.txt lacks Java %d, of %s: add it to the Makefile's JAVAS, and run "UPDATE_GOLDEN=1 make test-zookeeper"`, release.Java, release)
		}
		for _, flag := range release.Launcher.Flags {
			if xx, _ := (Option{Text: flag}).XX(); !xx.On(release.Java).Exists() || !xx.IsWrittenAs(xx.On(release.Java).Form) {
				t.Errorf("Java %d would refuse %s, of %s", release.Java, flag, release)
			}
		}
		return true
	})
}

func TestTheCommandLineIsInTheJVMsOrder(t *testing.T) {
	line := commandLineOf(Environment{isWhole: true, variables: []corev1.EnvVar{
		{Name: "_JAVA_OPTIONS", Value: "-Dlast"},
		{Name: "JVMFLAGS", Value: "-Doverridden"},
		{Name: "JVMFLAGS", Value: "-Da='b c'\t-cp /lib"},
		{Name: "SERVER_JVMFLAGS", Value: "-Dserver"},
		{Name: "JAVA_TOOL_OPTIONS", Value: `-Da='b c' "-Dquoted"`},
	}}, apacheLauncher)
	var got []string
	for _, option := range line {
		got = append(got, fmt.Sprint(option.Index, " ", option.Text))
	}
	want := []string{"4 -Da=b c", "4 -Dquoted", "-1 -Xmx1000m", "3 -Dserver", "2 -Da='b", "2 c'", "2 -cp", "0 -Dlast"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeSeenHidesOnlyWhatComesBefore(t *testing.T) {
	for flags, want := range map[string]int64{"$(MORE) -Xmx0x10m": 16 << 20, "-Xmx1G": 1 << 30, "-Xmx1g @more": 0, "-Xmx1g -Xmx$(N)": 0} {
		heap, known := commandLineOf(Environment{isWhole: true, variables: []corev1.EnvVar{{Name: "JVMFLAGS", Value: flags}}}, apacheLauncher).MaxHeap()
		if known != (want > 0) || heap.Bytes != want {
			t.Errorf("%s: %+v, %t", flags, heap, known)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add("-Xmx1g -XX:+UseG1Gc", `-Xlog:gc:file=/a "-javaagent:/b=c`)
	f.Fuzz(func(t *testing.T, flags, toolOptions string) {
		variables := []corev1.EnvVar{{Name: "JVMFLAGS", Value: flags}, {Name: "JAVA_TOOL_OPTIONS", Value: toolOptions}}
		for _, option := range commandLineOf(Environment{isWhole: true, variables: variables}, apacheLauncher) {
			xx, _ := option.XX()
			if size, _ := option.HeapSize(); size.Bytes < 0 || !xx.IsListed() && !xx.IsWrittenAs(xx.On(11).Form) {
				t.Errorf("%+v is %d bytes, or both unknown and misused", option, size.Bytes)
			}
			if !strings.Contains(option.Text, option.AgentFile()) || !strings.Contains(option.Text, option.LogFile()) {
				t.Errorf("%+v names a file that it does not hold", option)
			}
		}
	})
}
