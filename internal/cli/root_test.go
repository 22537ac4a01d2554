package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
)

const head = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata:\n  name: zk\n"

type result struct {
	stdout, stderr string
	status         int
}

func webhook(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{stdout.String(), stderr.String(), status}
}

func (r result) expect(t *testing.T, status int) result {
	t.Helper()
	if r.status != status {
		t.Fatalf("exit status %d, want %d:\n%s", r.status, status, r.streams())
	}
	return r
}

func (r result) streams() string { return "stdout:\n" + r.stdout + "stderr:\n" + r.stderr }

func (r result) stdoutHas(t *testing.T, phrases ...string) result {
	t.Helper()
	return r.streamHas(t, "stdout", r.stdout, phrases)
}

func (r result) stderrHas(t *testing.T, phrases ...string) result {
	t.Helper()
	return r.streamHas(t, "stderr", r.stderr, phrases)
}

func (r result) streamHas(t *testing.T, name, text string, phrases []string) result {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is missing from %s.\n%s", phrase, name, r.streams())
		}
	}
	return r
}

func (r result) neitherStreamHas(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.stdout+r.stderr, phrase) {
			t.Errorf("%q is in:\n%s%s", phrase, r.stdout, r.stderr)
		}
	}
}

func (r result) findings(t *testing.T) []check.Finding {
	t.Helper()
	var parsed struct{ Findings []check.Finding }
	if err := json.Unmarshal([]byte(r.stdout), &parsed); err != nil {
		t.Fatalf("%v:\n%s%s", err, r.stdout, r.stderr)
	}
	return parsed.Findings
}

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestBadCommandLines(t *testing.T) {
	t.Setenv("KUBECONFIG", writeFile(t, t.TempDir(), "empty", ""))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for args, want := range map[string]string{
		"chek":                                      "check",
		"check":                                     "name a file",
		"check -o xml -":                            "text, json, sarif, github",
		"check --rule=even-ensembel=off -":          `the nearest is "even-ensemble"`,
		"check --kubernetes-version=new -":          "not a Kubernetes version",
		"check --default-image-tag=a:b -":           "invalid reference",
		"check --fix -":                             "cannot rewrite",
		"convert --to v2 -":                         "use v1beta1 or v2alpha1",
		"rules disk-shrank":                         `the nearest is "disk-shrunk"`,
		"audit":                                     "no cluster is configured",
		"audit -A -n a":                             "none of the others",
		"crd --inject-ca-from=x -":                  "NAMESPACE/NAME",
		"serve":                                     "pass --cert-dir",
		"serve --local --cert-dir=x":                "contradicts --local",
		"serve --url=https://127.0.0.1":             "needs --local",
		"serve --cert-dir=x --ca-secret=y":          "which --cert-dir replaces",
		"serve --inject-crd --inject-ca-from=a/b":   "contradicts --inject-ca-from",
		"serve --cert-dir=x --rule=schema=warn":     "--rule: schema is about files",
		"serve --ca-lifetime=1h":                    "five times as long",
		"serve --cert-dir=absent --log-level=error": "tls.crt",
	} {
		t.Run(args, func(t *testing.T) { webhook(t, "", strings.Fields(args)...).expect(t, exitFailed).stderrHas(t, want) })
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range newRootCommand().Commands() {
		if !command.Hidden {
			webhook(t, "", command.Name(), "--help").expect(t, 0).stdoutHas(t, "Examples:")
		}
	}
	webhook(t, "", "__complete", "rules", "").expect(t, 0).stdoutHas(t, "disk-shrunk")
}

func TestVersion(t *testing.T) {
	ofCommand := webhook(t, "", "version").expect(t, 0).stdoutHas(t, "Kubernetes 1.34 to 1.37").stdout
	if ofFlag := webhook(t, "", "--version").expect(t, 0).stdout; ofFlag != ofCommand {
		t.Errorf("--version prints %q, and the command %q", ofFlag, ofCommand)
	}
	webhook(t, "", "schema", "--version", "v2alpha1").expect(t, 0).stdoutHas(t, "extraContainers")
}

func TestOwnFlagsAreListedApartFromKubectls(t *testing.T) {
	own, kubectls, _ := strings.Cut(webhook(t, "", "check", "--help").expect(t, 0).stdout, "as in kubectl:")
	if !strings.Contains(own, "--values") || strings.Contains(own, "--as-group") || !strings.Contains(kubectls, "--kubeconfig") {
		t.Errorf("%s\n%s", own, kubectls)
	}
}
