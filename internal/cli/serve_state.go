package cli

import (
	"log/slog"
	"os"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
)

// stateWatcher returns nil if the cluster checks are off, or there is no API server to ask. client may be nil.
func (o *serveOptions) stateWatcher(client *kube.Client) *live.Watcher {
	if !o.clusterChecks {
		return nil
	}
	watcher, err := o.newWatcher(client)
	if err != nil {
		slog.Warn("--cluster-checks has no API server to ask, so each cluster is judged by itself alone", "error", err.Error())
	}
	return watcher
}

func (o *serveOptions) newWatcher(client *kube.Client) (watcher *live.Watcher, err error) {
	if client == nil {
		client, err = o.kube.connect()
		if err != nil {
			return nil, err
		}
	}
	domain := ""
	// With --local, a pod may belong to another Kubernetes cluster than the one it serves.
	if inPod() && !o.local {
		// Without the file the domain is unknown, like any other fact.
		resolvConf, _ := os.ReadFile("/etc/resolv.conf")
		domain = live.DomainOf(string(resolvConf))
	}
	return live.NewWatcher(client.Config, domain)
}
