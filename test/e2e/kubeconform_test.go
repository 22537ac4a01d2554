package e2e

import (
	"path/filepath"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

func TestKubeconformAsPrinted(t *testing.T) {
	t.Parallel()
	commands := must(pages.Read(filepath.Join(controlplane.Root(), "docs/ci.md"))).RunBy(t.Name())
	r := newGitRepository(t)
	r.write(t, map[string]string{"manifests/zk.yaml": ordersHead + ordersSpec, "manifests/other.yaml": otherKind})
	for _, command := range commands {
		r.run(t, command.Text).expect(t, 0)
	}
	r.write(t, map[string]string{"manifests/zk.yaml": ordersHead + "spec: {replica: 3}"})
	r.run(t, commands[len(commands)-1].Text).expect(t, 1, "replica")
}
