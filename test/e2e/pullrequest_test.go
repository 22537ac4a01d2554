package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

// gitRepository is a folder with a shell that finds the checkout's programs, and no cluster.
type gitRepository struct {
	dir string
	env []string
}

func newGitRepository(t *testing.T) gitRepository {
	programs := t.TempDir()
	for _, name := range []string{"webhook", "kubectl", "helm", "kubeconform"} {
		check(t, os.Symlink(controlplane.Tool(name), filepath.Join(programs, name)))
	}
	r := gitRepository{t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=" + programs + ":" + os.Getenv("PATH")}}
	r.run(t, "git init -q -b main && git config user.name test && git config user.email test@example.com").expect(t, 0)
	return r
}

// run uses the shell that GitHub Actions gives a step with "shell: bash".
func (r gitRepository) run(t *testing.T, script string, env ...string) outcome {
	t.Helper()
	command := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env = r.dir, slices.Concat(r.env, env)
	return runCommand(t, command, "")
}

func (r gitRepository) write(t *testing.T, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(r.dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o750))
		check(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

const (
	ordersHead = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata: {name: orders, namespace: kafka}\n"
	ordersSpec = "spec:\n  replicas: 3\n  persistence: {reclaimPolicy: Delete}\n"
	prodSpec   = "spec:\n  replicas: 5\n  image: {tag: 0.2.14}\n  persistence: {spec: {resources: {requests: {storage: 50Gi}}}}\n"
	otherKind  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: clients}}\n"
)

// Both layouts have one cluster name in two environments. prod names the file with its settings, and all its files and folders.
var repositoryLayouts = map[string]struct {
	prod, allOfProd string
	files           map[string]string
}{
	"kustomize": {"overlays/prod/zk.yaml", "overlays/prod", map[string]string{
		"base/zk.yaml": ordersHead + ordersSpec, "base/other.yaml": otherKind, "base/kustomization.yaml": "resources: [zk.yaml, other.yaml]",
		"overlays/staging/kustomization.yaml": "resources: [../../base]",
		"overlays/prod/kustomization.yaml":    "resources: [../../base]\npatches: [{path: zk.yaml}]",
		"overlays/prod/zk.yaml":               ordersHead + prodSpec,
	}},
	"helm": {"environments/prod.yaml", "environments/prod.yaml", map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: orders, version: 1.0.0}", "chart/values.yaml": ordersSpec,
		"chart/templates/zk.yaml": ordersHead + "spec: {{ toJson .Values.spec }}\n", "chart/templates/other.yaml": otherKind,
		"environments/staging.yaml": ordersRelease + "  values: {}",
		"environments/prod.yaml":    ordersRelease + "  values:\n    " + strings.ReplaceAll(prodSpec, "\n", "\n    ") + "\n",
	}},
}

const ordersRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: orders, namespace: kafka}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
`

// planStep returns the script of the Action's last step, and the variables that its default inputs give it.
func planStep(t *testing.T) (script string, env []string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Shell, Run string
				Env        map[string]string
			}
		}
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(filepath.Join(controlplane.Root(), "action.yml"))), &action))
	step := action.Runs.Steps[len(action.Runs.Steps)-1]
	if step.Shell != "bash" {
		t.Fatalf("the step's shell is %q", step.Shell)
	}
	for name, expression := range step.Env {
		input := action.Inputs[strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")]
		env = append(env, name+"="+strings.Replace(input.Default, "${{ github.base_ref }}", "main", 1))
	}
	built := t.TempDir()
	check(t, os.Symlink(filepath.Dir(controlplane.Tool("webhook")), filepath.Join(built, "zookeeper-webhook")))
	return step.Run, append(env, "RUNNER_TEMP="+built)
}

func TestPullRequestCheck(t *testing.T) {
	t.Parallel()
	page := must(pages.Read(filepath.Join(controlplane.Root(), "docs/ci.md")))
	commands := page.RunBy(t.Name())
	step, env := planStep(t)
	for tool, layout := range repositoryLayouts {
		t.Run(tool, func(t *testing.T) {
			r := newGitRepository(t)
			r.run(t, "git commit -q --allow-empty -m start && git checkout -q -b first").expect(t, 0)
			r.write(t, layout.files)
			r.run(t, "git update-ref refs/remotes/origin/main HEAD").expect(t, 0)
			r.run(t, commands[0].Text).expect(t, 0, "orders", "2 to create")
			r.run(t, "git add . && git commit -q -m first && git update-ref refs/remotes/origin/main HEAD").expect(t, 0)

			edit := func(from, to string) string {
				return "sed 's/" + from + "/" + to + "/' " + layout.prod + " > edited && mv edited " + layout.prod
			}
			for _, c := range []struct {
				name, change string
				status       int
				says, lacks  string
			}{
				{"no change", "true", 0, "", "restart"},
				{"an upgrade", edit("0.2.14", "0.2.15"), 0, "restart", "data-orders"},
				{"fewer members", edit("replicas: 5", "replicas: 3"), 1, "data-orders-4", "data-orders-2"},
				{"a smaller disk", edit("50Gi", "30Gi"), 1, "disk-shrunk", "disk-grown"},
				{"an environment less", "git rm -rq " + layout.allOfProd, 1, "data-orders-4", "disk-shrunk"},
				{"a broken file", "echo 'a: [' >> " + layout.prod, 2, "", "data-orders"},
				{"main has moved on", edit("0.2.14", "0.2.15") + " && git commit -qam later && git update-ref refs/remotes/origin/main HEAD && git checkout -q HEAD~", 0, "since the merge base", "restart"},
			} {
				t.Run(c.name, func(t *testing.T) {
					r.run(t, "git checkout -q --detach origin/main && "+c.change+" && git commit -qa --allow-empty -m change").expect(t, 0)
					summary := filepath.Join(t.TempDir(), "summary.md")
					r.run(t, step, append(env, "GITHUB_STEP_SUMMARY="+summary)...).expect(t, c.status)
					if shown := string(must(os.ReadFile(summary))); !strings.Contains(shown, c.says) || strings.Contains(shown, c.lacks) {
						t.Errorf("want %q and no %q in:\n%s", c.says, c.lacks, shown)
					}
					if left := r.run(t, "git status --porcelain --ignored; git stash list; git worktree list | sed 1d").expect(t, 0); left != "" {
						t.Errorf("the plan has left %s", left)
					}
				})
			}
		})
	}
}
