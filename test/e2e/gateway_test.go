package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// gateway stands between one process and the API server, where a test can hold up or refuse its requests.
type gateway struct {
	*httptest.Server
	kubeconfig string
}

// startGateway passes on, as an administrator, each request for which pass returns true. The others get a 503.
func (c *cluster) startGateway(t *testing.T, pass func(*http.Request) bool) gateway {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(c.Config.Host)))
	proxy.Transport = must(rest.TransportFor(c.Config))
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !pass(request) {
			http.Error(w, "away", http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"gateway": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"gateway": {Cluster: "gateway"}},
		CurrentContext: "gateway",
	}, kubeconfig))
	return gateway{server, kubeconfig}
}
