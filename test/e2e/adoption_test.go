package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const (
	fatalConfig  = "config: {initLimit: -1}"
	runningSince = `{"status":{"replicas":3,"readyReplicas":3,"metaRootCreated":true}}`
)

// helmTool is a release of Helm under some name, which becomes its field manager.
type helmTool struct {
	*cluster
	path, chart string
	// undo has the flags with which it undoes a failed operation, and always those that every install and upgrade gets.
	undo, always []string
}

func (c *cluster) helmTool(t *testing.T, tool, name string) helmTool {
	h := helmTool{cluster: c, path: filepath.Join(t.TempDir(), name), chart: t.TempDir(), undo: []string{"--atomic"}}
	if tool != controlplane.Helm3 {
		h.undo, h.always = []string{"--rollback-on-failure", "--wait=legacy"}, []string{"--force-conflicts"}
	}
	if name != "helm" {
		tool = "embeddedhelm"
	}
	check(t, os.Symlink(controlplane.Tool(tool), h.path))
	check(t, os.CopyFS(h.chart, fstest.MapFS{
		"Chart.yaml": {Data: []byte("{apiVersion: v2, name: one, version: 1.0.0}")}, "templates/one.yaml": {Data: []byte("{{ .Values.manifest }}")},
	}))
	return h
}

func (c *cluster) eachHelm(t *testing.T, test func(t *testing.T, h helmTool, prefix string)) {
	for prefix, tool := range map[string]string{"three": controlplane.Helm3, "four": "helm"} {
		t.Run(prefix, func(t *testing.T) { test(t, c.helmTool(t, tool, "helm"), prefix) })
	}
}

func (h helmTool) run(t *testing.T, stdin string, args ...string) outcome {
	command := h.Command("helm", args...)
	command.Path, command.Args[0] = h.path, h.path
	return runCommand(t, command, stdin)
}

// apply installs or upgrades a release with one manifest, and undoes that if it fails.
func (h helmTool) apply(t *testing.T, release, manifest string, flags ...string) outcome {
	args := append([]string{"upgrade", "--install", release, h.chart, "--set-file=manifest=-"}, flags...)
	return h.run(t, manifest, append(append(args, h.undo...), h.always...)...)
}

// createRunning makes a cluster with kubectl, and returns a check that nothing has deleted it.
func (c *cluster) createRunning(t *testing.T, name, spec string) (expectKept func()) {
	c.kubectl(t, text(zk(name, "spec: {"+spec+"}")), "create", "-f", "-").expect(t, 0)
	return c.markRunning(t, name)
}

func (c *cluster) markRunning(t *testing.T, name string) (expectKept func()) {
	c.kubectl(t, "", "patch", "zk", name, "--subresource=status", "--type=merge", "-p", runningSince).expect(t, 0)
	uid := c.read(t, zk(name, "{}")).GetUID()
	return func() {
		t.Helper()
		c.kubectl(t, "", "get", "zk", name, "-o=jsonpath={.metadata.uid}").expect(t, 0, string(uid))
	}
}

func (c *cluster) markForAdoption(t *testing.T, name, release string) {
	c.kubectl(t, "", "label", "--overwrite", "zk", name, "app.kubernetes.io/managed-by=Helm").expect(t, 0)
	c.kubectl(t, "", "annotate", "--overwrite", "zk", name, "meta.helm.sh/release-name="+release, "meta.helm.sh/release-namespace=default").expect(t, 0)
}

const adoptionNotice = "Helm may delete what it adopts"

