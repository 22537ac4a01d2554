package render

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
)

const valuesFile, schemaFile = "values.yaml", "values.schema.json"

// Helm itself takes charts of up to 100 MiB.
const maxChartSize, maxChartFiles, maxChartDepth = 64 << 20, 20_000, 5

// chart is a copy in memory, with its subcharts unpacked. Helm gets only such a copy, since it would follow a link
// anywhere, and download what a values.schema.json refers to.
type chart struct {
	// path is the real one of its folder or archive.
	path       string
	repository manifest.Repository
	metadata   chartMetadata
	// files has the content by slash-separated name.
	files map[string][]byte
	// mayMakeCluster is set if a template seems to, or a dependency that is missing.
	mayMakeCluster bool
	// missing has the dependencies that are not at hand.
	missing []dependency
	// room is what is left of the limits.
	room struct{ bytes, files int }
}

type chartMetadata struct {
	Name, Version, Type string
	Dependencies        []dependency
}

type dependency struct{ Name, Version, Repository string }

// chartShelf reads each chart once. Goroutines may share it.
type chartShelf struct {
	*Options
	mutex  sync.Mutex
	loaded map[shelfKey]loadedChart
}

type shelfKey struct {
	path    string
	isWhole bool
}

type loadedChart struct {
	*chart
	err error
}

// load returns what could be read even with an error. Of a chart that cannot make a cluster it reads only enough to tell.
func (s *chartShelf) load(path string, repository manifest.Repository) (*chart, error) {
	c, err := s.read(shelfKey{path, false}, repository)
	if c.mayMakeCluster {
		return s.loadWhole(path, repository)
	}
	return c, err
}

func (s *chartShelf) loadWhole(path string, repository manifest.Repository) (*chart, error) {
	return s.read(shelfKey{path, true}, repository)
}

func (s *chartShelf) read(key shelfKey, repository manifest.Repository) (*chart, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, known := s.loaded[key]; !known {
		c := &chart{path: key.path, repository: repository, files: map[string][]byte{}}
		c.room.bytes, c.room.files = maxChartSize, maxChartFiles
		err := chartReader{c, s.Options, key.isWhole}.read(key.path, "", repository, 0)
		c.metadata = c.metadataAt("")
		if c.mayMakeCluster = c.seemsToMakeCluster(); !key.isWhole {
			// A repository may have hundreds of charts.
			c.files = nil
		}
		s.loaded[key] = loadedChart{c, err}
	}
	return s.loaded[key].chart, s.loaded[key].err
}

func (c *chart) metadataAt(prefix string) (metadata chartMetadata) {
	// Helm will report a file that cannot be parsed.
	_ = yaml.Unmarshal(c.files[prefix+manifest.ChartFile], &metadata)
	_ = yaml.Unmarshal(c.files[prefix+"requirements.yaml"], &metadata)
	return metadata
}

func (c *chart) seemsToMakeCluster() bool {
	for name, content := range c.files {
		if (strings.Contains("/"+name, "/templates/") || name == valuesFile) && manifest.DeclaresJudgedKind(string(content)) &&
			!bytes.Contains(content, []byte("CustomResourceDefinition")) {
			return c.metadata.Type != "library"
		}
	}
	return slices.ContainsFunc(c.missing, func(d dependency) bool { return isOurName(d.Name + " " + d.Repository) })
}

var (
	ourName       = regexp.MustCompile(`(?i)zookeeper|solr|pravega|\bzk\b`)
	companionName = regexp.MustCompile(`(?:operator|webhook|exporter)$`)
)

// isOurName guesses from the name and the address of a chart or a base that is not at hand whether it makes a cluster.
// The first word counts most, since the stock charts come from their operators' repositories.
func isOurName(text string) bool {
	name, _, _ := strings.Cut(text, " ")
	return ourName.MatchString(name) && !companionName.MatchString(name) && !strings.Contains(text, "bitnami")
}

func (c *chart) texts() (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		texts = append(texts, name, string(c.files[name]))
	}
	return texts
}
