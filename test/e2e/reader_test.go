package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// reader follows the docs on a site, and brings about what each command takes for granted.
type reader struct {
	*site
	// installer is "helm", "kubectl", or "" while nothing is installed.
	installer string
}

func startReader(t *testing.T) *reader {
	r := &reader{site: startSite(t)}
	// One replica is enough here.
	values := filepath.Join(r.dir, chartPath, "values.yaml")
	quicker := strings.Replace(string(must(os.ReadFile(values))), "replicas: 2", "replicas: 1", 1)
	check(t, os.WriteFile(values, []byte(quicker), 0o600))
	r.kubectl(t, "", "create", "namespace", "kafka").expect(t, 0)
	r.kubectl(t, "", "create", "serviceaccount", "default", "-n", "kafka").expect(t, 0)
	r.kubectl(t, "", "create", "-n", "kafka", "-f", "test/e2e/testdata/pages/all/zookeeper.yaml").expect(t, 0)
	return r
}

// openFolder has the files that any page may name, and over them those in own.
func (r *reader) openFolder(t *testing.T, own string) shell {
	dir := t.TempDir()
	check(t, os.Symlink(filepath.Join(r.dir, "config"), filepath.Join(dir, "config")))
	check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(controlplane.Root(), "examples"))))
	check(t, os.CopyFS(dir, os.DirFS("testdata/pages/all")))
	dump := r.kubectl(t, "", "get", "zk,serviceaccounts", "-n", "kafka", "-o=yaml").expect(t, 0)
	check(t, os.WriteFile(filepath.Join(dir, "dump.yaml"), []byte(dump), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "operator-crd.yaml"), must(os.ReadFile(must(controlplane.OperatorCRD()))), 0o600))
	if entries, err := os.ReadDir(own); !errors.Is(err, fs.ErrNotExist) {
		for _, entry := range entries {
			check(t, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		check(t, os.CopyFS(dir, os.DirFS(own)))
	}
	return r.newShell(t, dir)
}

// follow runs a line, and checks what it must have brought about.
func (r *reader) follow(t *testing.T, sh shell, line string) outcome {
	has := func(phrase string) bool { return strings.Contains(line, phrase) }
	r.prepare(t, has)
	image := r.image()
	ran := r.run(t, sh.command(line))
	if ran.status != 0 {
		return ran
	}
	r.rollOut(t)
	switch {
	case r.replicas == nil:
		r.installer = ""
	case has("helm install"):
		r.installer = "helm"
	case has("kubectl apply -k"):
		r.installer = "kubectl"
	case has("kubectl delete validatingwebhookconfiguration"):
		r.uninstall(t)
	case r.image() != image:
		t.Errorf("%s: the image was %s, and is %s", line, image, r.image())
	}
	if has("warnOnly=false") {
		eventually(t, "the rules are enforced", func() error { return r.deniesBadSpec(t) })
	}
	return ran
}

func (r *reader) image() string {
	if r.replicas == nil {
		return ""
	}
	return r.running.Spec.Containers[0].Image
}

func (r *reader) prepare(t *testing.T, has func(string) bool) {
	switch {
	case has("helm install") || has("kubectl apply -k"):
		r.uninstall(t)
	case has("kubectl delete -k"):
		r.installWith(t, "kubectl")
	case has("helm ") || has("kubectl ") || has("migrate") || has("install-check --wait"):
		r.installWith(t, "helm")
	}
	if has("kubectl apply -f") && slices.Contains(r.args, "--warn-only") {
		r.upgrade(t, "warnOnly=false")
	}
	if has("migrate --to v2alpha1") {
		r.kubectl(t, "", "annotate", "crd", api.CRDName, "webhook.zookeeper.pravega.io/retired-").expect(t, 0)
		r.upgrade(t, "conversion.enabled=true,warnOnly=false")
		eventually(t, "all hooks work", func() error { return r.useAllHooks(t) })
	}
}

func (r *reader) upgrade(t *testing.T, values string) {
	r.helm(t, "upgrade", chartPath, "--reuse-values", "--set", values).expect(t, 0)
	r.rollOut(t)
}

func (r *reader) installWith(t *testing.T, installer string) {
	if r.installer == installer {
		return
	}
	r.uninstall(t)
	if installer == "helm" {
		r.helm(t, "install", chartPath, "--create-namespace", "--set=image.repository=registry.example/mine").expect(t, 0)
	} else {
		r.kubectl(t, "", "apply", "-k", filepath.Join(r.dir, "config/webhook")).expect(t, 0)
	}
	r.installer = installer
	r.rollOut(t)
}

func (r *reader) uninstall(t *testing.T) {
	if len(r.crd(t).Spec.Versions) > 1 {
		r.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=0s").expect(t, 0)
	}
	switch r.installer {
	case "helm":
		r.helm(t, "uninstall").expect(t, 0)
	case "kubectl":
		r.run(t, r.Command("kubectl", "delete", "-k", filepath.Join(r.dir, "config/webhook"))).expect(t, 0)
	}
	r.installer = ""
	r.stopReplicas()
}
