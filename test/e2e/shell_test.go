package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// shell runs command lines as a reader would type them, in a folder of its own. It has only the programs that are named here.
type shell struct {
	dir string
	env []string
}

func (c *cluster) newShell(t *testing.T, dir string) shell {
	bin := filepath.Join(dir, "bin")
	check(t, os.Mkdir(bin, 0o700))
	for _, tool := range []string{"webhook", "kubectl", "helm", "kubeconform"} {
		check(t, os.Symlink(controlplane.Tool(tool), filepath.Join(bin, tool)))
	}
	check(t, os.Symlink(controlplane.Tool("webhook"), filepath.Join(bin, "zookeeper-webhook")))
	for _, utility := range []string{"awk", "cat", "cp", "cut", "diff", "grep", "head", "mkdir", "sed", "sort", "tail", "tee", "uniq", "wc"} {
		check(t, os.Symlink(must(exec.LookPath(utility)), filepath.Join(bin, utility)))
	}
	// The targets build the product or run these tests, so make only says whether it knows them.
	dryRun := fmt.Sprintf("#!/bin/sh\nPATH=%q HOME=%q exec make --dry-run -C %q \"$@\" >/dev/null\n",
		os.Getenv("PATH"), os.Getenv("HOME"), controlplane.Root())
	check(t, os.WriteFile(filepath.Join(bin, "make"), []byte(dryRun), 0o700))
	// Loopback is never proxied, and nothing listens there, so no program can fetch anything.
	nowhere := "http://127.0.0.1:" + must(controlplane.FreePorts(1))[0]
	return shell{dir, []string{
		"PATH=" + bin, "HOME=" + t.TempDir(), "KUBECONFIG=" + c.Kubeconfig, "HTTP_PROXY=" + nowhere, "HTTPS_PROXY=" + nowhere,
	}}
}

func (sh shell) command(line string) *exec.Cmd {
	command := exec.Command("bash", "-o", "pipefail", "-c", line, "bash")
	command.Dir, command.Env = sh.dir, sh.env
	return command
}
