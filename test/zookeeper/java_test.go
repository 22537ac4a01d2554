//go:build zookeeper

package zookeeper

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// java is a version of Java that "make test-zookeeper" has installed.
type java int

func (j java) program() string {
	return filepath.Join(controlplane.JavaHome(int(j)), "bin", "java")
}

const xxPreface = `# How each Java of a known image takes each -XX option: its form, and what must be unlocked first.
# "-" means that it does not know the option. With "any" it ignores it, or only some builds have it.
# The names are those of Java 8, 11, 17 and 21. To add one, write it on a line of its own.
# "UPDATE_GOLDEN=1 make test-zookeeper" fills in the columns from real JVMs on x86-64.
`

// Shenandoah is up to whoever builds the JVM, and the others exist only on arm64.
var inSomeBuilds = regexp.MustCompile(`Shenandoah|^(` + strings.Join(strings.Fields(`UseSVE UseLSE UseNeon UseCRC32 UseBranchProtection
	OnSpinWaitInst OnSpinWaitInstCount UseSIMDForMemoryOps AvoidUnalignedAccesses`), "|") + `)$`)

func TestTheTableOfOptionsIsWhatRealJVMsSay(t *testing.T) {
	path := filepath.Join(controlplane.Root(), "internal/model/zookeeper/xx.txt")
	var names []string
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if name := strings.Fields(line)[0]; name != "#" && name != "Java" {
			names = append(names, name)
		}
	}
	heading, javas := "Java", images.Image{}.Javas()
	listed := map[int]map[string]string{}
	for _, version := range javas {
		heading += fmt.Sprint(" ", version)
		listed[version] = java(version).options(t)
		names = slices.AppendSeq(names, maps.Keys(listed[version]))
	}
	slices.Sort(names)

	rows := []string{xxPreface + heading}
	for _, name := range slices.Compact(names) {
		columns := []string{name}
		for _, version := range javas {
			support, isListed := listed[version][name]
			if !isListed {
				support = java(version).supportOfUnlisted(name)
			}
			columns = append(columns, support)
		}
		rows = append(rows, strings.Join(columns, " "))
	}
	fixtures.Golden(t, path, strings.Join(rows, "\n")+"\n")
}

var (
	unlocked   = []string{"-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions"}
	listedFlag = regexp.MustCompile(`(?m)^ *(\w+) (\w+) += [^{]*\{([^}]*)\}`)
)

// options returns the column of each option that the JVM lists.
func (j java) options(t *testing.T) map[string]string {
	output, err := exec.Command(j.program(), slices.Concat(unlocked, []string{"-XX:+PrintFlagsFinal", "-version"})...).Output()
	if err != nil {
		t.Fatalf(`Java %d does not run, so use "make test-zookeeper": %v`, j, err)
	}
	options := map[string]string{}
	for _, flag := range listedFlag.FindAllStringSubmatch(string(output), -1) {
		form, isSpecial := map[string]string{"bool": "switch", "double": "decimal", "ccstr": "text", "ccstrlist": "text"}[flag[1]]
		if !isSpecial {
			form = "whole"
		}
		// The JVM reads a few options apart from the rest, so what would be denied is tried first.
		name, written := flag[2], "-XX:+"+flag[2]
		if form != "switch" {
			written = "-XX:" + name + "=0"
		}
		if form == "text" && j.starts(t, slices.Concat(unlocked, []string{"-XX:" + name})...) {
			form = "any"
		}
		for _, lock := range zookeeper.Locks {
			if strings.Contains(flag[3], strings.ToLower(lock)) && !j.starts(t, written) {
				form += "," + lock
			}
		}
		options[name] = form
	}
	return options
}

func (j java) starts(t *testing.T, options ...string) bool {
	command := exec.Command(j.program(), append(options, "-version")...)
	command.Dir = t.TempDir()
	return command.Run() == nil
}

// supportOfUnlisted tries an option, since a JVM lists neither its aliases nor the options that it ignores.
func (j java) supportOfUnlisted(name string) string {
	output, _ := exec.Command(j.program(), slices.Concat(unlocked, []string{"-XX:+" + name, "-version"})...).CombinedOutput()
	if regexp.MustCompile("Unrecognized VM option|only in debug version").Match(output) && !inSomeBuilds.MatchString(name) {
		return "-"
	}
	return "any"
}
