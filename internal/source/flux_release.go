package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

var (
	helmReleaseFields = fieldTable{
		followed: `chart.spec.chart chart.spec.version chart.spec.sourceRef chart.spec.valuesFiles chart.spec.ignoreMissingValuesFiles chartRef
			releaseName targetNamespace storageNamespace values valuesFrom commonMetadata postRenderers.kustomize.patches
			postRenderers.kustomize.images`,
		// The first two decide deletions, and change no object.
		harmless: `suspend upgrade.chartNameChangeStrategy interval timeout dependsOn maxHistory serviceAccountName persistentClient install test
			rollback uninstall waitStrategy healthCheckExprs chart.metadata chart.spec.interval chart.spec.verify upgrade.timeout
			upgrade.strategy upgrade.remediation upgrade.disableWait upgrade.disableWaitForJobs upgrade.cleanupOnFail upgrade.crds
			upgrade.disableSchemaValidation upgrade.disableOpenAPIValidation`,
	}
	registryFields = fieldTable{followed: "url ref type insecure", harmless: sourceSettings + " layerSelector"}
)

func (t *target) followHelmRelease(o *manifest.Object) {
	var hr helmv2.HelmRelease
	var rest struct {
		PostRenderers  []struct{ Kustomize map[string]any }
		CommonMetadata struct{ Labels, Annotations map[string]string }
	}
	hr.Name, hr.Namespace = o.GetName(), t.deployer.Namespace
	t.classifyFields(o, specField, o.Object["spec"], "", helmReleaseFields, &hr.Spec, &rest)
	t.by = tools.HelmRelease(o.Object)
	t.release = release{name: shortened(hr.GetReleaseName()), namespace: hr.GetReleaseNamespace(), storage: hr.GetStorageNamespace()}
	in := &installation{name: t.release.name, namespace: t.release.namespace}
	for _, renderer := range rest.PostRenderers {
		in.postRenderers = append(in.postRenderers, build{Spec: renderer.Kustomize})
	}
	if common := rest.CommonMetadata; len(common.Labels)+len(common.Annotations) > 0 {
		in.postRenderers = append(in.postRenderers, build{CommonMetadata: common})
	}
	// The values come first, since they may be what makes the chart worth pulling.
	t.addFluxValues(in, o, &hr)
	if in.chart = t.fluxChart(o, &hr); in.chart == nil {
		return
	}
	if stringAt(o, "spec.upgrade.chartNameChangeStrategy") != "InPlaceUpdate" {
		t.release.chart = in.chart.Name
	}
	if template := hr.Spec.Chart; template != nil && len(template.Spec.ValuesFiles) > 0 {
		later := *in
		in.values, in.layers, in.replacesOwnValues = nil, nil, true
		for _, name := range template.Spec.ValuesFiles {
			if template.Spec.SourceRef.Kind == "HelmRepository" {
				t.addValuesInChart(in, name, template.Spec.IgnoreMissingValuesFiles)
			} else {
				t.addValuesAt(in, t.tree, t.inRepository(t.tree, name), template.Spec.IgnoreMissingValuesFiles)
			}
		}
		in.values, in.layers = chartutil.MergeMaps(in.values, later.values), append(in.layers, later.layers...)
	}
	t.install(in)
}

// shortened is helm-controller's way to fit a name into Helm's limit.
func shortened(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}

