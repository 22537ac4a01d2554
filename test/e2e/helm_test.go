package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

// RELEASED_WEBHOOK can name a build of the last release. Without it, today's binary runs with the released chart's arguments and rights.
func TestUpgradeFromTheLastRelease(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	const image = "registry.example/zookeeper-webhook"
	s.helm(t, "install", releasedChart, "--create-namespace",
		"--set=conversion.enabled=true,rules.even-ensemble=off,image.repository="+image).expect(t, 0)
	s.binary = os.Getenv("RELEASED_WEBHOOK")
	s.rollOut(t)
	s.binary = ""
	eventually(t, "all hooks work", func() error { return s.useAllHooks(t) })
	s.awaitCalled(t)

	check(t, s.Create(t.Context(), zk("guarded", protected)))
	inAlpha := inVersion(zk("alpha", "spec: {labels: {a: b}, domainName: zk.example}"), api.V2alpha1)
	check(t, s.Create(t.Context(), inAlpha))
	ca := must(s.secret(t, installName+"-ca"))

	stop := s.keepUsing(t)
	for _, flag := range []string{"--reuse-values", "--reset-then-reuse-values"} {
		s.helm(t, "upgrade", chartPath, flag).expect(t, 0)
		s.rollOut(t)
		expectRestricted(t, s.running)
		container := s.running.Spec.Containers[0]
		if !strings.HasPrefix(container.Image, image+":") || container.Image == image+":0.4.0" || !slices.Contains(s.args, "--rule=even-ensemble=off") {
			t.Errorf("%s gives %s %q", flag, container.Image, s.args)
		}
		s.awaitRefusal(t, "zk", "guarded")
	}
	stop()
	if diff := cmp.Diff(inAlpha, s.read(t, inAlpha)) + cmp.Diff(ca.Data, must(s.secret(t, installName+"-ca")).Data); diff != "" {
		t.Errorf("-before +after:\n%s", diff)
	}
}

// enforceAsAKS makes the edit of AKS's admissions enforcer, on the configurations that have not opted out.
func (c *cluster) enforceAsAKS(t *testing.T) (edited int) {
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		configuration := &unstructured.Unstructured{}
		configuration.SetGroupVersionKind(registrationv1.SchemeGroupVersion.WithKind(kind))
		check(t, c.Get(t.Context(), client.ObjectKey{Name: installName}, configuration))
		if configuration.GetAnnotations()["admissions.enforcer/disabled"] == "true" {
			continue
		}
		for _, entry := range configuration.Object["webhooks"].([]any) {
			selector := entry.(map[string]any)["namespaceSelector"].(map[string]any)
			selector["matchExpressions"] = append(selector["matchExpressions"].([]any),
				map[string]any{"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": []any{"aks"}},
				map[string]any{"key": "control-plane", "operator": "NotIn", "values": []any{"true"}})
		}
		check(t, c.Update(t.Context(), configuration, client.FieldOwner("admissionsenforcer")))
		edited++
	}
	return edited
}

func TestUpgradesOnAKS(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	const narrower = "--set=namespaceSelector.matchLabels.team=a"
	expectNarrowed := func(t *testing.T) {
		if selector := s.validating(t).Webhooks[0].NamespaceSelector; selector.MatchLabels["team"] != "a" || len(selector.MatchExpressions) != 1 {
			t.Errorf("the selector is %s", metav1.FormatLabelSelector(selector))
		}
	}

	t.Run("a new install is left alone", func(t *testing.T) {
		s.helm(t, "install", chartPath, "--create-namespace").expect(t, 0)
		if edited := s.enforceAsAKS(t); edited > 0 {
			t.Errorf("%d configurations were edited", edited)
		}
		s.helm(t, "upgrade", chartPath, narrower).expect(t, 0)
		expectNarrowed(t)
		s.helm(t, "uninstall").expect(t, 0)
	})

	t.Run("a selector that AKS has rewritten is taken back by force", func(t *testing.T) {
		s.helm(t, "install", chartPath, `--set-string=webhookAnnotations.admissions\.enforcer/disabled=false`).expect(t, 0)
		s.enforceAsAKS(t)
		s.helm(t, "upgrade", chartPath, narrower).expectStderr(t, 1, "conflict", "admissionsenforcer")
		s.helm(t, "upgrade", chartPath, narrower, "--force-conflicts").expect(t, 0)
		expectNarrowed(t)
		s.helm(t, "upgrade", chartPath, "--reset-values").expect(t, 0)
	})
}

