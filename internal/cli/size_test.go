//go:build slow

package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members/memberstest"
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

func TestAuditAsksInParallelWithinABound(t *testing.T) {
	t.Parallel()
	server := &memberstest.Server{Namespaces: namespaces(3 * clustersAtOnce), Members: haveOldTicks, Delay: 200 * time.Millisecond}
	var got []string
	for _, f := range webhook(t, "", "audit", "-A", "-o=json", "--request-timeout=1m", serveMembers(t, server)).expect(t, 0).findings(t) {
		got = append(got, f.Namespace)
	}
	// The server may see the next tunnels open before it sees the last ones close.
	if most := server.Seen().MostTunnels; most <= 3 || most > 2*3*clustersAtOnce || !slices.Equal(got, server.Namespaces) {
		t.Errorf("%d tunnels at once found trouble in %v", most, got)
	}
}
