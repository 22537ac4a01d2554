// Command release builds the container image and the release archives, with no Docker daemon.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || args[0] != "image" && args[0] != "archives" {
		return errors.New("usage: release image|archives [flags]")
	}
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	version := flags.String("version", "", `what "webhook version" prints`)
	out := flags.String("out", "", "folder for the results")
	architectures := flags.String("arch", "", "the image's architectures, with commas between")
	name := flags.String("name", "", "the image's name and tag")
	push := flags.Bool("push", false, "push the image with Docker's stored credentials, instead of writing tarballs")
	platforms := flags.String("platforms", "", "the archives' OS/ARCH pairs, with commas between")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	if args[0] == "image" {
		return buildImage(*version, *name, strings.Split(*architectures, ","), *out, *push)
	}
	return buildArchives(*version, strings.Split(*platforms, ","), *out)
}

// file is one entry of a layer or an archive.
type file struct {
	name string
	mode os.FileMode
	data []byte
	// linkTo makes it another name of an earlier file.
	linkTo string
}

// contents compiles a static binary of that name, and adds the licence.
func contents(name, version, system, architecture string) ([]file, error) {
	dir, err := os.MkdirTemp("", "release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary := file{name: name, mode: 0o755}
	if system == "windows" {
		binary.name += ".exe"
	}
	fmt.Printf("Compiling for %s/%s. The first time takes about 5 minutes on two cores.\n", system, architecture)
	path := filepath.Join(dir, binary.name)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X "+releaseVariable+"="+version, "-o", path, "./cmd/webhook")
	build.Dir, build.Stderr = controlplane.Root(), os.Stderr
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	if err := build.Run(); err != nil {
		return nil, err
	}
	binary.data, err = os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile(filepath.Join(controlplane.Root(), "LICENSE"))
	return []file{binary, {name: "LICENSE", mode: 0o644, data: licence}}, err
}

const releaseVariable = "github.com/zookeeper-webhook/zookeeper-webhook/internal/cli.release"
