package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
)

// chartServer is both a chart repository and an OCI registry, on loopback.
type chartServer struct {
	host     string
	requests atomic.Int32
}

// startChartServer serves the chart "zookeeper". Version 1.0.0 has five members, 1.1.0 has seven, and 2.0.0 has three.
func startChartServer(t *testing.T, r gitRepository) *chartServer {
	s, folder, routes := &chartServer{}, t.TempDir(), http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	routes.Handle("/", http.FileServer(http.Dir(folder)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.requests.Add(1)
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	s.host, r.dir = server.Listener.Addr().String(), folder
	for version, size := range map[string]string{"1.0.0": "5", "1.1.0": "7", "2.0.0": "3"} {
		r.write(t, map[string]string{
			"chart/Chart.yaml":        "{apiVersion: v2, name: zookeeper, version: " + version + "}",
			"chart/templates/zk.yaml": ordersHead + strings.Replace(ordersSpec, "3", size, 1),
		})
		r.run(t, "helm package chart && helm push --plain-http zookeeper-"+version+".tgz oci://"+s.host+"/charts").expect(t, 0)
	}
	r.run(t, "helm repo index .").expect(t, 0)
	return s
}

func fluxSource(kind, spec string) string {
	return "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: " + kind + "\nmetadata: {name: upstream, namespace: kafka}\nspec: " + spec + "\n"
}

// remoteCharts has each way to name a chart that the repository lacks.
var remoteCharts = map[string]struct{ file, text string }{
	"Flux, a repository": {"a.yaml", helmRelease("zookeeper, version: VERSION", "") + fluxSource("HelmRepository", "{url: 'http://HOST'}")},
	"Flux, a registry": {
		"a.yaml", helmRelease("zookeeper, version: VERSION", "") + fluxSource("HelmRepository", "{type: oci, insecure: true, url: 'oci://HOST/charts'}"),
	},
	"Flux, an OCIRepository": {
		"a.yaml", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: orders, namespace: kafka}\n" +
			"spec: {chartRef: {kind: OCIRepository, name: upstream}}\n" + fluxSource("OCIRepository", "{url: 'oci://HOST/charts/zookeeper', ref: {tag: VERSION}}"),
	},
	"Argo CD, a repository": {"a.yaml", application("  source: {repoURL: 'http://HOST', chart: zookeeper, targetRevision: VERSION}\n")},
	"Argo CD, a registry":   {"a.yaml", application("  source: {repoURL: 'HOST/charts', chart: zookeeper, targetRevision: VERSION}\n")},
	"a dependency, a repository": {
		"app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: zookeeper, version: VERSION, repository: 'http://HOST'}]}",
	},
	"a dependency, a registry": {
		"app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: zookeeper, version: VERSION, repository: 'oci://HOST/charts'}]}",
	},
	"listed, a repository": {".zookeeper-webhook.yaml", "releases: [{name: orders, chart: zookeeper, version: VERSION, repository: 'http://HOST'}]"},
	"listed, a registry":   {".zookeeper-webhook.yaml", "releases: [{name: orders, chart: 'oci://HOST/charts/zookeeper', version: VERSION}]"},
}

func TestAChartUpgradeIsPlannedFromPulledCharts(t *testing.T) {
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		named, other := startChartServer(t, r), startChartServer(t, r)
		for name, form := range remoteCharts {
			t.Run(name, func(t *testing.T) {
				cache := "XDG_CACHE_HOME=" + t.TempDir()
				use := func(s *chartServer, version string) {
					s.requests.Store(0)
					r.write(t, map[string]string{form.file: strings.NewReplacer("HOST", s.host, "VERSION", version).Replace(form.text)})
				}
				plan := func(args string) outcome {
					return r.run(t, "webhook plan --base HEAD --fail-on delete-disks "+args, cache)
				}
				expectNoRequest := func(s *chartServer, why string) {
					if s.requests.Load() > 0 {
						t.Errorf("the server is contacted, although %s", why)
					}
				}
				// To mention a URL is not to name it as a source of charts.
				r.run(t, "rm -rf ./* .zookeeper-webhook.yaml").expect(t, 0)
				r.write(t, map[string]string{"links.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: links}, data: {url: 'http://" + other.host + "'}}"})
				use(named, "1.0.0")
				r.run(t, "git add -A && git commit -qm first").expect(t, 0)

				use(named, "2.0.0")
				plan("").withStderr(t, "--pull-charts").
					expect(t, 1, "incomplete")
				expectNoRequest(named, "the flag is missing")
				plan("--pull-charts").expect(t, 1, "data-orders-3 and data-orders-4 are deleted", "1 to update")
				use(named, "2.0.0")
				plan("--pull-charts").expect(t, 1, "data-orders-3 and data-orders-4 are deleted")
				expectNoRequest(named, "both versions are in the cache")
				use(named, "1.1.0")
				plan("--pull-charts").expect(t, 0, "from 5 to 7")
				use(named, "9.0.0")
				plan("--pull-charts").withStderr(t, "cannot be pulled").
					expect(t, 1, "incomplete")
				use(other, "1.1.0")
				plan("--pull-charts").withStderr(t, "a URL that the base does not name").
					expect(t, 1, "incomplete")
				expectNoRequest(other, "only the branch names it")
			})
		}
	})
}

func TestANewReleaseIsPulledFromASourceThatTheBaseHas(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	server := startChartServer(t, r)
	r.write(t, map[string]string{"source.yaml": fluxSource("HelmRepository", "{url: 'http://"+server.host+"/'}")})
	r.run(t, "git add -A && git commit -qm source").expect(t, 0)
	r.write(t, map[string]string{"a.yaml": helmRelease("zookeeper, version: 1.x", "")})
	r.run(t, "webhook plan --base HEAD --fail-on delete-disks --pull-charts").expect(t, 0, "1 to create")
	r.run(t, "webhook check --pull-charts .").expect(t, 0, "1 cluster checked")
}
