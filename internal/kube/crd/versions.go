package crd

import (
	"context"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// Versions is how one CRD stands with its versions.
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

// StorageVersion is the one in which objects are written now.
func StorageVersion(crd *conversion.CRD) string {
	for _, v := range crd.Spec.Versions {
		if v.Storage {
			return v.Name
		}
	}
	return ""
}

// Strategy is how the CRD converts.
func Strategy(crd *conversion.CRD) apiextensionsv1.ConversionStrategyType {
	if crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy == "" {
		return apiextensionsv1.NoneConverter
	}
	return crd.Spec.Conversion.Strategy
}
