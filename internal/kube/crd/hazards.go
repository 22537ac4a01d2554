package crd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// Hazard is a way in which a CRD's versions can hurt.
type Hazard struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

func hazards(crd *conversion.CRD, v Versions) []Hazard {
	var found []Hazard
	stale := slices.DeleteFunc(slices.Clone(v.Stored), func(stored string) bool { return stored == v.Storage })
	if len(stale) > 0 {
		found = append(found, Hazard{"stale-stored-version", fmt.Sprintf(
			`objects may still be stored as %s, which cannot be removed until you run "webhook migrate --crd %s --to %s"`,
			strings.Join(stale, ", "), v.Name, v.Storage)})
	}
	preferredIsConverted := v.Preferred != "" && (v.Preferred != v.Storage || len(stale) > 0)
	if v.Conversion == apiextensionsv1.WebhookConverter && preferredIsConverted {
		found = append(found, Hazard{"preferred-needs-webhook", fmt.Sprintf(
			"reading the preferred version %s needs the conversion webhook: "+
				"while that is down, kubectl get, garbage collection and namespace deletion fail", v.Preferred)})
	}
	if v.Conversion == apiextensionsv1.NoneConverter && schemasDiffer(crd) {
		found = append(found, Hazard{"none-with-differing-schemas",
			"the versions' schemas differ and nothing converts between them, so fields that only one has are lost"})
	}
	return found
}

// liveHazards are those that a dump of the CRD cannot show.
func liveHazards(ctx context.Context, client *kube.Client, crd *conversion.CRD) []Hazard {
	service := conversion.WebhookOf(crd).Service
	if service == nil {
		return nil
	}
	services := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace(service.Namespace)
	_, err := services.Get(ctx, service.Name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return nil
	}
	return []Hazard{{"conversion-service-missing", fmt.Sprintf(
		"conversion goes to the Service %s/%s, which does not exist: install the webhook again, or remove the versions that need it",
		service.Namespace, service.Name)}}
}

// A version that is neither served nor stored cannot lose a field, and descriptions hold none.
func schemasDiffer(crd *conversion.CRD) bool {
	var first *apiextensionsv1.JSONSchemaProps
	for _, v := range crd.Spec.Versions {
		if !v.Served && !v.Storage && !slices.Contains(crd.Status.StoredVersions, v.Name) {
			continue
		}
		schema := &apiextensionsv1.JSONSchemaProps{}
		if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			schema = v.Schema.OpenAPIV3Schema.DeepCopy()
			conversion.TrimDescriptions(schema, -1)
		}
		if first == nil {
			first = schema
		} else if !equality.Semantic.DeepEqual(first, schema) {
			return true
		}
	}
	return false
}
