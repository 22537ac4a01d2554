//go:build node && linux

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	hostKubeconfigName = "kubeconfig"
	innerKubeconfig    = "/run/kubeconfig"
	tokenFile          = "/run/tokens.csv"
	signingKey         = "/run/service-accounts.key"
	// The API server makes this itself, and appends its CA.
	certificateDir    = "/run/apiserver"
	serverCertificate = certificateDir + "/apiserver.crt"
)

// writeCredentials returns the administrator's token, which every daemon shares.
func writeCredentials() (string, error) {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(signingKey, key, 0o600); err != nil {
		return "", err
	}
	token := rand.Text()
	return token, os.WriteFile(tokenFile, []byte(token+",admin,admin,system:masters\n"), 0o600)
}

func writeKubeconfig(path, address, token string) error {
	authority, err := os.ReadFile(serverCertificate)
	if err != nil {
		return err
	}
	config := clientcmdapi.NewConfig()
	config.Clusters["node"] = &clientcmdapi.Cluster{
		Server: "https://" + address, TLSServerName: "kubernetes.default.svc", CertificateAuthorityData: authority,
	}
	config.AuthInfos["admin"] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts["node"] = &clientcmdapi.Context{Cluster: "node", AuthInfo: "admin"}
	config.CurrentContext = "node"
	if err := clientcmd.WriteToFile(*config, path+".new"); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// awaitAPIServer also leaves the daemons' kubeconfig, which needs the server's certificate.
func awaitAPIServer(ctx context.Context, token string) (*kubernetes.Clientset, error) {
	var clients *kubernetes.Clientset
	var problem error
	err := wait.PollUntilContextTimeout(ctx, 300*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		clients, problem = connect(ctx, token)
		return problem == nil, nil
	})
	if err != nil {
		return nil, fmt.Errorf("the API server did not become ready: %w", problem)
	}
	return clients, nil
}

func connect(ctx context.Context, token string) (*kubernetes.Clientset, error) {
	if err := writeKubeconfig(innerKubeconfig, apiServerAddress, token); err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", innerKubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return clients, clients.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}
