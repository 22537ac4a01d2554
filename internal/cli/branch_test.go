//go:build slow

package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// branch is a repository's files on main, and those that one commit changes. Nil or "" removes a file.
type branch struct {
	ID, Expect, Message string
	Base, Branch        map[string]string
	Args                []string
	// stdout and stderr have phrases that the plan must print.
	stdout, stderr []string
}

func output(dir, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir = dir
	said, err := command.CombinedOutput()
	return strings.TrimSpace(string(said)), err
}

// The checkout's Helm is built if it is missing.
var buildHelm = sync.OnceValues(func() (string, error) { return output(filepath.Join(packageDir, "../.."), "make", "bin/helm") })

var stockChart = sync.OnceValues(func() (string, error) {
	module, err := output(packageDir, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/pravega/zookeeper-operator")
	return filepath.Join(module, "charts/zookeeper"), err
})

func useHelm(t *testing.T) {
	t.Helper()
	bin := filepath.Join(packageDir, "../../bin")
	if _, err := os.Stat(filepath.Join(bin, "helm")); err != nil {
		if said, err := buildHelm(); err != nil {
			t.Fatal(err, said)
		}
	}
	if _, err := stockChart(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func git(t *testing.T, args ...string) {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "-c", "protocol.file.allow=always"}
	if said, err := output(".", "git", append(settings, args...)...); err != nil {
		t.Fatal(args, err, said)
	}
}

// commit changes files in the working folder.
func commit(t *testing.T, message string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if content == "" {
			git(t, "rm", "-q", name)
			continue
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		writeFile(t, ".", name, content)
	}
	git(t, "add", "-A")
	git(t, "commit", "-q", "--allow-empty", "--allow-empty-message", "-m", message)
}

// enterBranch starts a branch from a main that has some files.
func enterBranch(t *testing.T, files map[string]string) {
	t.Helper()
	useHelm(t)
	t.Chdir(t.TempDir())
	git(t, "init", "-q", "-b", "main")
	commit(t, "", files)
	git(t, "checkout", "-q", "-b", "change")
}

func planBranch(t *testing.T, args ...string) result {
	t.Helper()
	stock, _ := stockChart()
	all := []string{"plan", "--base=main", "--fail-on=delete-disks"}
	for _, arg := range args {
		all = append(all, strings.ReplaceAll(arg, "$STOCK", stock))
	}
	return webhook(t, "", all...)
}

// run also makes sure that an unrelated edit passes, and that a failure's own advice lets the branch pass.
func (b branch) run(t *testing.T) {
	enterBranch(t, b.Base)
	commit(t, "", map[string]string{"README.md": "unrelated\n", "unrelated/web.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}\n"})
	planBranch(t, b.Args...).expect(t, 0).neitherStreamHas(t, "incomplete")
	git(t, "reset", "-q", "--hard", "main")

	commit(t, b.Message, b.Branch)
	got := planBranch(t, b.Args...)
	switch b.Expect {
	case "passes":
		got.expect(t, 0).stdoutHas(t, b.stdout...).stderrHas(t, b.stderr...)
		return
	case "deletes":
		got.expect(t, exitDenied).stdoutHas(t, "\n  delete-disks ")
	case "incomplete":
		got.expect(t, exitDenied).stdoutHas(t, "incomplete").neitherStreamHas(t, "\n  delete-disks ")
	case "stops":
		if got.expect(t, exitDenied); !strings.Contains(got.stdout, "\n  delete-disks ") {
			got.expect(t, exitDenied).stdoutHas(t, "incomplete")
		}
	default:
		t.Fatalf("unknown expectation %q", b.Expect)
	}
	got.expect(t, exitDenied).stdoutHas(t, append(b.stdout, " 0 denied")...).stderrHas(t, b.stderr...)
	_, trailers, _ := strings.Cut(got.stderr, "or end a commit message with ")
	commit(t, "Accept it\n\n"+strings.NewReplacer(`" and "`, "\n", `"`, "").Replace(trailers), nil)
	accepted := planBranch(t, b.Args...).expect(t, 0)
	if strings.Contains(got.stdout, "\n  delete-disks ") {
		accepted.stdoutHas(t, "accepted")
	} else {
		// A source that was not rendered has a note, and no plan.
		accepted.stderrHas(t, "accepted")
	}
}

func TestPullRequests(t *testing.T) {
	for line := range strings.Lines(contentOf(t, "testdata/pull-requests.jsonl")) {
		var b branch
		if err := json.Unmarshal([]byte(line), &b); err != nil {
			t.Fatal(err)
		}
		t.Run(b.ID, b.run)
	}
}
