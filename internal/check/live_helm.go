package check

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
)

// maxRelease limits an uncompressed release. Helm stores a release in a Secret, where the compressed release is at most
// about a tenth of this size.
const maxRelease = 32 << 20

// HelmManifest returns an object as Helm rendered it for the deployed release, or nil if the release cannot be read.
// Helm 3 sends only the differences from this manifest, which exists only in the release's Secret.
func (l *Live) HelmManifest(ctx context.Context, stored *unstructured.Unstructured) *unstructured.Unstructured {
	name := stored.GetAnnotations()[tools.HelmReleaseName]
	// Flux keeps the Secret beside the HelmRelease.
	namespace := cmp.Or(stored.GetLabels()[tools.FluxReleaseNamespace], stored.GetAnnotations()[tools.HelmReleaseNamespace])
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": name, "status": "deployed"})
	if err != nil || name == "" || len(kubevalidation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	ctx, cancel := l.limit(ctx)
	defer cancel()
	secrets, err := l.Client.Objects.Resource(state.Secrets.Resource).Namespace(namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil || len(secrets.Items) != 1 {
		return nil
	}
	encoded, _, _ := unstructured.NestedString(secrets.Items[0].Object, "data", "release")
	// Helm encodes the release once, and the Secret again.
	data := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, data))
	var release struct{ Manifest string }
	if err != nil || json.NewDecoder(io.LimitReader(unzipped, maxRelease)).Decode(&release) != nil {
		return nil
	}
	for document, err := range manifest.New("", release.Manifest).Documents() {
		for _, o := range document.Objects() {
			if err == nil && o.IsCheckedKind() && o.GetKind() == stored.GetKind() && o.GetName() == stored.GetName() &&
				cmp.Or(o.GetNamespace(), stored.GetNamespace()) == stored.GetNamespace() {
				return &o.Unstructured
			}
		}
	}
	return nil
}