func TestNoDenialDeletesWhatHelmAdopts(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	check(t, c.InstallCRDs(must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases"))))
	c.install(t, "", "solrClouds.enabled=true").startReplicas(t, 1, "--shutdown-delay=0s")
	eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })

	c.eachHelm(t, func(t *testing.T, h helmTool, prefix string) {
		for rule, spec := range map[string]string{"disk-shrunk": diskOf("20Gi"), "config-range": diskOf("50Gi") + ", " + fatalConfig} {
			name := prefix + "-" + rule
			expectKept := c.createRunning(t, name, diskOf("50Gi"))
			adopted := h.apply(t, name, text(zk(name, "spec: {"+spec+"}")), "--take-ownership")
			expectKept()
			adopted.expectStderr(t, 0, adoptionNotice, "["+rule+"]")

			// The cluster is Helm's now, so a harmful edit is denied, and the rollback keeps it.
			h.apply(t, name, text(zk(name, "spec: {"+spec+", image: {tag: 'a b'}}"))).expectStderr(t, 1, "[image-reference]")
			expectKept()
		}

		// In an upgrade, Helm 3 adopts a custom resource without writing it.
		expectKept := c.createRunning(t, prefix, diskOf("50Gi"))
		h.apply(t, prefix, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+prefix+"}}").expect(t, 0)
		h.apply(t, prefix, text(zk(prefix, "spec: {"+diskOf("20Gi")+"}")), "--take-ownership").expect(t, 0)
		expectKept()

		cloud := func(provided string) string { return solrCloud("name: "+prefix, provided) }
		c.kubectl(t, cloud("{}"), "create", "-f", "-").expect(t, 0)
		h.apply(t, prefix+"-solr", cloud("{"+fatalConfig+"}"), "--take-ownership").expectStderr(t, 0, adoptionNotice, "[config-range]")
	})

	for name, way := range waysToAdopt {
		t.Run(name, func(t *testing.T) {
			way.take(t, c, name, fatalConfig, c.createRunning(t, name, "")).expectStderr(t, 0, adoptionNotice, "[config-range]")
		})
	}

	t.Run("nobody else adopts", func(t *testing.T) {
		c.createRunning(t, "other", "")
		marked := "metadata: {annotations: {meta.helm.sh/release-name: a, meta.helm.sh/release-namespace: default}}\nspec: {" + fatalConfig + "}"
		for _, manager := range []string{"kubectl", "kustomize-controller", "argocd-controller"} {
			c.kubectl(t, text(zk("other", marked)), "apply", "--server-side", "--force-conflicts", "--field-manager="+manager, "-f", "-").
				expectStderr(t, 1, "[config-range]")
		}
	})
}

// adoption is a way in which Helm 4 takes a cluster into a release.
type adoption struct {
	program                   string
	inUpgrade, isMarkedByHand bool
}

var waysToAdopt = map[string]adoption{
	"in-an-install":  {program: "helm"},
	"in-an-upgrade":  {program: "helm", inUpgrade: true},
	"marked-by-hand": {program: "helm", isMarkedByHand: true},
	"as-flux":        {program: "helm-controller", inUpgrade: true},
	"embedded":       {program: "fleetagent"},
}

// take adopts a cluster with another spec, and then checks that it is still there.
func (a adoption) take(t *testing.T, c *cluster, name, spec string, expectKept func()) outcome {
	h := c.helmTool(t, "helm", a.program)
	if a.inUpgrade {
		h.apply(t, name, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}").expect(t, 0)
	}
	if a.isMarkedByHand {
		c.markForAdoption(t, name, name)
	}
	defer expectKept()
	return h.apply(t, name, text(zk(name, "spec: {"+spec+"}")), fmt.Sprint("--take-ownership=", !a.isMarkedByHand))
}

func TestAnOutageDeletesNothingThatHelmAdopts(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	kept := map[string]func(){"three": c.createRunning(t, "three", "")}
	for name := range waysToAdopt {
		kept[name] = c.createRunning(t, name, "")
	}
	c.installWithNoReplica(t)

	for name, way := range waysToAdopt {
		way.take(t, c, name, "replicas: 5", kept[name]).expect(t, 0)
	}
	c.helmTool(t, controlplane.Helm3, "helm").apply(t, "three", text(zk("three", "spec: {replicas: 5}")), "--take-ownership").expect(t, 0)
	kept["three"]()

	t.Log("An ordinary upgrade waits for the webhook.")
	for name, tool := range map[string]string{"three": controlplane.Helm3, "in-an-install": "helm"} {
		c.helmTool(t, tool, "helm").apply(t, name, text(zk(name, "spec: {replicas: 7}"))).expectStderr(t, 1, "failed calling webhook")
		kept[name]()
	}
}

