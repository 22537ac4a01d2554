//go:build node && linux

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// buildImages fills the cache with all that the registry serves. It runs on the host, where Go can fetch modules.
func buildImages(ctx context.Context) error {
	if err := os.MkdirAll(cached(""), 0o755); err != nil {
		return err
	}
	// The release command depends on the operator's module, so this also downloads it.
	if err := runBuildStep(ctx, "make", "--silent", "image", "IMAGE="+webhookImage); err != nil {
		return err
	}
	operatorSource, err := controlplane.ModuleFile("github.com/pravega/zookeeper-operator", "")
	if err != nil {
		return err
	}
	for name, path := range operatorManifests {
		if err := runBuildStep(ctx, "install", "-m644", filepath.Join(operatorSource, path), cached(name)); err != nil {
			return err
		}
	}
	if err := buildOperator(ctx, operatorSource); err != nil {
		return err
	}
	return buildZooKeeper(ctx, operatorSource)
}

// The operator's main package compiles only with the versions in its own go.mod.
func buildOperator(ctx context.Context, operatorSource string) error {
	if isPresent(cached("zookeeper-operator")) {
		return nil
	}
	fmt.Println("Building the operator, once: about 2 minutes on two cores.")
	return runBuildStep(ctx, "env", "CGO_ENABLED=0",
		"go", "-C", operatorSource, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", cached("zookeeper-operator"))
}

func buildZooKeeper(ctx context.Context, operatorSource string) error {
	layer, err := zookeeperLayer()
	if err != nil || isPresent(layer) {
		return err
	}
	fmt.Println("Building the ZooKeeper image, once: under a minute.")
	return runBuildStep(ctx, "bash", source("image/build.sh"), operatorSource, layer)
}

// zookeeperLayer is named after its sources, so that an edit of one builds it again.
func zookeeperLayer() (string, error) {
	paths, err := filepath.Glob(source("image/*"))
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		digest.Write(content)
	}
	return cached(fmt.Sprintf("zookeeper-%.6x.tar.gz", digest.Sum(nil))), nil
}

func runBuildStep(ctx context.Context, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdout, command.Stderr = controlplane.Root(), os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}
