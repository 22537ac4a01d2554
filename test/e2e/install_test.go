package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// install is the shipped manifests on a cluster, with processes in place of the pods.
type install struct {
	*cluster
	service *service
	values  []string
	objects rendered
	args    []string
	// kubeconfig is the shipped ServiceAccount's, and certDir stands in for the Secret's volume.
	kubeconfig, certDir string
	// binary, if set, is what new replicas run.
	binary string
}

func (c *cluster) install(t *testing.T, certDir string, values ...string) *install {
	i := &install{cluster: c, service: startService(t), certDir: certDir}
	i.values = slices.Concat(values, []string{fmt.Sprint("port=", i.service.port)})
	i.objects = renderChart(t, i.values...)
	deployment := i.objects.deployment(t)
	i.objects["Service/"+deployment.Name].Object["spec"] = map[string]any{"type": "ExternalName", "externalName": "localhost"}
	c.kubectl(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+installName+"}", "apply", "-f", "-").expect(t, 0)
	for _, object := range i.objects {
		check(t, c.Create(t.Context(), object.DeepCopy(), client.FieldValidation("Strict")))
	}
	i.actAs(t, deployment)
	return i
}

// actAs gives later replicas the arguments and the identity of a Deployment's pods.
func (i *install) actAs(t *testing.T, deployment appsv1.Deployment) {
	asInThePod := strings.NewReplacer("$(POD_NAMESPACE)", installName, "/etc/zookeeper-webhook/tls", i.certDir)
	i.args = nil
	for _, arg := range deployment.Spec.Template.Spec.Containers[0].Args {
		i.args = append(i.args, asInThePod.Replace(arg))
	}
	i.kubeconfig = i.kubeconfigOf(t, deployment.Spec.Template.Spec.ServiceAccountName)
}

// kubeconfigOf returns the path of a kubeconfig for a ServiceAccount in the install's namespace.
func (c *cluster) kubeconfigOf(t *testing.T, account string) string {
	return must(c.KubeconfigOf(installName, account, t.TempDir()))
}

func (i *install) command(args ...string) *exec.Cmd {
	command := i.Command("webhook", slices.Concat(i.args, []string{"--kubeconfig", i.kubeconfig, "--shutdown-delay=1500ms"}, args)...)
	if i.binary != "" {
		command.Path = i.binary
	}
	return command
}

// uninstallCheck runs what the chart's pre-delete hook runs.
func (i *install) uninstallCheck(t *testing.T) outcome {
	var guard batchv1.Job
	helmTemplate(t, "--show-only=templates/uninstall-guard.yaml", i.values).decode(t, "Job", &guard)
	return i.webhook(t, append(guard.Spec.Template.Spec.Containers[0].Args, "--kubeconfig", i.kubeconfig)...)
}

// startReplicas starts them together, and waits for all.
func (i *install) startReplicas(t *testing.T, count int, args ...string) (replicas []*controlplane.Server) {
	for range count {
		replicas = append(replicas, stopWithTest(t, must(controlplane.LaunchServer(i.command(args...)))))
	}
	for _, replica := range replicas {
		check(t, replica.AwaitReady())
		i.service.add(replica)
	}
	i.service.probe()
	return replicas
}

// useAllHooks needs every hook to work: a failed mutation is ignored, and shows as a missing default.
func (c *cluster) useAllHooks(t *testing.T) error {
	good := inVersion(zk("probe", "spec: {labels: {a: b}}"), api.V2alpha1)
	if err := c.Create(t.Context(), good, client.DryRunAll); err != nil {
		return err
	}
	if !strings.Contains(text(good), `"commonLabels":{"a":"b","app":"probe"`) {
		return fmt.Errorf("not defaulted: %s", text(good))
	}
	return c.deniesBadSpec(t)
}

func (c *cluster) deniesBadSpec(t *testing.T) error {
	bad := zk("probe", "spec: {config: {initLimit: -1}}")
	denial := c.Create(t.Context(), bad, client.DryRunAll)
	return unless(denial != nil && strings.Contains(denial.Error(), "[config-range]"), "not denied: %v", denial)
}

// registration returns both configurations of a name as the API server has them. It
// leaves out the names, how the hooks are reached, and the annotations, and what differs between any two objects.
func (c *cluster) registration(t *testing.T, name string) (configurations []map[string]any) {
	both := c.kubectl(t, "", "get", "mutatingwebhookconfiguration,validatingwebhookconfiguration", name, "-o=json").expect(t, 0)
	unnamed := strings.NewReplacer(`"`+name+`"`, `"NAME"`, ".local.webhook.", ".webhook.").Replace(both)
	var list unstructured.UnstructuredList
	check(t, list.UnmarshalJSON([]byte(unnamed)))
	for _, item := range list.Items {
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "annotations"} {
			unstructured.RemoveNestedField(item.Object, "metadata", field)
		}
		for _, hook := range item.Object["webhooks"].([]any) {
			delete(hook.(map[string]any), "clientConfig")
		}
		configurations = append(configurations, item.Object)
	}
	return configurations
}

