package source

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

const (
	valuesFile, requirementsFile = "values.yaml", "requirements.yaml"
	// Helm itself takes charts of up to 100 MiB, with files of up to 5 MiB.
	maxChartSize, maxChartFile, maxChartFiles, maxChartDepth = 64 << 20, 5 << 20, 20_000, 5
)

// chart holds the metadata and the digest of a Helm chart. Helm gets only a copy with unpacked subcharts, because Helm
// would follow any symbolic link, and would download whatever a values.schema.json refers to.
type chart struct {
	chartMetadata
	inputs
	// parts has the chart itself, and then the dependencies that are not within it.
	parts []chartPart
	// own has the files in the repository that only Helm can read, and keys the top-level keys of its values.
	own, keys   []string
	missing     []string
	substitutes []substitute
	templates   map[string]manifest.Template
	// conditions has Helm's flags for what a cluster's template asks about the Kubernetes cluster or the release.
	conditions []string
	err        error
}

type chartMetadata struct {
	Name, Version, Type string
	Dependencies        []dependency
}

type dependency struct{ Name, Version, Repository string }

// chartPart is a folder or an archive, which goes at a prefix of the copy.
type chartPart struct {
	tree         *tree
	path, prefix string
}

type chartKey struct {
	path  string
	pulls bool
}

// chartAt reads each chart once. With pulls, it fetches the missing dependencies if the user allows that.
func (t *tree) chartAt(path string, pulls bool) *chart {
	key := chartKey{path, pulls && t.PullCharts}
	if t.charts[key] == nil {
		c := &chart{templates: map[string]manifest.Template{}}
		t.charts[key] = c
		c.add(chartPart{t, path, ""}, key.pulls)
		c.markStock()
	}
	return t.charts[key]
}

// withDependencies pulls only for a target that matters.
func (t *target) withDependencies(c *chart) *chart {
	return c.parts[0].tree.chartAt(c.parts[0].path, c.missing != nil && (t.has(mentions) || c.has(mentions)))
}

var (
	valuesRead = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	apiAsked   = regexp.MustCompile(`APIVersions\.Has\s+"([\w./-]+)"`)
	// readByHelm matches the files of a chart that Helm itself reads.
	readByHelm = regexp.MustCompile(`^(charts/[^/]+/)*(Chart\.(yaml|lock)|requirements\.yaml|values\.yaml|values\.schema\.json|(templates|crds)/.*)$`)
)

func (c *chart) add(part chartPart, pulls bool) {
	if c.parts = append(c.parts, part); strings.Count(part.prefix, "charts/") > maxChartDepth || len(c.parts) > maxChartFiles/100 {
		c.err = cmp.Or(c.err, broken("its dependencies are too many, or nested more than %d deep", maxChartDepth))
		return
	}
	var own, locked chartMetadata
	var vendored []string
	err := part.walk(func(name, source string, content []byte) error {
		text := string(content)
		if path.Ext(name) != ".md" {
			c.sum = c.sum.with(part.prefix+name, text)
		}
		if readByHelm.MatchString(name) || path.Ext(name) != ".md" && !manifest.IsManifestName(name) {
			c.traits |= traitsOf(text)
		}
		if readByHelm.MatchString(name) && source != "" {
			c.own = append(c.own, source)
		}
		// Helm will report a file that cannot be parsed.
		switch isSubchart, _ := path.Match("charts/*/"+chartFile, name); {
		case len(content) > maxObject:
		case name == chartFile || name == requirementsFile:
			_ = yaml.Unmarshal(content, &own)
		case name == "Chart.lock":
			_ = yaml.Unmarshal(content, &locked)
		case isSubchart:
			var subchart chartMetadata
			_ = yaml.Unmarshal(content, &subchart)
			vendored = append(vendored, subchart.Name)
		case name == valuesFile && part.prefix == "":
			for _, match := range topLevelKey.FindAllStringSubmatch(text, maxChartFiles) {
				c.keys = append(c.keys, strings.Clone(match[1]))
			}
		case strings.Contains("/"+name, "/templates/"):
			c.addTemplate(name, part.tree.shown(cmp.Or(source, part.path)), text)
		}
		return nil
	})
	if c.err = cmp.Or(c.err, err); part.prefix == "" {
		c.chartMetadata = own
	}
	for _, d := range own.Dependencies {
		if at := slices.IndexFunc(locked.Dependencies, func(l dependency) bool { return l.Name == d.Name }); at >= 0 && !exactVersion.MatchString(d.Version) {
			d.Version = locked.Dependencies[at].Version
		}
		if !slices.Contains(vendored, d.Name) {
			vendored = append(vendored, d.Name)
			c.addDependency(part, d, pulls)
		}
		if part.prefix == "" {
			c.keys = append(c.keys, d.Name)
		}
	}
}

