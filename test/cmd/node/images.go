//go:build node && linux

package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

const operatorModule = "github.com/pravega/zookeeper-operator"

// buildImages fills the cache with all that the registry serves. It runs on the host, where Go can fetch modules.
func buildImages(ctx context.Context) error {
	if err := os.MkdirAll(cached(""), 0o755); err != nil {
		return err
	}
	// The release command depends on the operator's module, so this also downloads it.
	if err := runBuildStep(ctx, "make", "--silent", "image", "IMAGE="+webhookImage); err != nil {
		return err
	}
	operatorSource, err := controlplane.ModuleFile(operatorModule, "")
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
	for _, image := range standins.All {
		if err := buildZooKeeper(ctx, image); err != nil {
			return err
		}
	}
	return nil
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

func buildZooKeeper(ctx context.Context, image standins.Image) error {
	layer, err := zookeeperLayer(image)
	if err != nil || isPresent(layer) {
		return err
	}
	fmt.Printf("Building the stand-in for %s, once: under a minute.\n", image.Reference())
	module, err := downloadModule(ctx, operatorModule+"@"+image.Scripts)
	if err != nil {
		return err
	}
	jars, err := image.Jars(ctx)
	if err != nil {
		return err
	}
	return runBuildStep(ctx, "bash", source("image/build.sh"), layer, image.Publisher, controlplane.JavaHome(image.Java),
		jars, filepath.Join(module, "docker", "bin"), image.JavaHome, image.InstallDir())
}

// downloadModule returns the folder of a version that go.mod need not name.
func downloadModule(ctx context.Context, version string) (string, error) {
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", version)
	// Outside any module, this changes no go.sum.
	download.Dir = os.TempDir()
	output, err := download.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", download, err, output)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(output, &module)
	return module.Dir, err
}

// zookeeperLayer is named after its sources, so that an edit of one builds it again.
func zookeeperLayer(image standins.Image) (string, error) {
	paths, err := filepath.Glob(source("image/*"))
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	digest.Write(fmt.Append(nil, image))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		digest.Write(content)
	}
	return cached(fmt.Sprintf("%s-%.6x.tar.gz", image.Name, digest.Sum(nil))), nil
}

func runBuildStep(ctx context.Context, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdout, command.Stderr = controlplane.Root(), os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}
