package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func buildImage(version, imageName string, architectures []string, out string, push bool) error {
	tag, err := name.NewTag(imageName)
	if err != nil {
		return err
	}
	if _, err := name.NewTag(imageName, name.StrictValidation); err != nil && push {
		return fmt.Errorf("to push, IMAGE must be REGISTRY/NAME:TAG: %w", err)
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, architecture := range architectures {
		image, err := imageFor(version, architecture)
		if err != nil {
			return err
		}
		platform := &v1.Platform{OS: "linux", Architecture: architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
		if !push {
			path := filepath.Join(out, "image-"+architecture+".tar")
			if err := tarball.WriteToFile(path, tag, image); err != nil {
				return err
			}
			fmt.Println(path)
		}
	}
	if !push {
		return nil
	}
	fmt.Println("Pushing", tag)
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Println("Its digest is", digest)
	return os.WriteFile(filepath.Join(out, "image-digest.txt"), fmt.Appendln(nil, digest), 0o644)
}

func imageFor(version, architecture string) (v1.Image, error) {
	files, err := contents("webhook", version, "linux", architecture)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	if err := writeTar(&packed, files); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil })
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		// runAsNonRoot can only be checked for a numeric user.
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"/webhook"}, Cmd: []string{"serve"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
