// Package kubetest has a small CRD, and a client of an API server that holds only that, for unit tests.
package kubetest

import (
	"context"
	"errors"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// CRD returns the operator's CRD in miniature, as Helm installed it.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"domainName": {Type: "string", Description: "A domain."}}}
	schema := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": spec}}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: api.CRDName, ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "helm"}}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: api.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: api.Kind, Plural: api.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: string(api.V1beta1), Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema},
			}},
		},
		Status: apiextensionsv1.CustomResourceDefinitionStatus{StoredVersions: []string{string(api.V1beta1)}},
	}
}

// Store holds one CRD, for one goroutine. Unlike client-go's fakes, it rejects a stale write and updates managedFields.
type Store struct {
	crdclient.CustomResourceDefinitionInterface
	CRD *apiextensionsv1.CustomResourceDefinition
	// Writes counts the successful updates.
	Writes int
	// Rivals are other clients' changes. One of them is applied just before each write.
	Rivals []func(*apiextensionsv1.CustomResourceDefinition)

	revision int
}

// Client can do nothing but read and update the CRD.
func (s *Store) Client() *kube.Client {
	return &kube.Client{Config: &rest.Config{}, Namespace: "default", CRDs: s}
}

// Get returns a copy.
func (s *Store) Get(context.Context, string, metav1.GetOptions) (*apiextensionsv1.CustomResourceDefinition, error) {
	current := s.CRD.DeepCopy()
	current.ResourceVersion = strconv.Itoa(s.revision)
	return current, nil
}

// Update stores a copy.
func (s *Store) Update(
	ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, options metav1.UpdateOptions,
) (*apiextensionsv1.CustomResourceDefinition, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(s.Rivals) > 0 {
		s.Rivals[0](s.CRD)
		s.Rivals = s.Rivals[1:]
		s.revision++
	}
	if crd.ResourceVersion != strconv.Itoa(s.revision) {
		return nil, apierrors.NewConflict(apiextensionsv1.Resource("customresourcedefinitions"), crd.Name, errors.New("it is stale"))
	}
	stored := crd.DeepCopy()
	if !equality.Semantic.DeepEqual(s.CRD.Spec, stored.Spec) {
		stored.ManagedFields = append(stored.ManagedFields, metav1.ManagedFieldsEntry{Manager: options.FieldManager})
	}
	s.CRD = stored
	s.revision++
	s.Writes++
	return s.Get(ctx, crd.Name, metav1.GetOptions{})
}

// IsOwnedByUs reports whether managedFields name the webhook.
func (s *Store) IsOwnedByUs() bool {
	return slices.ContainsFunc(s.CRD.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager })
}
