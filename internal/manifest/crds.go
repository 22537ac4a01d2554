package manifest

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

const crdKind = "CustomResourceDefinition"

// CRDs returns the CRDs in a file, those from before Kubernetes 1.22 in today's form.
func (f *File) CRDs() (crds []*conversion.CRD, err error) {
	for document, err := range f.Documents() {
		if err != nil {
			return nil, f.Describe(err)
		}
		for _, object := range document.Objects() {
			if object.GetKind() != crdKind {
				continue
			}
			crd, err := object.asCRD()
			if err != nil {
				return nil, f.Describe(document.problem(object.node.Line, "cannot read the CRD %.100q: %v", object.GetName(), err))
			}
			crds = append(crds, crd)
		}
	}
	if crds == nil {
		return nil, f.Describe(errors.New("it holds no " + crdKind))
	}
	return crds, nil
}

// OperatorCRD picks the ZookeeperCluster's from a file's CRDs.
func (f *File) OperatorCRD() (*conversion.CRD, error) {
	crds, err := f.CRDs()
	if err != nil {
		return nil, err
	}
	found := crds[0]
	for _, crd := range crds {
		if crd.Name == api.CRDName {
			found = crd
		}
	}
	if _, err := conversion.OwnSchema(found); err != nil {
		return nil, f.Describe(err)
	}
	return found, nil
}

func (o *Object) asCRD() (*conversion.CRD, error) {
	encoded, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var crd conversion.CRD
	switch o.GetAPIVersion() {
	case apiextensionsv1.SchemeGroupVersion.String():
		err = json.Unmarshal(encoded, &crd)
	case apiextensionsv1beta1.SchemeGroupVersion.String():
		err = upgradeCRD(encoded, &crd)
	default:
		err = fmt.Errorf("unknown apiVersion %.80q", o.GetAPIVersion())
	}
	return &crd, err
}

func upgradeCRD(encoded []byte, into *conversion.CRD) error {
	var (
		old      apiextensionsv1beta1.CustomResourceDefinition
		internal apiextensions.CustomResourceDefinition
	)
	if err := json.Unmarshal(encoded, &old); err != nil {
		return err
	}
	apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(&old)
	err := apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&old,
		&internal, nil)
	if err != nil {
		return err
	}
	return apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, into, nil)
}
