package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

const v2alpha1Clusters = "zookeeperclusters.v2alpha1.zookeeper.pravega.io"

// cluster is a control plane that one test has to itself.
type cluster struct {
	*controlplane.ControlPlane
	client.WithWatch
}

// must is for setting up. Behaviour under test is checked with a message.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startCluster(t *testing.T, release string) *cluster {
	t.Helper()
	plane, err := controlplane.Start(release)
	check(t, err)
	t.Cleanup(func() { check(t, plane.Stop()) })
	return &cluster{plane, must(operators.NewClient(plane.Config))}
}

func stopWithTest(t *testing.T, server *controlplane.Server) *controlplane.Server {
	t.Cleanup(func() {
		server.Stop()
		if t.Failed() {
			log := server.Log()
			t.Log(log[max(len(log)-4000, 0):])
		}
	})
	return server
}

func (c *cluster) serve(t *testing.T, args ...string) *controlplane.Server {
	t.Helper()
	server, err := c.StartLocalWebhook(args...)
	check(t, err)
	return stopWithTest(t, server)
}

// outcome is what a command printed, and its exit status.
type outcome struct {
	stdout, stderr string
	// output is both streams, for messages and for phrases that must be in neither.
	output string
	status int
}

// capture redirects a command's streams. The function that it returns may be called once the command has ended.
func capture(command *exec.Cmd) func() outcome {
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	return func() outcome {
		return outcome{stdout.String(), stderr.String(), stdout.String() + stderr.String(), command.ProcessState.ExitCode()}
	}
}

// ended is the outcome of a server, which writes only a log.
func ended(server *controlplane.Server, status int) outcome {
	return outcome{stderr: server.Log(), output: server.Log(), status: status}
}

func runCommand(t *testing.T, command *exec.Cmd, stdin string) outcome {
	t.Helper()
	command.Stdin = strings.NewReader(stdin)
	result := capture(command)
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return result()
}

func (c *cluster) kubectl(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return runCommand(t, c.Command("kubectl", args...), stdin)
}

func (c *cluster) webhook(t *testing.T, args ...string) outcome {
	t.Helper()
	return runCommand(t, c.Command("webhook", args...), "")
}

// offline runs a tool from the checkout's root, with no cluster.
func offline(t *testing.T, stdin, tool string, args ...string) outcome {
	t.Helper()
	command := exec.Command(controlplane.Tool(tool), args...)
	command.Dir, command.Env = controlplane.Root(), []string{"HOME=" + t.TempDir()}
	return runCommand(t, command, stdin)
}

// expect checks the exit status, and looks for phrases in standard output. It returns both streams.
func (o outcome) expect(t *testing.T, status int, phrases ...string) string {
	t.Helper()
	if o.status != status {
		t.Fatalf("exit status %d, want %d:\n%s", o.status, status, o.output)
	}
	o.expectIn(t, "standard output", o.stdout, phrases)
	return o.output
}

// expectStderr is expect for standard error.
func (o outcome) expectStderr(t *testing.T, status int, phrases ...string) {
	t.Helper()
	o.expect(t, status)
	o.withStderr(t, phrases...)
}

// withStderr looks for phrases in standard error, before a call of expect.
func (o outcome) withStderr(t *testing.T, phrases ...string) outcome {
	t.Helper()
	o.expectIn(t, "standard error", o.stderr, phrases)
	return o
}

func (o outcome) expectIn(t *testing.T, name, stream string, phrases []string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(stream, phrase) {
			t.Fatalf("%q is missing from %s.\nStandard output:\n%s\nStandard error:\n%s", phrase, name, o.stdout, o.stderr)
		}
	}
}

func expectPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func eventually(t *testing.T, what string, attempt func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = attempt()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, last)
	}
}

func unless(condition bool, format string, args ...any) error {
	if condition {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func fromJSON(encoded []byte) *unstructured.Unstructured {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(encoded); err != nil {
		panic(err)
	}
	if object.GetNamespace() == "" {
		object.SetNamespace("default")
	}
	return &object
}

// zk makes a v1beta1 cluster from a YAML fragment.
func zk(name, fragment string) *unstructured.Unstructured {
	object := fromJSON(fixtures.Cluster(fragment))
	object.SetName(name)
	return object
}

func inVersion(object *unstructured.Unstructured, version api.Version) *unstructured.Unstructured {
	return fromJSON(must(conversion.Convert(must(object.MarshalJSON()), version)))
}

func text(object *unstructured.Unstructured) string { return string(must(object.MarshalJSON())) }

func (c *cluster) read(t *testing.T, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	var current unstructured.Unstructured
	current.SetGroupVersionKind(object.GroupVersionKind())
	check(t, c.Get(t.Context(), client.ObjectKeyFromObject(object), &current))
	return &current
}

func (c *cluster) crd(t *testing.T) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	check(t, c.Get(t.Context(), client.ObjectKey{Name: api.CRDName}, &crd))
	return &crd
}
