package rules

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
)

const upgradeHasFailed = `conditions: [{type: Error, status: "True", reason: UpgradeFailed}]`

func TestUpgrades(t *testing.T) {
	const upgrading = `targetVersion: b, conditions: [{type: Upgrading, status: "True"}]`
	cases{
		"any edit after a failure": {
			Before: stored("", upgradeHasFailed), Object: "spec: {replicas: 5}", Want: "warn upgrade-failed spec.replicas",
		},
		"back to the target": {Before: stored("image: {tag: c}", upgrading), Object: "spec: {image: {tag: b}}"},
	}.Check(t, reviewer(t))
}

func TestACommandWorksWhenCopiedToTheEndOfTheLine(t *testing.T) {
	for _, names := range [][2]string{{"prod", "zk"}, {strings.Repeat("n", 63), strings.Repeat("z", 50)}} {
		edit := admissiontest.Case{
			Before: stored("", upgradeHasFailed),
			Object: fmt.Sprintf("{metadata: {namespace: %s, name: %s}, spec: {replicas: 5}}", names[0], names[1]),
		}
		warning := response.Warning(edit.Review(t, reviewer(t))[0])
		_, arguments, _ := strings.Cut(warning, "kubectl ")
		got, err := exec.Command("sh", "-c", "printf '%s|' "+arguments).Output()
		want := "patch|-n|" + names[0] + "|zk|" + names[1] + `|--subresource=status|--type=merge|-p|{"status":{"conditions":null}}|`
		if err != nil || string(got) != want || len(warning) > 256 {
			t.Errorf("%s\nruns as %s, %v", warning, got, err)
		}
	}
}
