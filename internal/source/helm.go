package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// DefaultReleaseName is the one that "helm template" takes.
const DefaultReleaseName = "release-name"

// release is what makes a Helm release the same one. chart is empty if a change of it does not count, or is not known.
type release struct{ name, namespace, storage, chart string }

func (r release) isReplacedBy(other release) bool {
	if r.chart == "" || other.chart == "" {
		r.chart = other.chart
	}
	return r != other
}

// installation is a chart with all that "helm template" needs.
type installation struct {
	chart           *chart
	name, namespace string
	values          map[string]any
	flags           []string
	// layers has where the values come from, the weakest first.
	layers []manifest.Layer
	// replacesOwnValues is set if the chart's values.yaml is to be left out.
	replacesOwnValues bool
	postRenderers     []build
	// files is nil unless the user runs helm, with these values files.
	files []*file
}

// mergeValues returns a file's documents as layers.
func (t *target) mergeValues(in *installation, f *manifest.File) (layers []manifest.Layer) {
	documents, err := t.mappings(f)
	t.fail(err)
	for _, o := range documents {
		in.values, layers = chartutil.MergeMaps(in.values, o.Object), append(layers, manifest.Layer{Host: o.Ref()})
	}
	return layers
}

func (t *target) addValues(in *installation, f *file) {
	t.claim(f.path)
	t.include(inputs{f.traits & (mentions | deployers), f.sum})
	in.layers = append(in.layers, t.mergeValues(in, f.content())...)
}

func (t *target) addValuesAt(in *installation, tr *tree, path string, mayBeMissing bool) {
	if f, err := tr.open(path); err == nil {
		t.addValues(in, f)
	} else if !mayBeMissing || !errors.Is(err, fs.ErrNotExist) {
		t.fail(unsupported("its values file %s is not in the repository: %s", redact.Quote(t.shown(path)), renderYourself))
	}
}

// addValuesInChart does nothing while there is no chart.
func (t *target) addValuesInChart(in *installation, name string, mayBeMissing bool) {
	if in.chart == nil {
		return
	}
	own := in.chart.parts[0]
	if own.tree.exists(filepath.Join(own.path, chartFile)) {
		t.addValuesAt(in, own.tree, filepath.Join(own.path, name), mayBeMissing)
		return
	}
	t.fail(own.walk(func(inChart, _ string, content []byte) error {
		if inChart == path.Clean(name) {
			t.mergeValues(in, manifest.New(name, string(content)))
			mayBeMissing = true
		}
		return nil
	}))
	if !mayBeMissing {
		t.fail(broken("the chart has no values file %s", redact.Quote(name)))
	}
}

// installUnconfigured is for a chart that nothing installs. Its files are no manifests, even if it is not rendered.
func (t *target) installUnconfigured(c *chart) {
	t.partial.Insert(c.own...)
	t.chartsByName[c.Name] = append(t.chartsByName[c.Name], c)
	if isArchive := filepath.Base(t.path) != chartFile; isArchive && c.Name == "" {
		// Only a PATH leads to an archive, so the user expects it to be checked.
		t.traits |= mentions
		t.fail(broken("it is not the archive of a chart"))
	}
	if t.claim(c.own...); c.Type != "library" {
		t.installByHand(c, t.ReleaseName, t.Namespace, []*file{})
		// Pulling can wait until it is certain that nothing installs the chart.
		t.finish = append(t.finish, func() {
			if t.PullCharts && c.missing != nil {
				t.err, t.steps = nil, nil
				t.installByHand(t.withDependencies(c), t.ReleaseName, t.Namespace, []*file{})
			}
		})
	}
}

func (t *target) installByHand(c *chart, name, namespace string, files []*file) {
	in := &installation{chart: c, name: cmp.Or(name, DefaultReleaseName), namespace: namespace, files: files}
	t.by = tools.Deployer{Tool: tools.Helm}
	if name != "" {
		t.release = release{name: name, namespace: namespace}
	}
	for _, f := range files {
		t.addValues(in, f)
	}
	t.install(in)
}

