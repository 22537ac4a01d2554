package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	clusterstate "github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// proxy stands before the test's API server on loopback.
type proxy struct {
	kubeconfig string
	server     *httptest.Server
}

// readProxy records the reads of the state, and can spoil them.
type readProxy struct {
	*proxy

	mutex sync.Mutex
	reads []string
	spoil http.HandlerFunc
}

func (c *cluster) startReadProxy(t *testing.T) *readProxy {
	p := &readProxy{}
	p.proxy = c.startProxy(t, func(forward *httputil.ReverseProxy, w http.ResponseWriter, r *http.Request) {
		if spoil := p.record(r); spoil != nil {
			spoil(w, r)
			return
		}
		forward.ServeHTTP(w, r)
	})
	return p
}

func (c *cluster) startProxy(t *testing.T, handle func(*httputil.ReverseProxy, http.ResponseWriter, *http.Request)) *proxy {
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(c.Config.Host)))
	forward.Transport, forward.FlushInterval = must(rest.TransportFor(c.Config)), -1
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &proxy{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(forward, w, r) }))
	t.Cleanup(p.server.Close)
	check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: p.server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, p.kubeconfig))
	return p
}

func (p *readProxy) record(r *http.Request) http.HandlerFunc {
	isOfState := slices.ContainsFunc(clusterstate.Kinds(), func(kind *clusterstate.Kind) bool {
		return path.Base(r.URL.Path) == kind.Resource.Resource || path.Base(path.Dir(r.URL.Path)) == kind.Resource.Resource
	})
	if !isOfState {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !r.URL.Query().Has("watch") {
		p.reads = append(p.reads, r.URL.Path)
	}
	return p.spoil
}

func (p *readProxy) takeReads() (reads []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	reads, p.reads = p.reads, nil
	return reads
}

// spoilWith also ends the watches. Nil fixes the reads.
func (p *readProxy) spoilWith(handler http.HandlerFunc) {
	p.mutex.Lock()
	p.spoil = handler
	p.mutex.Unlock()
	p.server.CloseClientConnections()
}

func rulesOf(findings []fixtures.Reported) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return strings.Join(ids, ",")
}

const crowdedNamespace = `
{apiVersion: v1, kind: Service, metadata: {name: taken-client}, spec: {ports: [{port: 443}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: n1}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: csi.example.com,
 metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`

// expectVerdict sends a cluster whose state and own spec both have faults.
func (c *cluster) expectVerdict(t *testing.T, seesState bool) {
	t.Helper()
	wanted := "even-ensemble,checks-incomplete"
	if seesState {
		wanted = "name-taken,even-ensemble,limit-range,no-node"
	}
	eventually(t, "the verdict is "+wanted, func() error {
		got := rulesOf(c.admit(t, zk("taken", "spec: {replicas: 4, pod: {nodeSelector: {pool: none}}}"), false))
		return unless(got == wanted, "got %s", got)
	})
}

func TestVerdictsWhileReadsGoWrong(t *testing.T) {
	c := startCluster(t, "")
	c.kubectl(t, "# objects"+crowdedNamespace, "apply", "-f", "-").expect(t, 0)
	proxy := c.startReadProxy(t)
	server := c.serve(t, "--kubeconfig", proxy.kubeconfig)
	c.expectVerdict(t, true)

	t.Run("an update that leaves the spec alone reads nothing", func(t *testing.T) {
		object := zk("quiet", "spec: {storageType: ephemeral}")
		check(t, c.Create(t.Context(), object))
		if len(proxy.takeReads()) == 0 {
			t.Fatal("the proxy saw no read for a create")
		}
		check(t, c.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`))))
		if reads := proxy.takeReads(); len(reads) > 0 {
			t.Errorf("it read %q", reads)
		}
	})

	t.Run("no Secret is asked for", func(t *testing.T) {
		c.admit(t, zk("secretive", "spec: {pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]}}"), false)
		if reads := proxy.takeReads(); strings.Contains(fmt.Sprint(reads), "/secrets") {
			t.Errorf("it read %q", reads)
		}
	})

	for _, spoiled := range []struct {
		name, reason string
		handler      http.HandlerFunc
	}{
		{"failing", "error", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }},
		{"garbled", "error", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>") }},
		{"throttled", "error", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		{"slow", "timeout", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		t.Run(spoiled.name, func(t *testing.T) {
			before := failedReads(t, server, spoiled.reason)
			proxy.spoilWith(spoiled.handler)
			c.expectVerdict(t, false)
			// These are ten times the workers. If each held one while it waited, the last would time out.
			var requests sync.WaitGroup
			for range 40 {
				requests.Go(func() {
					if got := rulesOf(c.admit(t, zk("taken", "spec: {}"), false)); got != "checks-incomplete" {
						t.Errorf("got %q", got)
					}
				})
			}
			requests.Wait()
			if failedReads(t, server, spoiled.reason) == before {
				t.Error("the metric did not rise")
			}
		})
	}
	proxy.spoilWith(nil)
	c.expectVerdict(t, true)
}

// The binding is all that the released RBAC lacks.
func TestVerdictsWhileReadsAreForbidden(t *testing.T) {
	t.Parallel()
	c, dir := startCluster(t, ""), t.TempDir()
	c.kubectl(t, "# objects"+crowdedNamespace, "apply", "-f", "-").expect(t, 0)
	bundle := must(controlplane.WriteCertificate(dir, serviceHost))
	i := c.install(t, dir, "certificates.source=files,certificates.secretName=mine", "certificates.caBundle="+string(bundle))
	binding := i.objects["ClusterRoleBinding/"+installName+"-cluster-checks"]
	check(t, c.Delete(t.Context(), binding.DeepCopy()))
	replica := i.startReplicas(t, 1)[0]
	eventually(t, "the webhook is called", func() error { return c.deniesBadSpec(t) })
	c.expectVerdict(t, false)
	if failedReads(t, replica, "forbidden") == 0 {
		t.Error("the metric did not rise")
	}
	manifest := c.Command("webhook", "check", "--live", "--kubeconfig", i.kubeconfig, "-")
	c.kubectl(t, "", "create", "clusterrole", "reader", "--verb=get,list", "--resource=zookeeperclusters,customresourcedefinitions").expect(t, 0)
	c.kubectl(t, "", "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--serviceaccount="+installName+":"+installName).expect(t, 0)
	runCommand(t, manifest, text(zk("taken", "spec: {}"))).expectStderr(t, 0, "could not see", "nodes", "forbidden")

	check(t, c.Create(t.Context(), binding.DeepCopy()))
	c.expectVerdict(t, true)
	c.kubectl(t, "", "auth", "can-i", "get", "secrets", "-A", "--as=system:serviceaccount:"+installName+":"+installName).expect(t, 1)
}
