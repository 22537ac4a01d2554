package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// values is one source of a chart's values.
type values struct {
	content any
	locate  locator
	// flag, if set, is --set or --set-string, and gives key the content, which is then a string.
	flag, key string
	// isOwn marks the chart's values.yaml, which Helm reads by itself.
	isOwn bool
	// err is why they cannot be used. The content then only tells whether they have changed.
	err error
}

// valuesIn returns those of each document of a file.
func valuesIn(file *manifest.File, locate func(*manifest.Object) locator) (all []values, _ error) {
	for document, err := range file.Documents() {
		if err != nil {
			return nil, unparsed(file.Path, document, err)
		}
		for _, o := range document.Objects() {
			all = append(all, values{content: o.Value(), locate: locate(o)})
		}
	}
	return all, nil
}

func valuesInFile(file *manifest.File, shown string) ([]values, error) {
	file.Path = shown
	return valuesIn(file, func(o *manifest.Object) locator { return locatorIn(shown, o) })
}

// installation is a chart with all that "helm template" needs.
type installation struct {
	chart           *chart
	name, namespace string
	// values has the weakest first.
	values []values
	// replacesOwnValues is set if the chart's values.yaml is to be left out.
	replacesOwnValues bool
	// postRenderers are kustomizations without resources, which Helm's output passes through in turn.
	postRenderers     []map[string]any
	kubernetesVersion string
	workspace         *Workspace
}

// texts returns all that its output rests on.
func (in *installation) texts() []string {
	texts := []string{in.name, in.namespace, fmt.Sprint(in.postRenderers)}
	for _, v := range in.values {
		texts = append(texts, v.key, fmt.Sprint(v.content))
	}
	if in.chart != nil {
		texts = append(texts, in.chart.texts()...)
	}
	return texts
}

// render refuses a result that rests on a ${VARIABLE} without showing it, as when a template takes one for a number.
// One that shows is found when the cluster is judged.
func (in *installation) render(ctx context.Context) (string, error) {
	text, err := in.runHelm(ctx)
	if err != nil && !isRefusal(err) {
		return "", err
	}
	substituted, variable, clusters := *in, "", clustersIn(text)
	substituted.values = slices.Clone(in.values)
	for i := range substituted.values {
		v := &substituted.values[i]
		for _, leaf := range fieldpath.Scalars(v.content) {
			if name := manifest.VariableIn(leaf.Text); name != "" && !strings.Contains(clusters, strings.TrimSuffix(name, "}")) {
				v.content, v.isOwn, variable = fieldpath.Replaced(v.content, leaf.Path, int64(1)), false, cmp.Or(variable, name)
			}
		}
	}
	if variable == "" {
		return text, err
	}
	// A failure with the number says nothing, since the variable may stand for a text.
	if other, otherErr := substituted.runHelm(ctx); err != nil || otherErr == nil && clustersIn(other) != clusters {
		return "", cannot("%s", output.NeedsVariable(variable))
	}
	return text, nil
}

// clustersIn prints the ZookeeperClusters of a rendered text, and what its SolrClouds say about theirs.
func clustersIn(text string) (printed string) {
	for _, o := range objectsIn(manifest.Rendered("", "", text, nil)) {
		if o.IsSolrCloud() {
			provided, _ := fieldpath.Lookup(o.Object, solr.Provided.Parent())
			printed += fmt.Sprint(o.Object["metadata"], provided)
		} else if o.IsJudged() {
			printed += fmt.Sprint(o.Object)
		}
	}
	return printed
}

func (in *installation) runHelm(ctx context.Context) (string, error) {
	if len(in.chart.missing) > 0 {
		return "", cannot(`the chart lacks its dependency %s: run "helm dependency build", or pass %s`,
			plaintext.Quote(in.chart.missing[0].Name), chartFlag(in.chart.missing[0].Name, "DIR"))
	}
	helm, err := exec.LookPath("helm")
	if err != nil {
		return "", cannot("there is no helm on the PATH: install Helm 3 or 4")
	}
	folder, err := in.workspace.newFolder()
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	args, err := in.writeTo(folder)
	if err != nil {
		return "", err
	}
	// Helm must find neither the user's plugins nor a cluster.
	nowhere := filepath.Join(folder, "nowhere")
	env := []string{"HELM_PLUGINS=" + nowhere, "HELM_NO_PLUGINS=1", "KUBECONFIG=" + nowhere, "HELM_DEBUG=false"}
	text, err := process{name: "helm", path: helm, args: args, env: env, dir: folder}.run(ctx)
	for _, kustomization := range in.postRenderers {
		if err == nil {
			text, err = postRender(ctx, folder, text, kustomization)
		}
	}
	return text, err
}

const maxName = 100

// writeTo writes the chart and its values, and returns Helm's arguments.
func (in *installation) writeTo(folder string) (args []string, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	for name, content := range in.chart.files {
		if name == valuesFile && in.replacesOwnValues {
			continue
		}
		name = filepath.Join("chart", filepath.FromSlash(name))
		if err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, content, 0o600)); err != nil {
			return nil, err
		}
	}
	args = []string{"template", "--namespace=" + cmp.Or(in.namespace, "default"), "--kube-version=" + in.kubernetesVersion}
	for i, v := range in.values {
		name := fmt.Sprint("values-", i, ".json")
		encoded, err := json.Marshal(v.content)
		switch {
		case err != nil || v.isOwn:
		case v.flag != "":
			args = append(args, fmt.Sprint(v.flag, "=", v.key, "=", v.content))
		default:
			args, err = append(args, "--values="+name), root.WriteFile(name, encoded, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(args, "--", in.name, "./chart"), nil
}

func postRender(ctx context.Context, folder, text string, kustomization map[string]any) (string, error) {
	folder, pathErr := manifest.RealPath(folder)
	kustomization = maps.Clone(kustomization)
	kustomization["resources"] = []string{"rendered.yaml"}
	encoded, err := json.Marshal(kustomization)
	if err := cmp.Or(pathErr, err); err != nil {
		return "", err
	}
	return kustomizeJob{manifest.Repository{Root: folder}, folder, map[string]string{
		filepath.Join(folder, "rendered.yaml"): text, filepath.Join(folder, manifest.KustomizationFiles[0]): string(encoded),
	}}.run(ctx)
}

// ownValues returns the chart's values.yaml as a place to edit, if that is in the user's repository.
func ownValues(c *chart, t *tree) (own []values) {
	path := filepath.Join(c.path, valuesFile)
	if file, err := t.repository.Open(path); err == nil {
		// Helm will report a file that cannot be parsed.
		own, _ = valuesInFile(file, t.shown(path))
	}
	for i := range own {
		own[i].isOwn = true
	}
	return own
}
