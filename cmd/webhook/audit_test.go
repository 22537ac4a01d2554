package main

import (
	"bytes"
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
	const kubeconfig = `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`
	return writeFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(kubeconfig, server.URL))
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
	webhook(t, "", "audit", "--rule=unknown-field=warn", "--kubeconfig", serveClusters(t)).expect(t, exitFailed, "is about files")
}
