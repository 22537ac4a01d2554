package main

import (
	"archive/tar"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func release(t *testing.T, args ...string) (out string) {
	out = t.TempDir()
	if err := run(append(args, "-version=1.2.3", "-out="+out)); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestTheImageRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the image's binary runs only on Linux")
	}
	out := release(t, "image", "-arch="+runtime.GOARCH, "-name=zookeeper-webhook:1.2.3")
	image := must(tarball.ImageFromPath(filepath.Join(out, "image-"+runtime.GOARCH+".tar"), nil))
	config := must(image.ConfigFile()).Config
	root, layers := t.TempDir(), tar.NewReader(mutate.Extract(image))
	for header, err := layers.Next(); err == nil; header, err = layers.Next() {
		if err := os.WriteFile(filepath.Join(root, header.Name), must(io.ReadAll(layers)), header.FileInfo().Mode()); err != nil {
			t.Fatal(err)
		}
	}
	entrypoint := filepath.Join(root, config.Entrypoint[0])
	if config.User != "65532:65532" || must(elf.Open(entrypoint)).Section(".interp") != nil {
		t.Errorf("the image runs as %q, or its binary is not static", config.User)
	}
	must(controlplane.WriteCertificate(root))
	serve := exec.Command(entrypoint, append(config.Cmd, "--cert-dir=.", "--shutdown-delay=0s")...)
	serve.Dir, serve.Env = root, []string{}
	server := must(controlplane.StartServer(serve))
	status := server.Stop()
	if status != 0 || !strings.Contains(server.Log(), `"version":"1.2.3"`) {
		t.Error(server.Log())
	}

	t.Setenv("DOCKER_CONFIG", t.TempDir())
	own := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer own.Close()
	reference := strings.TrimPrefix(own.URL, "http://") + "/team/webhook:1.2.3"
	release(t, "image", "-arch="+runtime.GOARCH, "-push", "-name="+reference)
	platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
	pushed := must(remote.Image(must(name.ParseReference(reference)), platform))
	if must(pushed.ConfigName()) != must(image.ConfigName()) {
		t.Error("the pushed image differs from the tarball")
	}
}

func TestArchives(t *testing.T) {
	out := release(t, "archives", "-platforms="+runtime.GOOS+"/"+runtime.GOARCH)
	archive := "zookeeper-webhook_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(out, archive)))), archive)
	if got := string(must(os.ReadFile(filepath.Join(out, "checksums.txt")))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	unpacked, installed := t.TempDir(), t.TempDir()
	must(exec.Command("tar", "-xzf", filepath.Join(out, archive), "-C", unpacked).Output())
	if must(os.Stat(filepath.Join(out, archive))).Size() > must(os.Stat(filepath.Join(unpacked, "webhook"))).Size()/2 {
		t.Error("the archive is large enough to hold the binary twice")
	}
	for _, name := range []string{"webhook", "zookeeper-webhook"} {
		moved := filepath.Join(installed, name)
		if err := os.Rename(filepath.Join(unpacked, name), moved); err != nil {
			t.Fatal(err)
		}
		if help := string(must(exec.Command(moved, "--help").Output())); !strings.Contains(help, "\n  "+name+" check ") {
			t.Errorf("%s says:\n%s", name, help)
		}
	}
}
