//go:build node && linux

package main

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// operatorManifests are taken from the operator's module, and copied to the cache for use inside.
var operatorManifests = map[string]string{
	"crd.yaml":  "config/crd/bases/zookeeper.pravega.io_zookeeperclusters.yaml",
	"rbac.yaml": "config/rbac/all_ns_rbac.yaml",
}

func installOperator(ctx context.Context) error {
	steps := [][]string{
		{"create", "-f", cached("crd.yaml"), "-f", cached("rbac.yaml"), "-f", source("config/objects.yaml")},
		{"rollout", "status", "deployment/zookeeper-operator", "--timeout=3m"},
	}
	for _, step := range steps {
		kubectl := exec.CommandContext(ctx, controlplane.Tool("kubectl"), append(step, "--kubeconfig="+innerKubeconfig)...)
		output, err := kubectl.CombinedOutput()
		if err != nil {
			return fmt.Errorf("installing the operator: %w\n%s", err, output)
		}
	}
	return nil
}