// install makes the chart one of the target's inputs, and adds the step that renders it.
func (t *target) install(in *installation) {
	c := in.chart
	t.claim(c.own...)
	t.include(c.inputs)
	t.substitutes = append(t.substitutes, c.substitutes...)
	if t.fail(c.err); c.missing != nil {
		var flags []string
		for _, name := range c.missing[:min(len(c.missing), maxName)] {
			flags = append(flags, chartFlag(name, "DIR"))
		}
		t.fail(unsupported(`the chart lacks dependencies: pass --pull-charts, run "helm dependency build", or pass %s`, strings.Join(flags, " ")))
	}
	if t.uncertainty != "" {
		t.uncertainSum = t.sum
	}
	own := c.parts[0]
	ownValues, _ := t.open(filepath.Join(own.path, valuesFile))
	t.steps = append(t.steps, func() ([]Input, error) {
		output, err := t.renderChart(in)
		if err != nil {
			return nil, t.explainHelm(err, in)
		}
		origin := &manifest.Origin{Layers: slices.Clone(in.layers), Templates: c.templates}
		if slices.Reverse(origin.Layers); len(in.files) > 0 && len(origin.Layers) > 0 {
			origin.Deployer = origin.Layers[0].Host
		}
		if ownValues != nil && !in.replacesOwnValues {
			for _, h := range ownValues.headers() {
				origin.Layers = append(origin.Layers, manifest.Layer{Host: h.Ref, IsBase: true})
			}
		}
		return t.filesOf(output, in.namespace, origin), nil
	})
}

// renderChart looks at what the clusters depend on that is not known here. It refuses a result that depends on a
// ${VARIABLE} without showing it, as when a template takes one for a number. One that shows is found by the check.
func (t *target) renderChart(in *installation) (rendering, error) {
	output, err := t.template(in, in.values, in.chart.conditions)
	if _, isToolError := errors.AsType[*toolError](err); err != nil && !isToolError {
		return output, err
	}
	if err == nil && in.chart.conditions != nil {
		if other, err := t.template(in, in.values, nil); err != nil || clustersIn(other) != clustersIn(output) {
			t.uncertainty, t.uncertainSum = "its cluster depends on the APIs of the Kubernetes cluster, or on whether the release is new: "+renderYourself, t.sum
		}
	}
	var substituted any = in.values
	variable, clusters := "", ""
	for _, leaf := range fieldpath.Scalars(in.values) {
		if name := manifest.VariableIn(leaf.Text); name != "" {
			if clusters = cmp.Or(clusters, clustersIn(output)); !strings.Contains(clusters, strings.TrimSuffix(name, "}")) {
				substituted, variable = fieldpath.Replaced(substituted, leaf.Path, 1), cmp.Or(variable, name)
			}
		}
	}
	if variable == "" {
		return output, err
	}
	// A failure with the number says nothing, since the variable may stand for a text.
	if other, otherErr := t.template(in, asMapping(substituted), in.chart.conditions); err != nil || otherErr == nil && clustersIn(other) != clusters {
		return output, unsupported("%s", NeedsVariable(variable))
	}
	return output, nil
}

// NeedsVariable is the reason for a source with a ${VARIABLE}.
func NeedsVariable(name string) string {
	return fmt.Sprintf(`it has the variable %s: substitute it, as envsubst does, and pipe the result into "webhook check -" or "webhook plan -"`, name)
}

// clustersIn prints the ZookeeperClusters of a rendering, and what its SolrClouds say about theirs.
func clustersIn(output rendering) string {
	var printed strings.Builder
	for d, err := range manifest.New("", output.mentioning).Documents() {
		for _, o := range d.Objects() {
			if err == nil && o.IsSolrCloud() {
				fmt.Fprint(&printed, o.Object["metadata"], valueAt(o, solr.Provided.Parent()))
			} else if err == nil && o.IsCheckedKind() {
				fmt.Fprint(&printed, o.Object)
			}
		}
	}
	return printed.String()
}