// fluxChart returns nil if the chart is not available.
func (t *target) fluxChart(o *manifest.Object, hr *helmv2.HelmRelease) *chart {
	var wanted remoteChart
	var ref reference
	at := specField.Child("chartRef")
	if template := hr.Spec.Chart; template != nil {
		source := template.Spec.SourceRef
		wanted, at = remoteChart{name: template.Spec.Chart, version: template.Spec.Version}, specField.Child("chart", "spec", "sourceRef")
		ref = reference{Kind: source.Kind, Name: source.Name, Namespace: source.Namespace}
	} else if source := hr.Spec.ChartRef; source != nil {
		wanted.name, ref = source.Name, reference{Kind: source.Kind, Name: source.Name, Namespace: source.Namespace}
	}
	if slices.Contains([]string{"GitRepository", "Bucket", "ExternalArtifact"}, ref.Kind) {
		candidates := []string{wanted.name}
		if hr.Spec.Chart == nil {
			candidates = append(candidates, ".")
		}
		tr, _ := t.fluxSource(o, at, ref, wanted.name)
		for _, name := range candidates {
			if c := t.chartIn(tr, name); c != nil {
				return c
			}
		}
		return t.remoteChart(remoteChart{name: path.Base(wanted.name)})
	}
	source, _ := t.lookupByName(ref.Kind, cmp.Or(ref.Namespace, hr.Namespace), ref.Name)
	if source == nil {
		wanted.source = ref.Name
		return t.remoteChart(wanted)
	}
	t.classifyFields(source, specField, source.Object["spec"], "source ", registryFields)
	wanted.url, wanted.isInsecure = stringAt(source, "spec.url"), stringAt(source, "spec.insecure") == "true"
	switch ref.Kind {
	case "OCIRepository":
		wanted.name, wanted.isWholeURL = path.Base(wanted.url), true
		wanted.version = cmp.Or(stringAt(source, "spec.ref.digest"), stringAt(source, "spec.ref.semver"), stringAt(source, "spec.ref.tag"))
	case "HelmChart":
		wanted.name, wanted.version = stringAt(source, "spec.chart"), stringAt(source, "spec.version")
		t.note(wanted.name, wanted.version)
	}
	return t.remoteChart(wanted)
}

// chartIn returns nil unless a path of the repository is a chart.
func (t *target) chartIn(tr *tree, name string) *chart {
	if tr == nil {
		return nil
	}
	path, mode, err := tr.resolve(t.inRepository(tr, name))
	if err != nil || mode.IsDir() && !tr.exists(filepath.Join(path, chartFile)) {
		return nil
	}
	return t.withDependencies(tr.chartAt(path, false))
}

// configMaps is the one method of a client that Flux's library calls, over the objects in the repository.
type configMaps struct {
	client.Client
	byName map[string]*manifest.Object
}

func (c configMaps) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if _, isConfigMap := into.(*corev1.ConfigMap); !isConfigMap || c.byName[key.Name] == nil {
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(c.byName[key.Name].Object, into)
}

func (t *target) addFluxValues(in *installation, o *manifest.Object, hr *helmv2.HelmRelease) {
	known := configMaps{byName: map[string]*manifest.Object{}}
	for _, from := range hr.Spec.ValuesFrom {
		found, sum := t.lookupByName(from.Kind, hr.Namespace, from.Name)
		if found == nil || from.Kind != "ConfigMap" {
			t.sum = t.sum.and(sum)
			reason := fmt.Sprintf("it takes values from the %s %s, which is not read: %s", plaintext.Clip(from.Kind, maxName), plaintext.Quote(from.Name), renderYourself)
			// Even an optional one may exist in the cluster.
			if t.uncertainty = reason; !from.Optional {
				t.fail(unsupported("%s", reason))
			}
			continue
		}
		at := fieldpath.Parse("data").Key(from.GetValuesKey())
		text, _ := valueAt(found, at).(string)
		if t.note(text); manifest.VariableIn(text) != "" {
			t.sum = t.sum.and(t.secrets)
		}
		layer := manifest.Layer{Host: found.Ref(), At: at}
		if from.TargetPath != "" {
			layer.Key = fieldpath.Parse(from.TargetPath)
		} else if _, err := t.mappings(manifest.New("the ConfigMap "+plaintext.Quote(from.Name), text)); err != nil {
			t.fail(err)
		}
		known.byName[from.Name], in.layers = found, append(in.layers, layer)
	}
	in.layers = append(in.layers, manifest.Layer{Host: o.Ref(), At: specField.Child("values")})
	if t.err != nil {
		return
	}
	values, err := chartutil.ChartValuesFromReferences(t.ctx, logr.Discard(), known, hr.Namespace, hr.GetValues(), hr.Spec.ValuesFrom...)
	if err != nil {
		// The library's error may quote a value.
		t.fail(broken("its valuesFrom cannot be merged, as when a key is missing or a targetPath does not fit"))
	}
	in.values = values
	for _, from := range hr.Spec.ValuesFrom {
		// A values file would turn the number into a float, which a template prints with an exponent.
		value, _ := fieldpath.Lookup(in.values, fieldpath.Parse(from.TargetPath))
		if number, isInteger := value.(int64); isInteger && !strings.ContainsAny(from.TargetPath, `\,=`) {
			in.flags = append(in.flags, fmt.Sprint("--set=", from.TargetPath, "=", number))
		}
	}
}
