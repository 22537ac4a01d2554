package render

import (
	"bytes"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// stockCharts has the operators' own charts: how to know each, and the value for each field, the most specific first.
var stockCharts = []struct {
	template, mark string
	values         [][2]string
}{
	{"templates/zookeeper.yaml", ".Values.persistence.volumeSize", [][2]string{
		{"spec.persistence.spec.resources.requests[storage]", "persistence.volumeSize"},
		{"spec.persistence.spec.storageClassName", "persistence.storageClassName"},
		{"spec.probes.readinessProbe", "probes.readiness"},
		{"spec.probes.livenessProbe", "probes.liveness"},
		{"spec", ""},
	}},
	{"templates/solrcloud.yaml", ".Values.zk.provided", [][2]string{
		{"spec.zookeeperRef.provided.acl", "zk.acl"},
		{"spec.zookeeperRef.provided.readOnlyAcl", "zk.readOnlyAcl"},
		{"spec.zookeeperRef.provided", "zk.provided"},
	}},
}

// spell returns the value that sets a field in a stock chart, which may be a subchart. Of other charts that is unknown.
func (c *chart) spell(o *manifest.Object, field fieldpath.Path) fieldpath.Path {
	for _, stock := range stockCharts {
		var prefix fieldpath.Path
		if source := sourceComment.FindStringSubmatch(o.Text()); source != nil {
			subcharts, isStock := strings.CutSuffix(source[1], stock.template)
			if !isStock {
				continue
			}
			for _, name := range strings.Split(subcharts, "charts/")[1:] {
				prefix = prefix.Child(strings.TrimSuffix(name, "/"))
			}
		}
		if !c.hasTemplate(stock.template, stock.mark) {
			continue
		}
		for _, pair := range stock.values {
			if rest, ok := field.Cut(fieldpath.Parse(pair[0])); ok && len(rest)+len(pair[1]) > 0 {
				return prefix.Join(fieldpath.Parse(pair[1])).Join(rest)
			}
		}
	}
	return field
}

func (c *chart) hasTemplate(template, mark string) bool {
	for name, content := range c.files {
		if strings.HasSuffix(name, template) && bytes.Contains(content, []byte(mark)) {
			return true
		}
	}
	return false
}
