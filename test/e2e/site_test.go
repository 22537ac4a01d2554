package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const (
	chartPath = "config/webhook/chart"
	// releasedChart is the chart of the last release, unchanged.
	releasedChart = "test/e2e/testdata/released"
)

// site is a cluster for the real Helm to install into. It plays the controllers of Deployments, Jobs and namespaces.
type site struct {
	*install
	// dir has the charts and the kustomization where the checkout has them, but with the Service on loopback.
	dir string
	// owner is the test that the replicas last for, whichever subtest starts them.
	owner *testing.T

	replicas []*controlplane.Server
	running  corev1.PodTemplateSpec
	jobLog   string
}

func startSite(t *testing.T) *site {
	s := &site{dir: t.TempDir(), owner: t}
	s.install = &install{cluster: startCluster(t, ""), service: startService(t)}
	s.copyManifests(t, "config/webhook", filepath.Join(s.dir, "config/webhook"))
	s.copyManifests(t, releasedChart, filepath.Join(s.dir, releasedChart))
	return s
}

func (s *site) copyManifests(t *testing.T, from, to string) {
	check(t, os.CopyFS(to, os.DirFS(filepath.Join(controlplane.Root(), from))))
	check(t, filepath.WalkDir(to, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := strings.ReplaceAll(string(must(os.ReadFile(path))), "9443", strconv.Itoa(s.service.port))
		if entry.Name() == "service.yaml" {
			content, _, _ = strings.Cut(content, "\nspec:")
			content += "\nspec: {type: ExternalName, externalName: localhost}\n"
		}
		return os.WriteFile(path, []byte(content), 0o600)
	}))
}

// helm runs a verb on the release. No pod starts before rollOut.
func (s *site) helm(t *testing.T, verb string, args ...string) outcome {
	t.Helper()
	command := s.Command("helm", append([]string{verb, installName, "--namespace", installName}, args...)...)
	command.Dir = s.dir
	return s.run(t, command)
}

// run gives a command what it may wait for.
func (s *site) run(t *testing.T, command *exec.Cmd) outcome {
	t.Helper()
	result := capture(command)
	check(t, command.Start())
	defer func() { _ = command.Process.Kill() }()
	exited := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	for timeout := time.After(3 * time.Minute); ; {
		select {
		case <-exited:
			return result()
		case <-timeout:
			t.Fatalf("%s does not end", command)
		case <-time.After(200 * time.Millisecond):
			s.runJobs(t)
			s.runPods(t)
			s.finishNamespace(t)
		}
	}
}

func (s *site) runJobs(t *testing.T) {
	var jobs batchv1.JobList
	check(t, s.List(t.Context(), &jobs, client.InNamespace(installName)))
	for _, job := range jobs.Items {
		if job.Status.StartTime != nil {
			continue
		}
		ran := s.webhook(t, append(job.Spec.Template.Spec.Containers[0].Args, "--kubeconfig", s.kubeconfig)...)
		s.jobLog = ran.output
		now := metav1.Now()
		job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
		ends := []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
		if ran.status != 0 {
			job.Status = batchv1.JobStatus{StartTime: &now, Failed: 1}
			ends = []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
		}
		for _, end := range ends {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: end, Status: corev1.ConditionTrue})
		}
		check(t, s.Status().Update(t.Context(), &job))
	}
}

// runPods runs the pod of "helm test", with its own ServiceAccount. It does not wait as long as the pod would.
func (s *site) runPods(t *testing.T) {
	var pods corev1.PodList
	check(t, s.List(t.Context(), &pods, client.InNamespace(installName)))
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodPending {
			continue
		}
		ran := s.webhook(t, append(pod.Spec.Containers[0].Args, "--wait=3s", "--kubeconfig", s.kubeconfigOf(t, pod.Spec.ServiceAccountName))...)
		if s.jobLog, pod.Status.Phase = ran.output, corev1.PodSucceeded; ran.status != 0 {
			pod.Status.Phase = corev1.PodFailed
		}
		check(t, s.Status().Update(t.Context(), &pod))
	}
}

func (s *site) finishNamespace(t *testing.T) {
	var namespace corev1.Namespace
	check(t, client.IgnoreNotFound(s.Get(t.Context(), client.ObjectKey{Name: installName}, &namespace)))
	if namespace.DeletionTimestamp != nil {
		namespace.Spec.Finalizers = nil
		check(t, s.SubResource("finalize").Update(t.Context(), &namespace))
	}
}

// rollOut makes the replicas follow the Deployment, one at a time, and waits until the API server reaches them.
func (s *site) rollOut(t *testing.T) {
	t.Helper()
	var deployment appsv1.Deployment
	err := s.Get(t.Context(), client.ObjectKey{Namespace: installName, Name: installName}, &deployment)
	if apierrors.IsNotFound(err) {
		s.stopReplicas()
		return
	}
	check(t, err)
	count := *deployment.Spec.Replicas
	if !equality.Semantic.DeepEqual(deployment.Spec.Template, s.running) {
		s.actAs(s.owner, deployment)
		old := s.replicas
		s.replicas, s.running = nil, deployment.Spec.Template
		for at := range max(int(count), len(old)) {
			if at < int(count) {
				replica, err := controlplane.StartServer(s.command())
				check(t, err)
				s.replicas = append(s.replicas, stopWithTest(s.owner, replica))
				s.service.add(replica)
				s.service.probe()
			}
			if at < len(old) {
				ended(old[at], old[at].Stop()).expect(t, 0)
			}
		}
		eventually(t, "the webhook is called", func() error { return s.defaults(t) })
	}
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
	}
	check(t, s.Status().Update(t.Context(), &deployment))
}

func (s *site) stopReplicas() {
	for _, replica := range s.replicas {
		replica.Kill()
	}
	s.replicas, s.running = nil, corev1.PodTemplateSpec{}
}

func (c *cluster) defaults(t *testing.T) error {
	probe := zk("probe", "spec: {}")
	if err := c.Create(t.Context(), probe, client.DryRunAll); err != nil {
		return err
	}
	if !strings.Contains(text(probe), `"app":"probe"`) {
		return fmt.Errorf("not defaulted: %s", text(probe))
	}
	return nil
}
