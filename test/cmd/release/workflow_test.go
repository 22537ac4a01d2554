package main

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// TestTheWorkflowsScripts runs each script of the release workflow, with a registry on loopback and a gh that only records its
// arguments. The actions that log in, make the SBOM and attest need GitHub.
func TestTheWorkflowsScripts(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	root, dir := controlplane.Root(), t.TempDir()
	if err := yaml.Unmarshal(must(os.ReadFile(filepath.Join(root, ".github/workflows/release.yaml"))), &workflow); err != nil {
		t.Fatal(err)
	}
	own := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer own.Close()
	host := strings.TrimPrefix(own.URL, "http://")
	// The checkout has links to the real one, so that its dist/ and bin/ are its own.
	const prepare = `mkdir bin tools && touch env outputs && cp -R "$0/config" . && ln -s "$0/Makefile" "$0/test" . &&
		printf '#!/bin/sh\necho "$@" > published\n' > tools/gh &&
		printf '#!/bin/sh\n[ "$1" = push ] && set -- "$@" --plain-http\nexec "%s" "$@"\n' "$0/bin/helm" > bin/helm && chmod +x tools/gh bin/helm &&
		cp bin/helm bin/kubeconform && cp bin/helm bin/embeddedhelm`
	run := func(tag, script string) (string, error) {
		shell := exec.Command("bash", "-eo", "pipefail", "-c", script, root)
		variables, _ := os.ReadFile(filepath.Join(dir, "env"))
		shell.Dir, shell.Env = dir, append(append(os.Environ(), strings.Fields(string(variables))...),
			"PATH="+filepath.Join(dir, "tools")+":"+os.Getenv("PATH"), "MAKEFLAGS=", "DOCKER_CONFIG="+dir, "HELM_CONFIG_HOME="+dir,
			"REGISTRY="+host, "GITHUB_REPOSITORY=Team/Webhook", "GITHUB_REF_NAME="+tag, "GITHUB_ENV=env", "GITHUB_OUTPUT=outputs",
			"ARCH="+runtime.GOARCH, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		output, err := shell.CombinedOutput()
		return string(output), err
	}
	var chart struct{ AppVersion string }
	if err := yaml.Unmarshal(must(os.ReadFile(filepath.Join(root, "config/webhook/chart/Chart.yaml"))), &chart); err != nil {
		t.Fatal(err)
	}
	scripts := []string{prepare}
	for _, step := range workflow.Jobs["publish"].Steps {
		if step.Run != "" {
			scripts = append(scripts, step.Run)
		}
	}
	for _, script := range scripts {
		if output, err := run("v"+chart.AppVersion, script); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	if output, err := run("v99.0.0", scripts[1]); err == nil || !strings.Contains(output, "not the chart's appVersion") {
		t.Errorf("another tag gets %v: %s", err, output)
	}

	image, digestOf := host+"/team/webhook:"+chart.AppVersion, func(reference string) string {
		return must(remote.Head(must(name.ParseReference(reference)))).Digest.String()
	}
	for command, want := range map[string]string{
		"cat outputs":                  "image=" + digestOf(image) + "\nchart=" + digestOf(host+"/team/webhook/charts/zookeeper-webhook:"+chart.AppVersion) + "\n",
		"cat published":                "dist/checksums.txt dist/image-digest.txt dist/zookeeper-webhook-" + chart.AppVersion + ".tgz dist/zookeeper-webhook_",
		"bin/helm template dist/*.tgz": `image: "` + image + `"`,
	} {
		if got, err := run("", command); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: %v, and %q is missing from:\n%.2000s", command, err, want, got)
		}
	}
}
