package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// gitOpsRepository has, times its scale, 100 overlays, 50 releases that use valuesFrom and 2,500 other files. One overlay
// is edited in the work tree. commands has what renders one side with kustomize and Helm, one on each line.
func gitOpsRepository(b *testing.B, scale int) (folder, commands string) {
	files := fstest.MapFS{}
	add := func(name, format string, args ...any) {
		files[name] = &fstest.MapFile{Data: fmt.Appendf(nil, format, args...)}
	}
	const patch = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata: {name: orders-0}\nspec: {replicas: %d}\n"
	add("base/zk.yaml", "%s", typicalManifests("yaml", 1)[0])
	add("base/kustomization.yaml", "resources: [zk.yaml]\n")
	for i := range 100 * scale {
		add(fmt.Sprint("overlays/", i, "/kustomization.yaml"), "namespace: team-%d\nresources: [../../base]\npatches: [{path: size.yaml, target: {kind: ZookeeperCluster}}]\n", i)
		add(fmt.Sprint("overlays/", i, "/size.yaml"), patch, 5)
		commands += fmt.Sprint("kustomize build overlays/", i, "\n")
	}
	for i := range 50 * scale {
		add(fmt.Sprint("releases/", i, "/release.yaml"), `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: search-%d, namespace: search-%[1]d}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: values}]
`, i)
		add(fmt.Sprint("releases/", i, "/values.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values, namespace: search-%d}\ndata:\n  values.yaml: 'replicas: 5'\n", i)
		commands += fmt.Sprint("helm template search-", i, " chart --set replicas=5\n")
	}
	deployment := must(exec.Command(controlplane.Tool("helm"), "template", filepath.Join(controlplane.Root(), "config/webhook/chart"),
		"--show-only=templates/deployment.yaml").Output())
	for i := range 2500 * scale {
		add(fmt.Sprint("apps/", i/10, "/", i, ".yaml"), "%s", bytes.ReplaceAll(deployment, []byte("zookeeper"), fmt.Append(nil, "app-", i)))
	}
	folder = b.TempDir()
	stock := os.DirFS(must(controlplane.ModuleFile("github.com/pravega/zookeeper-operator", "charts/zookeeper")))
	for _, err := range []error{
		os.CopyFS(folder, files), os.CopyFS(filepath.Join(folder, "chart"), stock),
		inFolder(folder, exec.Command("sh", "-ec", "git init -q; git add -A; git -c gc.auto=0 -c user.name=test -c user.email=test@example.com commit -qm first")).Run(),
		os.WriteFile(filepath.Join(folder, "overlays/7/size.yaml"), fmt.Appendf(nil, patch, 7), 0o600),
	} {
		if err != nil {
			b.Fatal(err)
		}
	}
	return folder, commands
}

func inFolder(folder string, command *exec.Cmd) *exec.Cmd {
	command.Dir = folder
	command.Env = append(os.Environ(), "PATH="+filepath.Dir(controlplane.Tool("helm"))+":"+os.Getenv("PATH"))
	return command
}

// BenchmarkGitOps compares with rendering everything, two at a time.
func BenchmarkGitOps(b *testing.B) {
	folder, commands := gitOpsRepository(b, 1)
	for _, c := range []struct {
		args  []string
		want  string
		sides int
	}{
		{[]string{"plan", "--base=HEAD"}, "1 to update", 2},
		{[]string{"check", "."}, checked(150), 1},
	} {
		b.Run(c.args[0], func(b *testing.B) {
			var ours, theirs runs
			for b.Loop() {
				ours.add(b, inFolder(folder, webhook(c.args...)), c.want)
				render := inFolder(folder, exec.Command("sh", "-c", "xargs -P2 -L1 env > /dev/null && echo rendered"))
				render.Stdin = strings.NewReader(strings.Repeat(commands, c.sides))
				theirs.add(b, render, "rendered")
			}
			compare(b, c.args[0], ours, "render", theirs)
		})
		b.Run(c.args[0]+"-growth", func(b *testing.B) {
			tenfold, _ := gitOpsRepository(b, 10)
			var small, large runs
			for b.Loop() {
				small.add(b, inFolder(folder, webhook(c.args...)), c.want)
				large.add(b, inFolder(tenfold, webhook(c.args...)), strings.Replace(c.want, "150", "1500", 1))
			}
			compare(b, "large", large, "small", small)
		})
	}
}
