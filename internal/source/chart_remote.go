package source

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// remoteChart is a chart in a chart repository or a registry.
type remoteChart struct {
	name, version, url string
	// source names the object that has the URL, if that object was not found.
	source string
	// isWholeURL is set if the URL ends in the chart's name.
	isWholeURL, isInsecure bool
}

// substitute records that a local chart was rendered instead of a remote chart.
type substitute struct {
	wanted remoteChart
	given  digest
}

func (was substitute) hidesChangeTo(now substitute) bool {
	return was.given == now.given && was.wanted.name == now.wanted.name && was.wanted != now.wanted
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$|^sha256:\w+$`)

// givenChart returns the chart that --chart names. The base commit has its own version of the chart, unless git does
// not track the chart.
func (s *side) givenChart(name string) *chart {
	path, files := s.Charts[name], s.fs
	if _, _, err := files.resolve(path); err != nil {
		files = disk{}
	}
	return s.treeOf(files, path).chartAt(path, false)
}

// remoteChart returns the first available of: the chart from --chart, the pulled chart, and the only chart with that
// name in the paths. The result is nil if none is available.
func (t *target) remoteChart(wanted remoteChart) *chart {
	var c *chart
	switch t.urls.Insert(withoutScheme(wanted.url)); {
	case t.Charts[wanted.name] != "":
		c = t.givenChart(wanted.name)
	case t.PullCharts && wanted.url != "" && t.has(mentions):
		path, err := t.pull(wanted)
		if t.fail(err); err != nil {
			return nil
		}
		return t.withDependencies(t.treeOf(disk{}, path).chartAt(path, false))
	case len(t.chartsByName[wanted.name]) == 1:
		c = t.chartsByName[wanted.name][0]
	default:
		remedy := "pass --pull-charts, or "
		if wanted.url == "" {
			remedy = "its URL is unknown too, so pass "
		}
		t.fail(unsupported("the chart %s is not in the repository: %s%s", plaintext.Quote(wanted.name), remedy, chartFlag(wanted.name, "DIR")))
		return nil
	}
	t.substitutes = append(t.substitutes, substitute{wanted, digest{}.with(c.Version)})
	if exactVersion.MatchString(wanted.version) && strings.TrimPrefix(wanted.version, "v") != strings.TrimPrefix(c.Version, "v") {
		t.notes = append(t.notes, fmt.Sprintf("%s asks for version %s of its chart, and was rendered with %s",
			cmp.Or(t.name(), t.file()), plaintext.Clip(wanted.version, maxName), plaintext.Quote(c.Version)))
	}
	return t.withDependencies(c)
}

func withoutScheme(url string) string {
	return strings.TrimSuffix(strings.TrimPrefix(url, "oci://"), "/")
}

// takesChartsFrom reports whether a target uses a URL, or a source of Flux has it. It waits for the side's discovery.
func (s *side) takesChartsFrom(url string) bool {
	<-s.discovered
	isSource := func(o *manifest.Object) bool {
		return slices.Contains([]string{"HelmRepository", "OCIRepository"}, o.GetKind()) && withoutScheme(stringAt(o, "spec.url")) == url
	}
	return s.urls.Has(url) || slices.ContainsFunc(s.scanned, func(f scanned) bool {
		if f.traits&referents == 0 || !strings.Contains(f.content().Text(), url) {
			return false
		}
		objects, _ := s.mappings(f.content())
		return slices.ContainsFunc(objects, isSource)
	})
}

var chartName = regexp.MustCompile(`^\w[\w-]*([./][\w-]+)*$`)

// pull returns the archive of a chart. One of an exact version stays in the user's cache.
func (s *side) pull(wanted remoteChart) (string, error) {
	quoted := plaintext.Quote(wanted.name)
	if s.commit != nil && !s.isOld && !s.other.takesChartsFrom(withoutScheme(wanted.url)) {
		return "", unsupported("the chart %s comes from a URL that the base does not name, so it is not pulled: add that source in a change of its own, "+
			"or pass %s", quoted, chartFlag(wanted.name, "DIR"))
	}
	args := []string{"--version=" + wanted.version, "--repo=" + wanted.url, "--", wanted.name}
	// Argo CD names a registry without a scheme.
	if address := withoutScheme(wanted.url); !strings.Contains(address, "://") {
		if !wanted.isWholeURL {
			address += "/" + wanted.name
		}
		if args = []string{args[0], "--", "oci://" + address}; strings.HasPrefix(wanted.version, "sha256:") {
			args = []string{"--", "oci://" + address + "@" + wanted.version}
		}
	} else if !strings.HasPrefix(address, "http") {
		return "", unsupported("the chart %s needs a plugin of Helm to be pulled: pass %s", quoted, chartFlag(wanted.name, "DIR"))
	}
	if !chartName.MatchString(wanted.name) {
		return "", broken("%s is not the name of a chart", quoted)
	}
	key := digest{}.with(args...)
	return once(s.run, key, func() (string, error) {
		cache, noCache := os.UserCacheDir()
		cached := filepath.Join(cache, "zookeeper-webhook", "charts", fmt.Sprintf("%x.tgz", key))
		isCached := noCache == nil && exactVersion.MatchString(wanted.version)
		if _, err := os.Stat(cached); err == nil && isCached {
			return RealPath(cached), nil
		}
		archive, err := s.download(wanted, args)
		if failed, is := errors.AsType[*toolError](err); is {
			return "", unsupported("the chart %s cannot be pulled, since %s", quoted, failed.describe("", "", "helm pull for that chart and version"))
		}
		if err == nil && isCached {
			// A cache that cannot be written costs only time.
			_ = copyInto(cached, archive)
		}
		return archive, err
	})
}

func (s *side) download(wanted remoteChart, args []string) (string, error) {
	folder, err := s.Workspace.fill(func(*os.Root) error { return nil })
	if err != nil {
		return "", err
	}
	pull := func(isPlain bool) error {
		_, err := s.helm(folder, "the chart "+plaintext.Quote(wanted.name), maxPullTime, nil, append([]string{"pull", fmt.Sprint("--plain-http=", isPlain)}, args...)...)
		return err
	}
	// A registry on this machine seldom has TLS, and only Flux has a field to say so.
	address, _ := url.Parse("oci://" + withoutScheme(wanted.url))
	if err = pull(wanted.isInsecure); err != nil && address != nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()) {
		err = pull(true)
	}
	archives, _ := filepath.Glob(filepath.Join(folder, "*.tgz"))
	if err != nil || len(archives) != 1 {
		return "", cmp.Or(err, unsupported("helm has pulled no archive for the chart %s", plaintext.Quote(wanted.name)))
	}
	return archives[0], nil
}

// copyInto never leaves half a file, which another run might read.
func copyInto(path, from string) error {
	content, err := os.ReadFile(from)
	partial := fmt.Sprint(path, ".", os.Getpid())
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(partial, content, 0o600)); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