func TestAHarmlessEditFailsNoHelmOperation(t *testing.T) {
	t.Parallel()
	c := borrowCluster(t)
	c.serve(t)
	c.eachHelm(t, func(t *testing.T, h helmTool, name string) {
		withDisk := func(size string) string { return text(zk(name, "spec: {replicas: 3, "+diskOf(size)+"}")) }
		h.apply(t, name, withDisk("20Gi")).expect(t, 0)
		c.markRunning(t, name)
		h.apply(t, name, withDisk("50Gi")).expectStderr(t, 0, "[disk-grown]")
		h.run(t, "", append([]string{"rollback", name, "1"}, h.always...)...).expectStderr(t, 0, "Helm may roll back", "[disk-shrunk]")

		t.Log("kubectl and the commands are still denied.")
		c.kubectl(t, withDisk("10Gi"), "apply", "--server-side", "--force-conflicts", "-f", "-").expectStderr(t, 1, "[disk-shrunk]")
		for _, command := range []string{"check", "plan"} {
			runCommand(t, c.Command("webhook", command, "--live", "-"), withDisk("10Gi")).expect(t, 1, "deny: ", "[disk-shrunk]")
		}
		h.apply(t, name, withDisk("10Gi")).expectStderr(t, 0, "[disk-shrunk]")
	})
}

// Flux's own CRD is not in its API module. This one has the same name, and takes any HelmRelease.
const helmReleaseCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

func TestOnlyFluxIsSparedAndOnlyWhereItWouldUninstall(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	c.kubectl(t, helmReleaseCRD, "apply", "-f", "-").expect(t, 0)
	c.install(t, "").startReplicas(t, 1, "--shutdown-delay=0s")
	eventually(t, "the webhook denies", func() error { return c.deniesBadSpec(t) })
	c.createNamespace(t, "other")
	// Flux writes as this account if a HelmRelease has serviceAccountName.
	deployer := accountUser("default", "deployer")
	c.kubectl(t, "", "create", "rolebinding", "deployer", "--clusterrole=cluster-admin", "--user="+deployer).expect(t, 0)
	flux := c.helmTool(t, "helm", "helm-controller")

	const uninstalls = "upgrade: {remediation: {strategy: uninstall, retries: 1}}"
	for name, release := range map[string]struct {
		namespace, spec string
		isSpared        bool
	}{
		"uninstalls": {"default", uninstalls, true},
		"targets":    {"other", "targetNamespace: default, " + uninstalls, true},
		"foreign":    {"other", uninstalls, false},
		"no-retries": {"default", "upgrade: {remediation: {strategy: uninstall}}", false},
		"retries":    {"default", "upgrade: {strategy: {name: RetryOnFailure}, remediation: {strategy: uninstall, retries: 1}}", false},
		"rolls-back": {"default", "upgrade: {remediation: {retries: 1}}", false},
	} {
		t.Run(name, func(t *testing.T) {
			c.kubectl(t, fmt.Sprintf("kind: HelmRelease\napiVersion: helm.toolkit.fluxcd.io/v2\nmetadata: {name: %s, namespace: %s}\nspec: {%s}",
				name, release.namespace, release.spec), "create", "-f", "-").expect(t, 0)
			scale := func(replicas int) outcome {
				return flux.apply(t, name, text(zk(name, fmt.Sprintf(
					"metadata: {labels: {helm.toolkit.fluxcd.io/name: %s, helm.toolkit.fluxcd.io/namespace: %s}}\nspec: {replicas: %d}",
					name, release.namespace, replicas))), "--kube-as-user="+deployer)
			}
			scale(5).expect(t, 0)
			c.kubectl(t, "", "get", "zk", name, "--show-managed-fields", "-o=jsonpath={..manager}").expect(t, 0, "helm-controller")
			c.kubectl(t, "", "patch", "zk", name, "--subresource=status", "--type=merge", "-p", strings.ReplaceAll(runningSince, "3", "5")).expect(t, 0)

			const rule = "[scale-down-loses-quorum]"
			c.mergePatch(t, name, `"spec":{"replicas":2}`).expectStderr(t, 1, rule)
			if release.isSpared {
				scale(2).expectStderr(t, 0, "Flux may uninstall", rule)
			} else {
				scale(2).expectStderr(t, 1, rule)
			}
		})
	}
}
