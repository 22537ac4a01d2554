package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const binaryName = "zookeeper-webhook"

// shortName keeps "webhook" working. A hard link survives being moved, but a zip has none, so Windows gets a script.
func shortName(system string) file {
	if system == "windows" {
		return file{name: "webhook.cmd", data: []byte(`@"%~dp0` + binaryName + `.exe" %*` + "\r\n")}
	}
	return file{name: "webhook", mode: 0o755, linkTo: binaryName}
}

func buildArchives(version string, platforms []string, out string) error {
	var checksums []byte
	for _, platform := range platforms {
		system, architecture, _ := strings.Cut(platform, "/")
		files, err := contents(binaryName, version, system, architecture)
		if err != nil {
			return err
		}
		extension, pack := "tar.gz", writeCompressedTar
		if system == "windows" {
			extension, pack = "zip", writeZip
		}
		var archive bytes.Buffer
		name := fmt.Sprintf("zookeeper-webhook_%s_%s_%s.%s", version, system, architecture, extension)
		if err := pack(&archive, append(files, shortName(system))); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o644)
}

// Entries carry no time, so that the same source gives the same bytes.
func writeTar(to io.Writer, files []file) error {
	archive := tar.NewWriter(to)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), Linkname: f.linkTo}
		if f.linkTo != "" {
			header.Typeflag = tar.TypeLink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeCompressedTar(to io.Writer, files []file) error {
	compressed := gzip.NewWriter(to)
	if err := writeTar(compressed, files); err != nil {
		return err
	}
	return compressed.Close()
}

func writeZip(to io.Writer, files []file) error {
	archive := zip.NewWriter(to)
	for _, f := range files {
		entry, err := archive.Create(f.name)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
