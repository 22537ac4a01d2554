package crd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// Versions describes the API versions of one CRD.
type Versions struct {
	Name string `json:"name"`
	// Served is in the order of discovery, so the preferred version comes first.
	Served     []string                               `json:"served"`
	Preferred  string                                 `json:"preferred"`
	Storage    string                                 `json:"storage"`
	Stored     []string                               `json:"stored"`
	Conversion apiextensionsv1.ConversionStrategyType `json:"conversion"`
	Hazards    []Hazard                               `json:"hazards"`
}

// LiveVersions describes every CRD that the API server has.
func LiveVersions(ctx context.Context, client *kube.Client) ([]Versions, error) {
	// A CRD can take a megabyte.
	const crdsInPage = 20
	var all []Versions
	err := kube.EachPage(ctx, crdsInPage, func(options metav1.ListOptions) (string, error) {
		page, err := client.CRDs.List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			versions := VersionsOf(&page.Items[i])
			versions.Hazards = append(versions.Hazards, liveHazards(ctx, client, &page.Items[i])...)
			all = append(all, versions)
		}
		return page.Continue, nil
	})
	return all, err
}

// VersionsOf describes a CRD.
func VersionsOf(crd *conversion.CRD) Versions {
	versions := Versions{
		Name:       crd.Name,
		Served:     ServedVersions(crd),
		Storage:    StorageVersion(crd),
		Stored:     crd.Status.StoredVersions,
		Conversion: Strategy(crd),
	}
	if len(versions.Served) > 0 {
		versions.Preferred = versions.Served[0]
	}
	versions.Hazards = hazards(crd, versions)
	return versions
}

func compareVersions(a, b apiextensionsv1.CustomResourceDefinitionVersion) int {
	return version.CompareKubeAwareVersionStrings(b.Name, a.Name)
}

// ServedVersions is in the order of discovery.
func ServedVersions(crd *conversion.CRD) (served []string) {
	for _, v := range slices.SortedFunc(slices.Values(crd.Spec.Versions), compareVersions) {
		if v.Served {
			served = append(served, v.Name)
		}
	}
	return served
}

// StorageVersion returns the version in which objects are written now, or "".
func StorageVersion(crd *conversion.CRD) string {
	name, _ := apihelpers.GetCRDStorageVersion(crd)
	return name
}

// Strategy is how the CRD converts.
func Strategy(crd *conversion.CRD) apiextensionsv1.ConversionStrategyType {
	if crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy == "" {
		return apiextensionsv1.NoneConverter
	}
	return crd.Spec.Conversion.Strategy
}

// Hazard is a risk that comes from the way a CRD's versions are set up.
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

// liveHazards returns the hazards that a dump of the CRD cannot show.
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

// schemasDiffer ignores descriptions, and versions that are neither served nor stored, since those cannot lose a field.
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