func TestFirstInstallAsADependency(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	parent := filepath.Join(s.dir, "parent")
	s.copyManifests(t, chartPath, filepath.Join(parent, "charts", installName))
	check(t, os.CopyFS(parent, os.DirFS("testdata/parent")))
	s.helm(t, "install", parent, "--create-namespace").expect(t, 0)
	s.kubectl(t, "", "get", "zk", "orders", "-n", installName).expect(t, 0)

	ofTheRelease := func(spec string) string {
		return text(zk("copy", "metadata: {annotations: {meta.helm.sh/release-name: "+installName+
			", meta.helm.sh/release-namespace: "+installName+"}}\nspec: "+spec))
	}
	create := func(manifest string, args ...string) outcome {
		return s.kubectl(t, manifest, append(args, "create", "--dry-run=server", "-f", "-")...)
	}
	expectUnanswered := func(o outcome) { o.expectStderr(t, 1, `failed calling webhook "validate.`) }

	t.Log("While no pod answers, nothing else gets in.")
	eventually(t, "a cluster is refused", func() error { return unless(create(text(zk("other", "spec: {}"))).status != 0, "it is admitted") })
	expectUnanswered(create(text(zk("other", "metadata: {annotations: {a: b}}"))))
	expectUnanswered(s.kubectl(t, "", "patch", "zk", "orders", "-n", installName, "--type=merge", `--patch={"spec":{"replicas":5}}`))
	s.kubectl(t, "", "create", "role", "tenant", "--verb=create", "--resource=zookeeperclusters").expect(t, 0)
	s.kubectl(t, "", "create", "rolebinding", "tenant", "--role=tenant", "--user=tenant").expect(t, 0)
	expectUnanswered(create(ofTheRelease("{}"), "--as=tenant"))
	create(ofTheRelease("{}")).expect(t, 0)

	t.Log("Once one does, everything is judged.")
	s.rollOut(t)
	check(t, s.deniesBadSpec(t))
	create(ofTheRelease("{config: {initLimit: -1}}")).expectStderr(t, 1, "[config-range]")
	s.helm(t, "upgrade", parent, "--set=global.initLimit=-1").expectStderr(t, 1, "[config-range]")

	t.Log("An upgrade leaves no exception.")
	s.helm(t, "upgrade", parent, "--reset-values").expect(t, 0)
	s.stopReplicas()
	eventually(t, "a cluster is refused", func() error { return unless(create(ofTheRelease("{}")).status != 0, "it is admitted") })
	expectUnanswered(create(ofTheRelease("{}")))

	t.Log("The protection outlasts an uninstall of the parent, which deletes its clusters last.")
	s.kubectl(t, "", "label", "zk", "orders", "-n", installName, protectLabel).expect(t, 0)
	s.helm(t, "uninstall").expect(t, 1)
	s.kubectl(t, "", "get", "validatingadmissionpolicy", installName+"-protect").expect(t, 0)
	s.awaitRefusal(t, "zk", "orders", "-n", installName)
}

func TestARefusedUninstallSaysTheWayBack(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.helm(t, "install", chartPath, "--create-namespace", "--set=replicas=1").expect(t, 0)
	installed := s.helm(t, "upgrade", chartPath, "--reuse-values", "--set=conversion.enabled=true").expect(t, 0)
	s.rollOut(t)
	eventually(t, "all hooks work", func() error { return s.useAllHooks(t) })
	notes := must(pages.Parse([]byte(installed))).Commands
	if len(notes) != 4 {
		t.Fatalf("this test runs four commands, and the notes have %v", notes)
	}
	wait, test, retire, rollBack := notes[0].Text, notes[1].Text, notes[2].Text, notes[3].Text
	inTheDocs := must(pages.Read("../../docs/install.md")).RunBy(t.Name())
	if len(inTheDocs) != 1 || strings.Replace(inTheDocs[0].Text, "REVISION", "2", 1) != rollBack {
		t.Errorf("the notes say %q, and the docs %v", rollBack, inTheDocs)
	}
	sh := s.newShell(t, s.dir)
	s.run(t, sh.command(wait)).expect(t, 0, "successfully rolled out")
	s.run(t, sh.command(test)).expect(t, 0, "Succeeded")

	s.helm(t, "uninstall").expectStderr(t, 1, "retire-v2alpha1-first-or-helm-rollback")
	expectPhrases(t, s.jobLog, "run: "+retire, "run: "+rollBack+"\n")
	s.helm(t, "upgrade", chartPath, "--reuse-values").expectStderr(t, 1, "has no deployed releases")
	s.run(t, sh.command(rollBack)).expect(t, 0)
	s.helm(t, "upgrade", chartPath, "--reuse-values").expect(t, 0, "converts through this webhook")
	check(t, s.useAllHooks(t))

	s.run(t, sh.command(retire)).expect(t, 0)
	s.helm(t, "uninstall").expect(t, 0)
	s.expectUnregistered(t)
}
