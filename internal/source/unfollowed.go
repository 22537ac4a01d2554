package source

import (
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

func (t *target) unsupportedDeployer(o *manifest.Object) {
	t.classifyFields(o, specField, o.Object["spec"], "", fieldTable{followed: strings.Join(slices.Collect(maps.Keys(asMapping(o.Object["spec"]))), " ")})
	t.markUnsupported(t.tree.root, o.Text(), unsupported("only its own controller can render it: %s", renderYourself))
}

func asMapping(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

var pathLike = regexp.MustCompile(`[\w.][\w./-]*`)

// markUnsupported marks a target that only its own tool can render. The target's inputs become the paths that its text
// seems to name: the files that no other target reads, and the names of the files about ZooKeeper or Solr in the
// folders.
func (t *target) markUnsupported(folder, text string, why error) {
	t.fail(why)
	t.finish = append(t.finish, func() {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(pathLike.FindAllString(text, -1)))) {
			path, mode, err := t.resolve(filepath.Join(folder, name))
			if err != nil || path == t.tree.root || path == folder {
				continue
			}
			if mode.IsRegular() {
				f := t.openResolved(path)
				if t.traits |= f.traits & mentions; !t.isRead(path, t.root) || t.readers[path][0].path == path {
					t.sum = t.sum.and(f.sum)
				}
				continue
			}
			t.walk(path, func(path string, _ fs.FileMode) bool {
				if f := t.tree.files[path]; f != nil && f.traits&mentions != 0 {
					t.traits, t.sum = t.traits|mentions, t.sum.with(t.id(path))
				}
				return true
			})
		}
	})
}

// addUnfollowed adds the helmfiles, and the files that look like values and that no target reads.
func (s *side) addUnfollowed() {
	charts := slices.Concat(slices.Collect(maps.Values(s.chartsByName))...)
	for _, f := range s.scanned {
		var own *target
		if at := slices.IndexFunc(s.readers[f.path], func(t *target) bool { return t.path == f.path }); at >= 0 {
			own = s.readers[f.path][at]
		}
		if f.err != nil || s.isRead(f.path, own) || own != nil && len(own.steps) > 0 {
			continue
		}
		name := filepath.Base(f.path)
		isHelmfile := strings.HasPrefix(name, "helmfile.") || filepath.Base(filepath.Dir(f.path)) == "helmfile.d"
		if !isHelmfile && !s.isStrayValues(f, charts) {
			continue
		}
		if own == nil {
			own = f.tree.newRoot(f.path)
			own.read(f.file)
		}
		own.err, own.files, own.unread = nil, nil, nil
		if isHelmfile {
			own.markUnsupported(filepath.Dir(f.path), f.content().Text(), unsupported("it is a helmfile: list its releases in %s and exclude it, or %s", SettingsFile, renderYourself))
		} else {
			own.traits = mentions
			own.fail(unsupported("it has the keys of a chart that makes a cluster, and nothing names it: list it under releases in %s, "+
				`or check it with "webhook check CHART --values FILE"`, SettingsFile))
		}
	}
}

// stockKeys has the top-level keys of the operators' own charts.
var stockKeys = [][]string{
	strings.Fields(`replicas maxUnavailableReplicas image triggerRollingRestart domainName labels ports kubernetesClusterDomain probes pod
		adminServerService clientService headlessService config storageType persistence ephemeral hooks containers volumes volumeMounts
		initContainers nameOverride fullnameOverride global`),
	strings.Fields(`nameOverride fullnameOverride replicas global serviceAccount image busyBoxImage solrOptions addressability updateStrategy
		dataStorage availability scaling backupRepositories zk solrTLS solrClientTLS podOptions statefulSetOptions commonServiceOptions
		headlessServiceOptions nodeServiceOptions ingressOptions configMapOptions`),
}

// isStrayValues reports whether most of a file's keys are those of a relevant chart, and no other chart has more of them.
func (s *side) isStrayValues(f scanned, charts []*chart) bool {
	extension := filepath.Ext(f.path)
	if extension != ".yaml" && extension != ".yml" || f.isObject || filepath.Base(f.path) == SettingsFile {
		return false
	}
	if s.commit != nil && s.other.sums[f.path] == f.sum {
		return false
	}
	documents, _ := s.mappings(f.content())
	if len(documents) == 0 {
		return false
	}
	keys := slices.Collect(maps.Keys(documents[0].Object))
	count := func(known []string) int {
		return len(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(known, key) }))
	}
	ours, others := 0, 0
	for _, c := range charts {
		if c.has(mentions) {
			ours = max(ours, count(c.keys))
		} else {
			others = max(others, count(c.keys))
		}
	}
	// Nearly every chart has keys such as image, so a stock chart needs more than those.
	setsSize := s.traits&mentions != 0 && count([]string{"replicas", "persistence"}) > 0
	if f.traits&mentions != 0 || setsSize || containsAny(f.content().Text(), "reclaimPolicy", "storageType", "provided:") {
		ours = max(ours, count(stockKeys[0]), count(stockKeys[1]))
	}
	return 2*ours > len(keys) && ours >= others
}
