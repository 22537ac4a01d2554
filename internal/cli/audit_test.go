package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// serveClusters stands in for an API server that holds these clusters, and no other kind. It returns its kubeconfig.
func serveClusters(t *testing.T, clusters ...[]byte) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/version":
			_, _ = io.WriteString(w, `{"gitVersion": "v1.37.0"}`)
		case path.Base(r.URL.Path) == api.Resource:
			_, _ = fmt.Fprintf(w, `{"kind": "ZookeeperClusterList", "apiVersion": %q, "items": [%s]}`,
				api.V1beta1.APIVersion(), bytes.Join(clusters, []byte(",")))
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	return kubeconfigFor(t, server.URL)
}

func kubeconfigFor(t testing.TB, server string) string {
	const kubeconfig = `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`
	return writeFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(kubeconfig, server))
}

func TestAuditGivesTheDefaultImageAsACreateWould(t *testing.T) {
	const withoutScripts = "--default-image-repository=bitnami/zookeeper"
	for _, c := range []struct{ fragment, flag, want string }{
		{"spec: {}", "--default-image-repository=", ""},
		{"spec: {}", withoutScripts, "image-without-scripts"},
		{"spec: {image: {repository: example.com/own}}", withoutScripts, ""},
		// A digest needs the name of its algorithm, which this repository already has.
		{"spec: {image: {repository: a@sha256}}", "--default-image-tag=" + strings.Repeat("0", 64), ""},
		{"spec: {image: {repository: a@sha256}}", "--default-image-tag=1", "image-reference"},
	} {
		cluster := fixtures.Cluster(c.fragment)
		audited := webhook(t, "", "audit", "-o=json", c.flag, "--kubeconfig", serveClusters(t, cluster)).findings(t)
		created := webhook(t, string(cluster), "check", "-o=json", c.flag, "-").findings(t)
		var rules []string
		for i := range created {
			created[i].File, created[i].Line, created[i].Column = "", 0, 0
			rules = append(rules, created[i].Rule)
		}
		if !slices.Equal(audited, created) || strings.Join(rules, " ") != c.want {
			t.Errorf("%+v:\naudit: %+v\ncheck: %+v", c, audited, created)
		}
	}
}

func TestAuditRefusesSettingsForFiles(t *testing.T) {
	webhook(t, "", "audit", "--rule=unknown-field=warn", "--kubeconfig", serveClusters(t)).expect(t, exitFailed).
		stderrHas(t, "is about files")
}

func named(name, fragment string) []byte {
	return bytes.Replace(fixtures.Cluster(fragment), []byte(`"name":"zk"`), fmt.Appendf(nil, `"name":%q,"namespace":"a"`, name), 1)
}

func serveFleet(t *testing.T) string {
	return "--kubeconfig=" + serveClusters(t,
		named("big", "spec: {replicas: 9}"), named("even", "spec: {replicas: 4}"), named("fine", "spec: {}"),
		named("down", "status: {replicas: 3, metaRootCreated: true}"),
		named("solr", "{metadata: {ownerReferences: [{kind: SolrCloud, name: search, controller: true}]}, spec: {replicas: 6}}"),
		named("ticks", "spec: {config: {initLimit: -1, syncLimit: -1}}"), named("undecodable", "status: {replicas: 3000000000}"),
	)
}

func TestAuditLeadsWithTheWorst(t *testing.T) {
	fleet := serveFleet(t)
	fixtures.Golden(t, "testdata/audit.text", webhook(t, "", "audit", fleet).expect(t, exitDenied).stdout)
	webhook(t, "", "audit", "--warn-only", "--rule=undecodable=off", fleet).
		expect(t, 0).stdoutHas(t, "config-range    warn, downgraded by warn-only  1", "; 1 would be denied without --warn-only")

	asJSON := webhook(t, "", "audit", "-o=json", fleet).expect(t, exitDenied).
		stdoutHas(t, `"owner":"SolrCloud search"`, `"inTrouble":true`)
	var parsed struct {
		Summary []struct {
			Rule, Severity string
			Clusters       int
		}
	}
	const want = "[{undecodable deny 1} {config-range deny 1} {no-quorum warn 1} {even-ensemble warn 2} {large-ensemble warn 1}]"
	if err := json.Unmarshal([]byte(asJSON.stdout), &parsed); err != nil || fmt.Sprint(parsed.Summary) != want {
		t.Errorf("%v: %v", err, parsed.Summary)
	}
	webhook(t, "", "audit", "-o=sarif", fleet).expect(t, exitDenied).stdoutHas(t, `"uri":"namespaces/a/zookeeperclusters/down"`)
}

func TestAuditFilters(t *testing.T) {
	fleet := serveFleet(t)
	for flags, c := range map[string]struct {
		status int
		names  string
	}{
		"--severity=deny":                                  {exitDenied, "undecodable ticks ticks"},
		"--severity=warn":                                  {0, "down even solr big"},
		"--only-rule=no-quorum,large-ensemble":             {0, "down big"},
		"--only-rule=even-ensemble --fail-on=warn":         {exitDenied, "even solr"},
		"--only-rule=even-ensemble --severity=deny":        {0, ""},
		"--only-rule=no-quorum --rule=no-quorum=deny":      {exitDenied, "down"},
		"--only-rule=no-quorum --rule=no-quorum=off":       {0, ""},
		"--only-rule=config-range --only-rule=undecodable": {exitDenied, "undecodable ticks ticks"},
	} {
		var names []string
		args := append([]string{"audit", "-o=json", fleet}, strings.Fields(flags)...)
		for _, f := range webhook(t, "", args...).expect(t, c.status).findings(t) {
			names = append(names, f.Name)
		}
		if strings.Join(names, " ") != c.names {
			t.Errorf("%s: got %v, want %s", flags, names, c.names)
		}
	}
	webhook(t, "", "audit", "--severity=deny", fleet).expect(t, exitDenied).
		stdoutHas(t, "7 clusters checked", "4 other findings filtered out")
	webhook(t, "", "audit", "--only-rule=no-qorum", fleet).expect(t, exitFailed).stderrHas(t, `the nearest is "no-quorum"`)
	webhook(t, "", "audit", "-l", "a in", fleet).expect(t, exitFailed).stderrHas(t, "-l: ")
}

func TestAuditRefusesFlagsThatWouldDoNothing(t *testing.T) {
	for flags, says := range map[string]string{
		"--interval=0s":                        "positive duration",
		"--interval=1m -o=json":                "--output has no effect",
		"--metrics-bind-address=127.0.0.1:1":   "needs --interval",
		"--ask-members-in=Shop":                "not the name of a namespace",
		"--docs-url=docs":                      "--docs-url",
		"--interval=1m --rule=no-qorum=off":    "the nearest is",
		"--interval=1m --kubernetes-version=x": "--kubernetes-version",
	} {
		webhook(t, "", append([]string{"audit", "--kubeconfig", serveClusters(t)}, strings.Fields(flags)...)...).expect(t, exitFailed).
			stderrHas(t, says)
	}
}