var topLevelKey = regexp.MustCompile(`(?m)(?:^|\A\{|, )["']?([\w-]+)["']?:`)

func (c *chart) addTemplate(name, file, text string) {
	within := name[strings.LastIndex("/"+name, "/templates/"):]
	template, whole := c.templates[within], c.templates[""]
	template.File = cmp.Or(template.File, file)
	for _, match := range valuesRead.FindAllStringSubmatch(text, maxChartFiles/20) {
		read := fieldpath.Parse(strings.Clone(match[1][1:]))
		if template.Reads = append(template.Reads, read); within == name {
			c.keys = append(c.keys, read[0].Name)
		}
	}
	if namesACluster(text) {
		for _, stock := range stockCharts {
			if within == stock.template && strings.Contains(text, stock.mark) {
				template.Renames, template.IsComplete = stock.renames, stock.isComplete
			}
		}
		whole.Reads, whole.Renames = append(whole.Reads, template.Reads...), append(whole.Renames, template.Renames...)
		for _, match := range apiAsked.FindAllStringSubmatch(text, 20) {
			if !containsAny(match[1], "zookeeper.pravega.io/", "solr.apache.org/") {
				c.conditions = append(c.conditions, "--api-versions="+match[1])
			}
		}
		if containsAny(text, ".Release.IsUpgrade", ".Release.IsInstall") {
			c.conditions = append(c.conditions, "--is-upgrade")
		}
	}
	c.templates[within], c.templates[""] = template, whole
}

// stockCharts has the operators' own charts: how to know each, and the value for each field, the most specific first.
var stockCharts = []struct {
	template, mark string
	// isComplete is set if its templates name each value that they read in full.
	isComplete bool
	renames    [][2]string
}{
	{"templates/zookeeper.yaml", ".Values.persistence.volumeSize", true, [][2]string{
		{"spec.persistence.spec.resources.requests[storage]", "persistence.volumeSize"},
		{"spec.persistence.spec.storageClassName", "persistence.storageClassName"},
		{"spec.probes.readinessProbe", "probes.readiness"},
		{"spec.probes.livenessProbe", "probes.liveness"},
		{"spec", ""},
	}},
	{"templates/solrcloud.yaml", ".Values.zk.provided", false, [][2]string{
		{"spec.zookeeperRef.provided.acl", "zk.acl"},
		{"spec.zookeeperRef.provided.readOnlyAcl", "zk.readOnlyAcl"},
		{"spec.zookeeperRef.provided", "zk.provided"},
	}},
}

// markStock gives a stock chart's template what its hooks and helpers read too.
func (c *chart) markStock() {
	for name, template := range c.templates {
		if template.IsComplete {
			for _, other := range slices.Sorted(maps.Keys(c.templates)) {
				template.Reads = slices.Concat(template.Reads, c.templates[other].Reads)
			}
			c.templates[name] = template
		}
	}
}

func (c *chart) addDependency(parent chartPart, d dependency, pulls bool) {
	t, prefix := parent.tree, parent.prefix+"charts/"+url.PathEscape(d.Name)+"-dependency/"
	wanted := remoteChart{name: d.Name, version: d.Version, url: d.Repository}
	t.urls.Insert(withoutScheme(d.Repository))
	local, isLocal := strings.CutPrefix(d.Repository, "file://")
	path, _, notLocal := t.resolve(filepath.Join(parent.path, local))
	switch built := parent.builtInWorkTree(d); {
	case isLocal && notLocal == nil:
		c.add(chartPart{t, path, prefix}, pulls)
	case t.Charts[d.Name] != "":
		given := t.givenChart(d.Name)
		c.substitutes = append(c.substitutes, substitute{wanted, given.sum})
		c.add(chartPart{given.parts[0].tree, given.parts[0].path, prefix}, pulls)
	case built != "":
		c.add(chartPart{t.treeOf(disk{}, built), built, prefix}, pulls)
	case pulls && strings.Contains(d.Repository, "://") && !isLocal:
		if pulled, err := t.pull(wanted); err != nil {
			c.err = cmp.Or(c.err, err)
		} else {
			c.add(chartPart{t.newTree(disk{}, filepath.Dir(pulled)), pulled, prefix}, pulls)
		}
	default:
		c.missing = append(c.missing, d.Name)
	}
}

