package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// A bare chart is one that no object installs. Its user runs helm, with values files that only --values can name.

// DefaultReleaseName is the one that "helm template" takes.
const DefaultReleaseName = "release-name"

func (r *renderer) readValues(paths []string) (all []values, _ error) {
	if len(r.Values) == 0 {
		return nil, nil
	}
	isBelowThePath := func(c placed[string]) bool { return c.tree.isFolder && c.what != c.tree.resolved }
	r.chartFolders = slices.DeleteFunc(r.chartFolders, isBelowThePath)
	if len(paths) != 1 || len(r.chartFolders) != 1 {
		return nil, ErrValuesNeedAChart
	}
	// Whatever else lies in the chart's folder is no part of this release.
	r.found, r.kustomizations = nil, nil
	for _, path := range r.Values {
		file, err := manifest.Open(path, r.Search.Stdin)
		if err != nil {
			return nil, fmt.Errorf("--values: %w", file.Describe(err))
		}
		more, err := valuesInFile(file, path)
		if known, ok := errors.AsType[*failure](err); ok && !known.isBroken {
			more = []values{{content: file.Text(), err: err}}
		} else if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		all = append(all, more...)
	}
	return all, nil
}

// ErrValuesNeedAChart is the error for Values with any other paths.
var ErrValuesNeedAChart = errors.New("--values needs one PATH, which is a chart")

func (r *renderer) bareCharts() []placed[string] {
	return slices.DeleteFunc(slices.Clone(r.chartFolders), func(c placed[string]) bool { return r.used.Has(c.what) })
}

func (r *renderer) renderBareChart(ctx context.Context, at placed[string], given []values) Result {
	t, path := at.tree, at.what
	if manifest.IsFolder(path) {
		path = filepath.Join(path, manifest.ChartFile)
	}
	c, err := r.charts.load(at.what, t.repository)
	switch {
	case c.metadata.Name == "" && !manifest.IsFolder(at.what):
		// Only a PATH leads to an archive, so the user expects it to be checked.
		err = broken("it is not the archive of a chart")
	case len(r.Values) > 0:
		c, err = r.charts.loadWhole(at.what, t.repository)
	case !c.mayMakeCluster && (err == nil || manifest.IsFolder(at.what)):
		return Result{}
	}
	in := &installation{
		chart: c, name: cmp.Or(r.ReleaseName, DefaultReleaseName), namespace: r.Namespace,
		values: append(ownValues(c, t), given...), kubernetesVersion: r.KubernetesVersion, workspace: r.Workspace,
	}
	for _, v := range given {
		err = cmp.Or(err, v.err)
	}
	var text string
	if err == nil {
		text, err = in.render(ctx)
	}
	if err != nil {
		return r.withError(failed(t.unrendered(path, "", in.texts()...), r.explainBare(err, in, t)), err)
	}

	shown := t.shown(path)
	fallback := func(o *manifest.Object) manifest.Spot { return topOf(cmp.Or(templateOf(o, c, t), shown)) }
	if len(r.Values) > 0 {
		shown = r.Values[len(r.Values)-1]
		fallback = func(*manifest.Object) manifest.Spot { return topOf(shown) }
	}
	origin := in.origin(ctx, fallback)
	origin.IsForHelm = true
	return Result{Inputs: []Input{{File: manifest.Rendered(shown, t.relative(path), text, origin)}}}
}

// explainBare describes Helm's refusal, and passes any other error on.
func (r *renderer) explainBare(err error, in *installation, t *tree) error {
	refused, is := errors.AsType[*refusal](err)
	if !is {
		return err
	}
	command := []string{"helm template", plaintext.ShellWord(in.name), pathArgument(t.shown(in.chart.path))}
	for _, path := range r.Values {
		command = append(command, "--values="+plaintext.ShellWord(path))
	}
	reason := in.chart.describeRefusal(refused, strings.Join(command, " "))
	if len(r.Values) == 0 {
		// A chart may require values that it has no default for.
		return cannot("pass your values with --values, since with the chart's own %s", reason)
	}
	return broken("%s", reason)
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: [^/\n]+/(.+)$`)

// templateOf returns the file that made an object, or "" if that is in an archive.
func templateOf(o *manifest.Object, c *chart, t *tree) string {
	if match := sourceComment.FindStringSubmatch(o.Text()); match != nil {
		if path, err := t.repository.Resolve(filepath.Join(c.path, filepath.FromSlash(match[1]))); err == nil {
			return t.shown(path)
		}
	}
	return ""
}
