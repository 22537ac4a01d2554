package render

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

type chartReader struct {
	*chart
	options *Options
	isWhole bool
}

// read puts a folder or an archive at a prefix, with those of its dependencies that are at hand.
func (c chartReader) read(source, prefix string, repository manifest.Repository, depth int) error {
	if depth > maxChartDepth {
		return broken("its dependencies are nested more than %d deep", maxChartDepth)
	}
	var err error
	if manifest.IsFolder(source) {
		err = c.readFolder(source, prefix, repository, true)
	} else {
		err = c.readFile(source, prefix+".tgz", repository)
	}
	for _, d := range c.metadataAt(prefix).Dependencies {
		if !c.has(prefix, d) {
			err = cmp.Or(err, c.readDependency(d, source, prefix, repository, depth))
		}
	}
	return err
}

func (c chartReader) has(prefix string, d dependency) bool {
	for name := range c.files {
		folder, isChart := strings.CutSuffix(name, manifest.ChartFile)
		if isChart && path.Dir(path.Clean(folder))+"/" == prefix+"charts/" && c.metadataAt(folder).Name == d.Name {
			return true
		}
	}
	return false
}

func (c chartReader) readDependency(d dependency, parent, prefix string, repository manifest.Repository, depth int) error {
	to := prefix + "charts/" + url.PathEscape(d.Name) + "-dependency/"
	if local, isLocal := strings.CutPrefix(d.Repository, "file://"); isLocal {
		if source, err := repository.Resolve(filepath.Join(parent, local)); err == nil {
			return c.read(source, to, repository, depth+1)
		}
	}
	if given := c.options.Charts[d.Name]; given != "" {
		return c.read(given, to, manifest.RepositoryOf(given), depth+1)
	}
	if built := c.builtElsewhere(d, parent, repository); built != "" {
		return c.read(built, to, manifest.Repository{Root: c.options.BorrowFrom}, depth+1)
	}
	c.missing = append(c.missing, d)
	return nil
}

// builtElsewhere returns the work tree's archive of a dependency that git ignores, if it is the same dependency.
func (c chartReader) builtElsewhere(d dependency, parent string, repository manifest.Repository) string {
	relative, err := filepath.Rel(repository.Root, parent)
	if c.options.BorrowFrom == "" || err != nil {
		return ""
	}
	workTree, there := manifest.Repository{Root: c.options.BorrowFrom}, filepath.Join(c.options.BorrowFrom, relative)
	var metadata chartMetadata
	file, _ := workTree.Open(filepath.Join(there, manifest.ChartFile))
	lockThen, _ := repository.Open(filepath.Join(parent, "Chart.lock"))
	lockNow, _ := workTree.Open(filepath.Join(there, "Chart.lock"))
	archives, _ := filepath.Glob(filepath.Join(there, "charts", url.PathEscape(d.Name)+"-[v0-9]*.tgz"))
	if yaml.Unmarshal([]byte(file.Text()), &metadata) != nil || !slices.Contains(metadata.Dependencies, d) || len(archives) != 1 ||
		lockThen.Text() != "" && lockThen.Text() != lockNow.Text() {
		return ""
	}
	return archives[0]
}

// tellingParts are those that show whether a chart can make a cluster.
var tellingParts = []string{manifest.ChartFile, "requirements.yaml", valuesFile, "templates", "charts"}

func (c chartReader) readFolder(folder, prefix string, repository manifest.Repository, isTop bool) (firstErr error) {
	resolved, err := repository.Resolve(folder)
	if err != nil {
		return unreadable(prefix, err)
	}
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return unreadable(prefix, err)
	}
	for _, entry := range entries {
		name, source := entry.Name(), filepath.Join(resolved, entry.Name())
		if c.room.files--; c.room.files < 0 {
			return errChartTooLarge
		}
		switch {
		case strings.HasPrefix(name, ".") && name != ".helmignore":
		case isTop && !c.isWhole && !slices.Contains(tellingParts, name):
		case manifest.IsFolder(source):
			firstErr = cmp.Or(firstErr, c.readFolder(source, prefix+name+"/", repository, false))
		default:
			firstErr = cmp.Or(firstErr, c.readFile(source, prefix+name, repository))
		}
	}
	return firstErr
}

var errChartTooLarge = cannot("the chart has more than %d MiB or %d files: %s", maxChartSize>>20, maxChartFiles, pipeIn)

func unreadable(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return cannot("%s in the chart cannot be read (%v): %s", plaintext.Quote(name), err, pipeIn)
}

func (c chartReader) readFile(source, name string, repository manifest.Repository) error {
	resolved, err := repository.Resolve(source)
	if err != nil {
		return unreadable(name, err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return unreadable(name, errors.New("it is no file"))
	}
	file, err := os.Open(resolved)
	if err != nil {
		return unreadable(name, err)
	}
	defer func() { _ = file.Close() }()
	return c.put(name, file)
}

// put unpacks an archive that is a chart: charts/a-1.0.tgz into the folder charts/a-1.0, and a/.tgz into a.
func (c chartReader) put(name string, from io.Reader) error {
	if base := path.Base(name); base == ".tgz" || strings.HasSuffix(base, ".tgz") && path.Base(path.Dir(name)) == "charts" {
		return c.unpack(strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(name, ".tgz"), "/")+"/", "/"), from)
	}
	content, err := io.ReadAll(io.LimitReader(from, int64(max(c.room.bytes, 0))+1))
	if c.room.bytes -= len(content); c.room.bytes < 0 {
		return errChartTooLarge
	}
	if err != nil {
		return unreadable(name, err)
	}
	if !strings.EqualFold(path.Base(name), schemaFile) {
		c.files[name] = content
	}
	return nil
}

func (c chartReader) unpack(prefix string, from io.Reader) error {
	unzipped, err := gzip.NewReader(from)
	if err != nil {
		return unreadable(prefix, err)
	}
	// This limit counts the entries that are skipped too.
	for archive := tar.NewReader(io.LimitReader(unzipped, 2*maxChartSize)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unreadable(prefix, err)
		}
		if c.room.files--; c.room.files < 0 || strings.Count(prefix, "charts/") > maxChartDepth {
			return errChartTooLarge
		}
		_, name, _ := strings.Cut(header.Name, "/")
		if header.Typeflag == tar.TypeReg && filepath.IsLocal(name) {
			if err := c.put(prefix+path.Clean(name), archive); err != nil {
				return err
			}
		}
	}
}
