package differential

import (
	"fmt"
	"os"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

// tool applies a manifest, which is also in a file, as its users would. Its name is the one that a plan must give.
type tool struct {
	name  string
	apply func(manifest *unstructured.Unstructured, file string) error
}

func (f *fleet) tools() []tool {
	run := func(program string, args ...string) error {
		if said, err := f.plane.Command(program, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		return nil
	}
	kubectl := func(flags ...string) func(*unstructured.Unstructured, string) error {
		return func(_ *unstructured.Unstructured, file string) error {
			return run("kubectl", append([]string{"apply", "--filename", file}, flags...)...)
		}
	}
	chart := f.t.TempDir()
	err := os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: zk, version: 1.0.0}")}, "templates/zk.yaml": {Data: []byte("{{ .Values.manifest }}")},
	})
	if err != nil {
		f.t.Fatal(err)
	}
	helm := func(program string) func(*unstructured.Unstructured, string) error {
		return func(manifest *unstructured.Unstructured, file string) error {
			return run(program, "upgrade", "--install", "zk", chart, "--namespace", manifest.GetNamespace(), "--set-file=manifest="+file)
		}
	}
	flux := func(manifest *unstructured.Unstructured, _ string) error {
		return operators.ApplyAsFlux(f.t.Context(), f, manifest)
	}
	return []tool{
		{"kubectl", kubectl()}, {"kubectl --server-side", kubectl("--server-side")},
		{"Helm 3", helm(controlplane.Helm3)}, {"Helm 4", helm("helm")}, {"Flux", flux},
	}
}
