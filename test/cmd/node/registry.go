//go:build node && linux

package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/sync/errgroup"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// webhookImage is what the chart names by default.
const webhookImage = "zookeeper-webhook:0.5.0"

// configOf has the variables, volumes and command that the real images inherit from the official one.
func configOf(image standins.Image) v1.Config {
	return v1.Config{
		WorkingDir: image.InstallDir(),
		Volumes:    map[string]struct{}{"/data": {}, "/datalog": {}, "/logs": {}},
		Env: []string{
			"PATH=" + image.JavaHome + "/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:" + image.InstallDir() + "/bin",
			"JAVA_HOME=" + image.JavaHome, "ZOOCFGDIR=/conf", "ZOO_LOG_DIR=/logs",
		},
		Entrypoint: []string{"/entrypoint.sh"},
		Cmd:        []string{"zkServer.sh", "start-foreground"},
	}
}

// startRegistry serves every image from memory. containerd takes it for the default registry.
func startRegistry(group *errgroup.Group) error {
	listener, err := net.Listen("tcp", registryAddress)
	if err != nil {
		return err
	}
	group.Go(func() error { return http.Serve(listener, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) })

	zookeeper, err := zookeeperLayer(standins.Default)
	if err != nil {
		return err
	}
	const operator = "/run/operator.tar"
	if err := exec.Command("tar", "-cf", operator, "-C", cached(""), "zookeeper-operator").Run(); err != nil {
		return fmt.Errorf("packing the operator: %w", err)
	}
	const nothing = "/run/empty.tar"
	if err := exec.Command("tar", "-cf", nothing, "--files-from=/dev/null").Run(); err != nil {
		return fmt.Errorf("packing an empty layer: %w", err)
	}
	type standIn struct {
		name, layer string
		config      v1.Config
	}
	standIns := []standIn{
		// All that matters about the official image is that it lacks the operator's scripts.
		{"library/zookeeper:3.9.3", nothing, v1.Config{}},
		{"library/pause:node", zookeeper, v1.Config{Entrypoint: []string{"/usr/bin/sleep", "infinity"}}},
		{"pravega/zookeeper-operator:0.2.15", operator, v1.Config{Entrypoint: []string{"/zookeeper-operator"}}},
	}
	for _, image := range standins.All {
		layer, err := zookeeperLayer(image)
		if err != nil {
			return err
		}
		standIns = append(standIns, standIn{image.Reference(), layer, configOf(image)})
	}
	for _, standIn := range standIns {
		image, err := imageOfLayer(standIn.layer, standIn.config)
		if err != nil {
			return err
		}
		if err := push(standIn.name, image); err != nil {
			return err
		}
	}
	webhook, err := tarball.ImageFromPath(filepath.Join(controlplane.Root(), "dist", "image-"+runtime.GOARCH+".tar"), nil)
	if err != nil {
		return err
	}
	return push("library/"+webhookImage, webhook)
}

func imageOfLayer(path string, config v1.Config) (v1.Image, error) {
	layer, err := tarball.LayerFromFile(path, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: config,
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func push(imageName string, image v1.Image) error {
	tag, err := name.NewTag(registryAddress + "/" + imageName)
	if err != nil {
		return err
	}
	return remote.Write(tag, image)
}