// builtInWorkTree returns the archive of a dependency that git ignores, for the base of a chart whose dependencies are the same.
func (p chartPart) builtInWorkTree(d dependency) string {
	if p.tree.fs != fileSystem(p.tree.commit) {
		return ""
	}
	workTree := p.tree.treeOf(disk{}, p.tree.root)
	dependencies := func(t *tree) (all []dependency) {
		for _, name := range []string{chartFile, requirementsFile, "Chart.lock"} {
			var metadata chartMetadata
			if f, err := t.open(filepath.Join(p.path, name)); err == nil && yaml.Unmarshal([]byte(f.content().Text()), &metadata) == nil {
				all = append(all, slices.DeleteFunc(metadata.Dependencies, func(other dependency) bool { return other.Name != d.Name })...)
			}
		}
		return slices.Compact(all)
	}
	archives, _ := filepath.Glob(filepath.Join(p.path, "charts", url.PathEscape(d.Name)+"-[v0-9]*.tgz"))
	if len(archives) != 1 || !slices.Equal(dependencies(p.tree), dependencies(workTree)) {
		return ""
	}
	return archives[0]
}

// chartWalk visits one part's files, one at a time.
type chartWalk struct {
	*tree
	// visit gets a file's path in the chart, and its path in the repository unless it is in an archive.
	visit        func(name, source string, content []byte) error
	bytes, files int
}

var errChartTooLarge = unsupported("the chart has more than %d MiB or %d files, or a file of more than %d MiB: %s",
	maxChartSize>>20, maxChartFiles, maxChartFile>>20, renderYourself)

// walk goes on after an error, so that the rest of the chart can tell whether it matters.
func (p chartPart) walk(visit func(name, source string, content []byte) error) error {
	return (&chartWalk{tree: p.tree, visit: visit}).entry(p.path, "")
}

func unreadable(name string, err error) error {
	return unsupported("%s in the chart cannot be read (%v): %s", plaintext.Quote(name), manifest.WithoutPath(err), renderYourself)
}

func (w *chartWalk) entry(source, name string) error {
	if w.files++; w.files > maxChartFiles {
		return errChartTooLarge
	}
	resolved, mode, err := w.resolve(source)
	if err == nil && mode.IsDir() {
		w.walk(resolved, func(child string, _ fs.FileMode) bool {
			if base := filepath.Base(child); child != resolved && (base[0] != '.' || base == ".helmignore") {
				err = cmp.Or(err, w.entry(child, path.Join(name, base)))
			}
			return false
		})
		return err
	}
	if err != nil || !mode.IsRegular() {
		return unreadable(name, cmp.Or(err, errors.New("it is not a regular file")))
	}
	opened, err := w.fs.read(resolved)
	if err != nil {
		return unreadable(name, err)
	}
	defer func() { _ = opened.Close() }()
	return w.put(name, cmp.Or(w.copied[resolved], resolved), opened)
}

// put unpacks the chart's own archive, which has no name, and charts/a-1.0.tgz into the folder charts/a-1.0.
func (w *chartWalk) put(name, source string, from io.Reader) error {
	if name == "" || strings.HasSuffix(name, ".tgz") && path.Base(path.Dir(name)) == "charts" {
		return w.unpack(strings.TrimSuffix(name, ".tgz"), from)
	}
	content, err := io.ReadAll(io.LimitReader(from, maxChartFile+1))
	if w.bytes += len(content); w.bytes > maxChartSize || len(content) > maxChartFile {
		return errChartTooLarge
	}
	if err != nil {
		return unreadable(name, err)
	}
	return w.visit(name, source, content)
}

func (w *chartWalk) unpack(prefix string, from io.Reader) error {
	unzipped, err := gzip.NewReader(from)
	if err != nil {
		return unreadable(prefix, err)
	}
	// This limit counts the entries that are skipped too.
	limited := &io.LimitedReader{R: unzipped, N: 2 * maxChartSize}
	for archive, left := tar.NewReader(limited), limited.N; ; left = limited.N {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unreadable(prefix, err)
		}
		if w.files++; w.files > maxChartFiles || strings.Count(prefix, "charts/") > maxChartDepth {
			return errChartTooLarge
		}
		if _, name, _ := strings.Cut(header.Name, "/"); header.Typeflag == tar.TypeReg && filepath.IsLocal(name) {
			err = w.put(path.Join(prefix, name), "", archive)
		}
		if err := cmp.Or(w.spend(&w.unpacked, int(left-limited.N), maxUnpacked, "the charts' archives hold"), err); err != nil {
			return err
		}
	}
}
