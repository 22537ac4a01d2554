package render

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
)

var stockValue = regexp.MustCompile(`(?m)^(?:replicas|persistence|storageType|zk|zookeeper|solr):`)

// nameStrayValues names the files that look like values for a cluster, and that nothing was rendered with. A plan
// would otherwise take an edit of one for no change.
func (r *renderer) nameStrayValues(result *Result) {
	if len(r.Values) > 0 {
		return
	}
	name := func(t *tree, path string, file *manifest.File) {
		resolved, _ := manifest.RealPath(path)
		source := t.unrendered(path, `it looks like a chart's values: check it with "webhook check CHART --values FILE"`, file.Text())
		isNamed := slices.ContainsFunc(result.Unrendered, func(other output.Unrendered) bool { return other.File == source.File })
		if !r.used.Has(resolved) && !isNamed && !r.Search.Excludes(source.File) {
			result.Unrendered = append(result.Unrendered, source)
		}
	}
	for _, f := range r.found {
		if f.Err == nil && !f.File.IsStdin && looksLikeValues(f.File) && r.index.Patchers(f.File) == nil {
			name(f.tree, f.path, f.File)
		}
	}
	for _, at := range r.chartFolders {
		c, _ := r.charts.load(at.what, at.tree.repository)
		for _, inChart := range slices.Sorted(maps.Keys(c.files)) {
			if !strings.HasPrefix(inChart, "values") || inChart == valuesFile || !manifest.HasManifestExtension(inChart) || !at.tree.isFolder {
				continue
			}
			path := filepath.Join(c.path, filepath.FromSlash(inChart))
			if file, err := at.tree.repository.Open(path); err == nil {
				name(at.tree, path, file)
			}
		}
	}
}

func looksLikeValues(file *manifest.File) bool {
	text := file.Text()
	isManifest := strings.Contains(text, "apiVersion") && strings.Contains(text, "metadata")
	if isManifest || !stockValue.MatchString(text) || strings.Contains(text, "bitnami") {
		return false
	}
	return isOurName(strings.TrimSuffix(file.Relative, path.Ext(file.Relative))) || setsOurValues(text)
}

var ourValues = regexp.MustCompile(`(?:pravega|adobe)/zookeeper[^\w-]|(?s:\bzk\b.*\bprovided\b)|(?s:zookeeper.*\bvolumeSize\b)`)

// setsOurValues reports whether values have something that only the two stock charts take.
func setsOurValues(text string) bool { return ourValues.MatchString(text + "\n") }
