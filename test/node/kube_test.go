//go:build node

package node

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// kubeconfig is never the user's default one: these scenarios must not meet a cluster by accident.
var kubeconfig = os.Getenv("NODE_KUBECONFIG")

// TestMain sets these.
var (
	kubeConfig *rest.Config
	kube       client.Client
	clientset  *kubernetes.Clientset
	// namespace holds every ensemble of this run. An installed webhook ignores it, so that denied manifests run too.
	namespace string
	// image is the stand-in that the members run. Every test runs once for each.
	image standins.Image
)

var imageName = flag.String("image", "", `the one stand-in to run on (default "default" and "adobe" in turn)`)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runInNamespace(m); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func runInNamespace(m *testing.M) error {
	ctx := context.Background()
	if err := connect(); err != nil {
		return err
	}
	if err := checkPrerequisites(ctx); err != nil {
		return err
	}
	own := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "trials-", Labels: map[string]string{"webhook.zookeeper.pravega.io/ignore": "true"},
	}}
	if err := kube.Create(ctx, own); err != nil {
		return err
	}
	namespace = own.Name
	err := createFiles(ctx)
	if err == nil {
		err = runOnEachImage(m)
	}
	return errors.Join(err, kube.Delete(ctx, own))
}

func runOnEachImage(m *testing.M) (err error) {
	chosen := standins.Main
	if *imageName != "" {
		chosen = slices.DeleteFunc(slices.Clone(standins.All), func(i standins.Image) bool { return i.Name != *imageName })
	}
	if len(chosen) == 0 {
		return fmt.Errorf("-image: no stand-in is called %q", *imageName)
	}
	for _, image = range chosen {
		fmt.Println("The members run", image.Reference())
		if m.Run() != 0 {
			err = errors.Join(err, fmt.Errorf("tests failed on %s", image.Reference()))
		}
	}
	return err
}

func connect() (err error) {
	if kubeconfig == "" {
		return errors.New(`NODE_KUBECONFIG names no cluster: run "make test-node"`)
	}
	kubeConfig, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	kubeConfig.QPS, kubeConfig.WarningHandler = -1, rest.NoWarnings{}
	clientset, err = kubernetes.NewForConfig(kubeConfig)
	if err != nil {
		return err
	}
	kube, err = operators.NewClient(kubeConfig)
	return err
}

func checkPrerequisites(ctx context.Context) error {
	if err := kube.List(ctx, &v1beta1.ZookeeperClusterList{}); err != nil {
		return fmt.Errorf("the scenarios need the ZooKeeper operator, watching every namespace: %w", err)
	}
	var classes storagev1.StorageClassList
	if err := kube.List(ctx, &classes); err != nil {
		return err
	}
	isDefault := func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
	}
	if !slices.ContainsFunc(classes.Items, isDefault) {
		return errors.New("the scenarios need a default StorageClass")
	}
	return nil
}

// runTool runs kubectl, helm or webhook from the root of the checkout, and returns all that it printed.
func runTool(tool string, args ...string) (string, error) {
	command := exec.Command(controlplane.Tool(tool), args...)
	command.Dir, command.Env = controlplane.Root(), append(os.Environ(), "KUBECONFIG="+kubeconfig)
	output, err := command.CombinedOutput()
	if err != nil {
		return string(output), fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return string(output), nil
}

func mustRunTool(t *testing.T, tool string, args ...string) string {
	t.Helper()
	output, err := runTool(tool, args...)
	check(t, err)
	return output
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
