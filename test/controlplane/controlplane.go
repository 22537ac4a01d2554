// Package controlplane runs a real etcd, kube-apiserver and webhook on loopback, for the demo and the tests.
package controlplane

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// ControlPlane is one API server, with no nodes and no controllers.
type ControlPlane struct {
	Config *rest.Config
	// Kubeconfig is the path of an administrator's.
	Kubeconfig string
	// Binary is the version of kube-apiserver, and Release the one that it behaves as.
	Binary, Release *version.Version

	environment *envtest.Environment
	dir         string
}

func init() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

// Start runs an API server with the operator's CRD. It emulates release, if that is older than its binary.
func Start(release string) (*ControlPlane, error) {
	crd, err := OperatorCRD()
	if err != nil {
		return nil, err
	}
	ports, err := FreePorts(3)
	if err != nil {
		return nil, err
	}
	etcd := &envtest.Etcd{Path: Tool("etcd"), URL: &url.URL{Scheme: "http", Host: "127.0.0.1:" + ports[0]}}
	etcd.Configure().Set("listen-peer-urls", "http://127.0.0.1:"+ports[1])
	server := &envtest.APIServer{Path: Tool("kube-apiserver")}
	server.ListenAddr = envtest.ListenAddr{Address: "127.0.0.1", Port: ports[2]}
	server.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.0.0.0/16")
	c := &ControlPlane{environment: &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd},
		CRDDirectoryPaths:        []string{crd},
		ErrorIfCRDPathMissing:    true,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}}
	if err := c.settleRelease(server, release); err != nil {
		return nil, err
	}
	c.dir, err = os.MkdirTemp("", "zookeeper-webhook-")
	if err != nil {
		return nil, err
	}
	// envtest would remove a folder of its own choice whenever the API server stops.
	server.CertDir = c.dir
	if err := c.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), c.Stop())
	}
	return c, nil
}

func (c *ControlPlane) start() error {
	config, err := c.environment.Start()
	if err != nil {
		return err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	c.Config = config
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	return os.WriteFile(c.Kubeconfig, c.environment.KubeConfig, 0o600)
}

// Stop ends the processes, and removes their files.
func (c *ControlPlane) Stop() error {
	stopErr := c.environment.Stop()
	return errors.Join(stopErr, os.RemoveAll(c.dir))
}

// RestartAPIServer stops the API server, calls meanwhile, and starts it again with the same port, certificates and etcd.
func (c *ControlPlane) RestartAPIServer(meanwhile func()) error {
	server := c.environment.ControlPlane.APIServer
	if err := server.Stop(); err != nil {
		return err
	}
	meanwhile()
	return server.Start()
}

// EtcdURL is where the stored bytes can be read.
func (c *ControlPlane) EtcdURL() string { return c.environment.ControlPlane.Etcd.URL.String() }

// InstallCRDs adds the CRDs in files or folders.
func (c *ControlPlane) InstallCRDs(paths ...string) error {
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: time.Minute})
	return err
}

// Command prepares a tool to run against this API server.
func (c *ControlPlane) Command(tool string, args ...string) *exec.Cmd {
	command := exec.Command(Tool(tool), args...)
	command.Dir = Root()
	command.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.dir, "cache"))
	return command
}

// KubeconfigOf writes a kubeconfig for a ServiceAccount into a folder, and returns its path.
func (c *ControlPlane) KubeconfigOf(namespace, account, dir string) (string, error) {
	token, err := c.Command("kubectl", "create", "token", account, "--namespace="+namespace).Output()
	if err != nil {
		return "", fmt.Errorf("no token for %s/%s: %w", namespace, account, err)
	}
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return "", err
	}
	current, path := config.Contexts[config.CurrentContext], filepath.Join(dir, "kubeconfig")
	current.Namespace, config.AuthInfos[current.AuthInfo] = namespace, &clientcmdapi.AuthInfo{Token: strings.TrimSpace(string(token))}
	return path, clientcmd.WriteToFile(*config, path)
}

// StartLocalWebhook runs "webhook serve --local", as a user would, and waits until it is registered.
func (c *ControlPlane) StartLocalWebhook(args ...string) (*Server, error) {
	return StartServer(c.Command("webhook", append([]string{"serve", "--local"}, args...)...))
}