// failingOpen returns a registration in which the validating entry fails open for everyone, so that the controllers need none.
func failingOpen(configurations []map[string]any) []map[string]any {
	hooks := configurations[1]["webhooks"].([]any)
	validate := hooks[0].(map[string]any)
	mutate := configurations[0]["webhooks"].([]any)[0].(map[string]any)
	validate["failurePolicy"], validate["matchConditions"] = "Ignore", mutate["matchConditions"]
	configurations[1]["webhooks"] = slices.Delete(hooks, 2, 3)
	return configurations
}

func (c *cluster) validating(t *testing.T) (configuration admissionregistrationv1.ValidatingWebhookConfiguration) {
	check(t, c.Get(t.Context(), client.ObjectKey{Name: installName}, &configuration))
	return configuration
}

func (c *cluster) secret(t *testing.T, name string) (secret corev1.Secret, err error) {
	err = c.Get(t.Context(), client.ObjectKey{Namespace: installName, Name: name}, &secret)
	return secret, err
}

func TestInstallWithFiles(t *testing.T) {
	t.Parallel()
	c, dir := startCluster(t, ""), t.TempDir()
	bundle := must(controlplane.WriteCertificate(dir, serviceHost))
	i := c.install(t, dir, "certificates.source=files,certificates.secretName=mine,conversion.enabled=true",
		"certificates.caBundle="+string(bundle))
	replicas := i.startReplicas(t, 2)
	eventually(t, "all hooks work", func() error { return c.useAllHooks(t) })
	promptly(t, "one replica has written the CRD", func() error {
		writes := strings.Count(replicas[0].Log()+replicas[1].Log(), crdWritten)
		return unless(writes == 1, "two replicas wrote it %d times", writes)
	})

	t.Run("serve --local mirrors it, and leaves it alone", func(t *testing.T) {
		refused := must(controlplane.LaunchServer(c.Command("webhook", "serve", "--local", "--manage-crd")))
		ended(refused, refused.Wait()).expectStderr(t, 2, "leave out --manage-crd")
		before := c.validating(t)
		server := c.serve(t)
		if diff := cmp.Diff(failingOpen(c.registration(t, installName)), c.registration(t, installName+"-local")); diff != "" {
			t.Errorf("-shipped +local:\n%s", diff)
		}
		server.Stop()
		if c.validating(t).ResourceVersion != before.ResourceVersion {
			t.Error("the install's configuration was written")
		}
	})

	t.Run("uninstalling is guarded", func(t *testing.T) {
		c.webhook(t, "uninstall-check", "--kubeconfig", i.kubeconfig).expectStderr(t, 1, "--retire")
		c.kubectl(t, "", "delete", "service", installName, "-n", installName).expect(t, 0)
		c.webhook(t, "versions").expect(t, 0, "conversion-service-missing")
		c.webhook(t, "migrate", "--to=v1beta1", "--retire", "--settle=0s").expect(t, 0)
		c.webhook(t, "uninstall-check", "--kubeconfig", i.kubeconfig).expect(t, 0)
	})

	t.Run("a missing permission is named", func(t *testing.T) {
		c.kubectl(t, "", "delete", "clusterrolebinding", installName+"-conversion").expect(t, 0)
		server := must(controlplane.LaunchServer(i.command()))
		ended(server, server.Wait()).
			expectStderr(t, 2, `missing permission to update on customresourcedefinitions`, "config/webhook")
	})
}

func TestKustomizationApplies(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	// No cluster is written, so nothing is ever sent to the Service's address.
	output := c.kubectl(t, "", "apply", "-k", "config/webhook").expect(t, 0, "deployment.apps/zookeeper-webhook created")
	if strings.Contains(output, "Warning") {
		t.Error(output)
	}
	c.kubectl(t, "", "delete", "-k", "config/webhook", "--wait=false").expect(t, 0)
	c.expectUnregistered(t)
	c.crd(t)
}

// mountSecret does what the kubelet does for a Secret's volume.
func (i *install) mountSecret(t *testing.T, differentFrom []byte) (certificate []byte) {
	eventually(t, "cert-manager has issued", func() error {
		secret, err := i.secret(t, installName+"-tls")
		certificate = secret.Data["tls.crt"]
		if err != nil || len(certificate) == 0 || bytes.Equal(certificate, differentFrom) {
			return errors.Join(err, errors.New("no new certificate"))
		}
		for file, data := range secret.Data {
			check(t, os.WriteFile(filepath.Join(i.certDir, file), data, 0o600))
		}
		return nil
	})
	return certificate
}
