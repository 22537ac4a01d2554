package source

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// TestMain lets the test binary be the kustomize process that Read starts.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, KustomizeCommand) {
		os.Exit(m.Run())
	}
	if err := ServeKustomize(context.Background(), os.Stdin, os.Stdout); err != nil {
		os.Exit(1)
	}
}

// TestRead reads each repository in testdata. The file "want" in an archive has the expected result. The files below
// "branch/" are changes, which are compared with a commit of the other files. An empty file there is a deletion.
func TestRead(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("testdata has no repositories")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			t.Chdir(t.TempDir())
			git(t, "init", "-q", "-b", "main")
			want, options := "", Options{Workspace: &Workspace{}}
			defer func() { must(t, options.Workspace.Close()) }()
			for _, f := range archive.Files {
				name, isChange := strings.CutPrefix(f.Name, "branch/")
				if isChange && options.Base == "" {
					git(t, "add", "-A")
					git(t, "commit", "-q", "-m", "base")
					options.Base = "main"
				}
				switch {
				case name == "want":
					want = string(f.Data)
				case len(f.Data) == 0:
					must(t, os.Remove(name))
				default:
					must(t, os.MkdirAll(filepath.Dir(name), 0o750))
					must(t, os.WriteFile(name, f.Data, 0o600))
				}
			}
			result, err := Read(t.Context(), []string{"."}, options)
			must(t, err)
			if diff := cmp.Diff(want, describeResult(t, result)); diff != "" {
				t.Errorf("%s(-want +got):\n%s", archive.Comment, diff)
			}
		})
	}
}

// describeResult has a line for each cluster to check, each change, and each source that was not rendered.
func describeResult(t *testing.T, result *Result) string {
	var text strings.Builder
	for file, err := range result.Files {
		must(t, err)
		for _, o := range slices.DeleteFunc(file.Objects(), func(o *manifest.Object) bool { return !o.IsCheckedKind() }) {
			at := o.Source(specField.Child("replicas"))
			fmt.Fprintf(&text, "cluster %s/%s in target %s, tool %q: %s replicas from %s:%d\n",
				o.GetNamespace(), o.GetName(), file.Path, file.Deployer.Tool, stringAt(o, "spec.replicas"), at.File, at.Line)
		}
	}
	for _, change := range result.Changes {
		action := "updated"
		switch {
		case change.IsDeleted:
			action = "deleted"
		case change.IsUnchanged:
			action = "unchanged"
		case change.New == nil:
			action = "kept"
		}
		fmt.Fprintln(&text, strings.TrimSuffix(fmt.Sprintf("%s %s/%s: %s", action, change.Old.Namespace, change.Old.Name, change.Cause), ": "))
	}
	for _, u := range result.Unrendered {
		problem, _, _ := strings.Cut(u.Reason, ": ")
		fmt.Fprintf(&text, "unrendered %s:%d, broken %t, may have changed %t: %s\n", u.File, u.Line, u.IsBroken, u.MayHaveChanged, problem)
	}
	if result.UnchangedTargets > 0 {
		fmt.Fprintf(&text, "unchanged targets: %d\n", result.UnchangedTargets)
	}
	return text.String()
}

func git(t *testing.T, args ...string) {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
	if output, err := exec.Command("git", append(settings, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
