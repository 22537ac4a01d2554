//go:build node && linux

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// These addresses exist only inside the namespaces. The files in config/ repeat them.
const (
	nodeIP           = "10.244.0.1"
	apiServerAddress = nodeIP + ":6443"
	registryAddress  = "127.0.0.1:5000"
)

// runInside runs the daemons and the stand-ins until one of them fails.
func runInside(ctx context.Context) error {
	// The first file after the standard three is the host's socket.
	socket := os.NewFile(3, "door")
	door, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	if err := socket.Close(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return relayToAPIServer(door) })
	group.Go(func() error { return bringUp(ctx, group, door.Addr().String()) })
	<-ctx.Done()
	return context.Cause(ctx)
}

func bringUp(ctx context.Context, group *errgroup.Group, hostAddress string) error {
	began := time.Now()
	token, err := writeCredentials()
	if err != nil {
		return err
	}
	startDaemons(ctx, group, firstDaemons())
	if err := startRegistry(group); err != nil {
		return err
	}
	clients, err := awaitAPIServer(ctx, token)
	if err != nil {
		return err
	}
	startDaemons(ctx, group, laterDaemons())
	if err := startStandIns(ctx, group, clients); err != nil {
		return err
	}
	if err := installOperator(ctx); err != nil {
		return err
	}
	fmt.Printf("The node and the operator are ready after %.0f s.\n", time.Since(began).Seconds())
	// The host waits for this file.
	return writeKubeconfig(filepath.Join("/var/lib", hostKubeconfigName), hostAddress, token)
}

func startStandIns(ctx context.Context, group *errgroup.Group, clients kubernetes.Interface) error {
	shared := informers.NewSharedInformerFactory(clients, 0)
	names := nameServer{shared.Core().V1().Services().Lister(), shared.Discovery().V1().EndpointSlices().Lister()}
	if err := provisionClaims(ctx, clients, shared.Core().V1().PersistentVolumeClaims().Informer()); err != nil {
		return err
	}
	shared.Start(ctx.Done())
	group.Go(names.serve)
	return nil
}

func relayToAPIServer(door net.Listener) error {
	for {
		outer, err := door.Accept()
		if err != nil {
			return err
		}
		go relay(outer)
	}
}

func relay(outer net.Conn) {
	defer func() { _ = outer.Close() }()
	inner, err := net.Dial("tcp", apiServerAddress)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}
