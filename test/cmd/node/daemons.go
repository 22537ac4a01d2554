//go:build node && linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// firstDaemons need no kubeconfig.
func firstDaemons() [][]string {
	return [][]string{
		{controlplane.Tool("etcd"), "--data-dir=/run/etcd", "--log-level=warn"},
		{"containerd", "--config=/run/config/containerd.toml"},
		{
			"kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=" + nodeIP, "--advertise-address=" + nodeIP,
			"--cert-dir=" + certificateDir, "--token-auth-file=" + tokenFile, "--authorization-mode=RBAC",
			"--service-cluster-ip-range=10.96.0.0/16", "--service-account-issuer=https://kubernetes.default.svc",
			"--service-account-key-file=" + signingKey, "--service-account-signing-key-file=" + signingKey,
			"--kubelet-preferred-address-types=InternalIP", "--enable-priority-and-fairness=false",
		},
	}
}

func laterDaemons() [][]string {
	const kubeconfig = "--kubeconfig=" + innerKubeconfig
	return [][]string{
		{
			"kube-controller-manager", kubeconfig, "--leader-elect=false", "--secure-port=0", "--root-ca-file=" + serverCertificate,
			"--kube-api-qps=200", "--kube-api-burst=400", "--flex-volume-plugin-dir=/run/volume-plugins",
		},
		{"kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0"},
		{"kubelet", kubeconfig, "--config=/run/config/kubelet.yaml", "--node-ip=" + nodeIP},
		{"kube-proxy", "--config=/run/config/kube-proxy.yaml"},
	}
}

func startDaemons(ctx context.Context, group *errgroup.Group, daemons [][]string) {
	for _, daemon := range daemons {
		group.Go(func() error { return runDaemon(ctx, daemon[0], daemon[1:]) })
	}
}

func runDaemon(ctx context.Context, program string, args []string) error {
	name := filepath.Base(program)
	log, err := os.Create("/var/log/" + name + ".log")
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = log, log
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s has exited", name)
}
