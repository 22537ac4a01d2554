package overlays

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
)

func TestPatchesAreToldFromWholeObjects(t *testing.T) {
	const cluster = "{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, metadata: {name: zk}}"
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", fstest.MapFS{
		"base/kustomization.yaml": {Data: []byte("resources: [zk.yaml]")},
		"base/zk.yaml":            {Data: []byte(cluster)},
		"prod/kustomization.yaml": {Data: []byte("resources: [../base]\npatches: [{path: size.yaml}]")},
		"prod/size.yaml":          {Data: []byte(cluster)},
		"test/kustomization.yaml": {Data: []byte("resources: [../base]\npatches: [{patch: '" + cluster + "'}]")},
	})
	if err != nil {
		t.Fatal(err)
	}
	index := Around([]string{"."})
	for path, want := range map[string]Patches{
		"base/zk.yaml":            {},
		"prod/size.yaml":          {Count: 1, IsWholeFile: true, Overlay: "prod"},
		"test/kustomization.yaml": {Count: 1, Overlay: "test"},
	} {
		file, err := manifest.Open(filepath.FromSlash(path), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := index.PatchesIn(file); got != want {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}
