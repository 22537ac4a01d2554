//go:build node

package node

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	kubeclient "github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/alerts"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// The chart's webhook gets every write, so this runs before the parallel scenarios, and alone.
func TestTheMonitorAlertsOnASplitBrain(t *testing.T) {
	e := formed(t, quickProbes, replicas(3))
	home := createNamespace(t, "webhook-", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	helm := func(args ...string) string {
		return mustRunTool(t, "helm", append(args, "--namespace="+home, "--timeout=2m")...)
	}
	helm("install", release, "config/webhook/chart", "--wait", "--set=replicas=1,namespaceSelector=null",
		"--set=monitor.enabled=true,monitor.interval=5s,monitor.askMembersIn={"+namespace+"}")
	t.Cleanup(func() {
		t.Log(runTool("kubectl", "logs", "--namespace="+home, "deployment/"+release+"-monitor", "--tail=30"))
		helm("uninstall", release, "--wait")
	})
	if said := helm("test", release, "--logs"); !strings.Contains(said, "The API server calls the webhook.") {
		t.Error(said)
	}
	p := startPrometheus(t, forward(t, home, release), forward(t, home, release+"-monitor"))
	e.patience += 3 * time.Minute
	await := func(query string) { check(t, e.await(query, func() bool { return len(p.query(query)) > 0 })) }
	ofEnsemble := fmt.Sprintf("{resource_name=%q}", e.name)
	sound := "zookeeper_webhook_cluster_survives_losses" + ofEnsemble + " == 1 and on () zookeeper_webhook_called == 1"
	await(sound)

	t.Log("A roll costs the ensemble its spare member for a while, and fires nothing.")
	e.edit(restartFor("monitor"))
	e.mustWork()
	await(sound)
	await("min_over_time(zookeeper_webhook_cluster_survives_losses" + ofEnsemble + "[1h]) == 0")
	const everFired = `max_over_time(ALERTS{alertstate="firing"}[1h])`
	if fired := p.query(everFired + ` or max_over_time(ALERTS{alertname=~"ZookeeperSplitBrain|ZookeeperEnsembleDown"}[1h])`); len(fired) > 0 {
		t.Errorf("these have fired, or were about to: %v", fired)
	}

	e.splitBrain()
	splitBrain := `ALERTS{alertname="ZookeeperSplitBrain", alertstate="firing"}`
	await(splitBrain)
	queries, err := alerts.DashboardQueries()
	check(t, err)
	for name, query := range queries {
		if len(p.query(query)) == 0 {
			t.Errorf("the dashboard's %s shows nothing", name)
		}
	}

	e.follow("Recover from a split brain", walk{as: "TestProcedureRecoverFromASplitBrain", mayFail: "webhook status $ZK -n $NS"})
	e.isSound()
	await(sound + " unless on () " + splitBrain)
	if fired := p.query(everFired); len(fired) != 1 {
		t.Errorf("only the split brain should have fired: %v", fired)
	}
	if failed := p.query("prometheus_rule_evaluation_failures_total > 0 or zookeeper_webhook_audits_total{result='failure'} > 0"); len(failed) > 0 {
		t.Errorf("these have failed: %v", failed)
	}
}

func freePort(t *testing.T) string {
	ports, err := controlplane.FreePorts(1)
	check(t, err)
	return ports[0]
}

func startUntilTheEnd(t *testing.T, command *exec.Cmd) {
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}

// forward returns an address on loopback for a Deployment's metrics.
func forward(t *testing.T, namespace, deployment string) string {
	port := freePort(t)
	startUntilTheEnd(t, exec.Command(controlplane.Tool("kubectl"), "port-forward", "--kubeconfig="+kubeconfig, "--address=127.0.0.1",
		"--namespace="+namespace, "deployment/"+deployment, port+":metrics"))
	return "127.0.0.1:" + port
}

// prometheus is a real server on loopback, with the shipped alerts unchanged.
type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, targets ...string) prometheus {
	dir, p := t.TempDir(), prometheus{t, "127.0.0.1:" + freePort(t)}
	shipped, err := alerts.Shipped()
	check(t, err)
	rules, err := json.Marshal(shipped)
	check(t, err)
	config := fmt.Sprintf(`{global: {scrape_interval: 2s, evaluation_interval: 2s}, rule_files: [rules.json],
  scrape_configs: [{job_name: all, static_configs: [{targets: ["%s"]}]}]}`, strings.Join(append(targets, p.address), `", "`))
	check(t, os.WriteFile(filepath.Join(dir, "rules.json"), rules, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "prometheus.yaml"), []byte(config), 0o600))
	server := exec.Command("prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address="+p.address)
	server.Dir = dir
	startUntilTheEnd(t, server)
	check(t, kubeclient.Eventually(t.Context(), time.Minute, func(context.Context) error {
		_, err := p.try("up")
		return err
	}))
	return p
}

// sample has the labels of one series of a result.
type sample struct{ Metric map[string]string }

func (p prometheus) query(expression string) []sample {
	p.t.Helper()
	samples, err := p.try(expression)
	check(p.t, err)
	return samples
}

func (p prometheus) try(expression string) ([]sample, error) {
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {expression}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Error string
		Data  struct{ Result []sample }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		return nil, fmt.Errorf("%s: %s %w", expression, answer.Error, err)
	}
	return answer.Data.Result, nil
}