// ownAPIs names the APIs that every Kubernetes cluster must have to use such a chart.
var ownAPIs = "--api-versions=" + strings.Join([]string{
	api.V1beta1.APIVersion(), api.V1beta1.APIVersion() + "/" + api.Kind, solr.APIVersion, solr.APIVersion + "/" + solr.Kind,
}, ",")

func (t *target) template(in *installation, values map[string]any, conditions []string) (rendering, error) {
	encoded, err := json.Marshal(values)
	postRenderers, _ := json.Marshal(in.postRenderers)
	if err != nil {
		return rendering{}, broken("its values cannot be encoded as JSON")
	}
	args := slices.Concat([]string{"template", "--namespace=" + cmp.Or(in.namespace, "default"), "--kube-version=" + t.KubernetesVersion,
		ownAPIs, "--values=-"}, conditions, in.flags, []string{"--", in.name, "./chart"})
	chartKey := in.chart.sum.with(fmt.Sprint(in.replacesOwnValues))
	return once(t.run, chartKey.with(args...).with(string(encoded), string(postRenderers)), func() (rendering, error) {
		folder, err := once(t.run, chartKey, func() (string, error) { return t.Workspace.fill(in.writeChart) })
		if err != nil {
			return rendering{}, err
		}
		output, err := t.helm(folder, t.file(), maxRenderTime, encoded, args...)
		for _, job := range in.postRenderers {
			if err == nil {
				output, err = t.kustomize(job, t.file(), func(to *os.Root) error {
					return cmp.Or(to.WriteFile("rendered.yaml", []byte(output), 0o600), to.WriteFile(kustomizationFiles[0], []byte("resources: [rendered.yaml]"), 0o600))
				})
			}
		}
		return t.keep(output, err)
	})
}

func (in *installation) writeChart(to *os.Root) error {
	for _, part := range in.chart.parts {
		err := part.walk(func(name, _ string, content []byte) error {
			if name = part.prefix + name; name == valuesFile && in.replacesOwnValues || strings.EqualFold(path.Base(name), "values.schema.json") {
				return nil
			}
			return writeFile(to, "chart/"+name, content)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// explainHelm turns a toolError into a message that is safe to print, and returns any other error unchanged. The
// message of "required" or "fail" is included only if a template contains that exact text, so that no value can be part
// of it.
func (t *target) explainHelm(err error, in *installation) error {
	failed, is := errors.AsType[*toolError](err)
	if !is {
		return err
	}
	var place, cause string
	if named := templateLine.FindStringSubmatch(failed.output); named != nil && in.chart.templates[named[1]].File != "" {
		place = named[0]
	}
	if message := templateMessage.FindStringSubmatch(failed.output); message != nil {
		for _, part := range in.chart.parts {
			_ = part.walk(func(name, _ string, content []byte) error {
				if strings.Contains("/"+name, "/templates/") && strings.Contains(string(content), fmt.Sprintf("%q", message[1])) {
					cause = plaintext.Clip(message[1], 3*maxName)
				}
				return nil
			})
		}
	}
	command := t.commandForErrors()
	if in.files != nil {
		command = "helm template " + plaintext.ShellWord(in.name) + " " + pathArgument(t.shown(in.chart.parts[0].path))
	}
	for _, f := range in.files {
		command += " --values=" + plaintext.ShellWord(f.content().Path)
	}
	reason := t.describe(failed, place, cause, command)
	if t.isChart {
		// A chart may require values that it has no default for.
		return unsupported("pass your values with --values or list them in %s, since with the chart's own %s", SettingsFile, reason)
	}
	if t.uncertainty != "" {
		return unsupported("%s", t.uncertainty)
	}
	return broken("%s", reason)
}
