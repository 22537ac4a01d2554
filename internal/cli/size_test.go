//go:build slow

package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestAStateDumpOfFiveThousandNodes(t *testing.T) {
	var dump strings.Builder
	dump.WriteString("apiVersion: v1\nitems:\n")
	for i := range 5000 {
		fmt.Fprintf(&dump, "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d\n    annotations:\n      a: %s\n", i, strings.Repeat("x", 14<<10))
	}
	dump.WriteString("- {apiVersion: v1, kind: Service, metadata: {name: other-client}}\n")
	dump.WriteString("- {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {}}\nkind: List\n")
	path := writeFile(t, t.TempDir(), "dump.yaml", dump.String())
	manifests := head + "spec: {storageType: ephemeral}\n---\n" + strings.Replace(head, "name: zk", "name: other", 1)
	webhook(t, manifests, "check", "--state", path, "--old", path, "-").expect(t, exitDenied).
		stdoutHas(t, "[storage-type-changed]", "[name-taken]")
}
