package rules

import (
	"maps"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/plugins"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/policies"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func clusterRequest(u cluster.Update) policies.Request {
	request := policies.Request{Sender: policies.Anyone}
	for _, version := range []api.Version{api.V1beta1, api.V2alpha1} {
		form := policies.Form{Resource: schema.GroupVersionResource{Group: api.Group, Version: string(version), Resource: api.Resource}}
		// The API server keeps the stored status, whatever is sent.
		var status jsontext.Value
		if u.Old != nil {
			status = u.Old.Raw.Status
			form.Old = clusterObject(u.Old, status, version)
		}
		form.Object = clusterObject(u.Cluster, status, version)
		request.Forms = append(request.Forms, form)
	}
	return request
}

func clusterObject(c *cluster.Cluster, status jsontext.Value, version api.Version) *unstructured.Unstructured {
	metadata := c.Raw.Metadata.With(jsontext.Value("[]"), "managedFields").JSON()
	encoded := rawjson.Members(c.Raw.JSON).With(metadata, "metadata").With(status, "status").JSON()
	object := &unstructured.Unstructured{}
	// These parts have all been parsed before. Should one fail here, a policy sees an object without it.
	converted, _ := conversion.Convert(encoded, version)
	_ = kubejson.Unmarshal(converted, &object.Object)
	object.SetAPIVersion(version.APIVersion())
	object.SetKind(api.Kind)
	object.SetName(c.Name)
	object.SetNamespace(c.Namespace)
	return object
}

// childRequest is one that the operator or the StatefulSet controller would send, and the field that is most to blame
// for it.
type childRequest struct {
	policies.Request
	field fieldpath.Path
}

func childObject(kind *state.Kind, child metav1.Object, owner *metav1.OwnerReference) *unstructured.Unstructured {
	// Kubernetes' own types always convert.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(child)
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(kind.Resource.GroupVersion().WithKind(kind.Name))
	if owner != nil {
		object.SetOwnerReferences([]metav1.OwnerReference{*owner})
	}
	return object
}

func controller(apiVersion, kind, name string) *metav1.OwnerReference {
	return &metav1.OwnerReference{
		APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true), BlockOwnerDeletion: new(true),
	}
}

// operatorsRequests returns the create of each of the operator's children, in its order.
func operatorsRequests(c *cluster.Cluster) (requests []childRequest) {
	owner := controller(api.V1beta1.APIVersion(), api.Kind, c.Name)
	add := func(at fieldpath.Path, kind *state.Kind, child metav1.Object) {
		form := policies.Form{Resource: kind.Resource, Object: childObject(kind, child, owner)}
		requests = append(requests, childRequest{policies.Request{Sender: policies.Operator, Forms: []policies.Form{form}}, at})
	}
	children := c.Children()
	add(specField, state.ConfigMaps.Kind, children.ConfigMap)
	if children.ServiceAccount != nil {
		add(serviceAccountField, state.ServiceAccounts.Kind, children.ServiceAccount)
	}
	sts := *c.StoredStatefulSet()
	sts.Labels = map[string]string{"owner-rv": "1"}
	maps.Copy(sts.Labels, c.StoredStatefulSet().Labels)
	add(specField, state.StatefulSets.Kind, &sts)
	add(specField.Child("clientService"), state.Services.Kind, plugins.DefaultService(children.ClientService))
	add(specField.Child("headlessService"), state.Services.Kind, plugins.DefaultService(children.HeadlessService))
	add(specField.Child("adminServerService"), state.Services.Kind, plugins.DefaultService(children.AdminServerService))
	add(specField, state.PDBs.Kind, children.PDB)
	return requests
}

// childRequests returns the requests that an edit leads to.
func childRequests(u cluster.Update) (requests []childRequest) {
	stored := map[string]*unstructured.Unstructured{}
	if u.Old != nil {
		for _, request := range operatorsRequests(u.Old) {
			object := request.Forms[0].Object
			stored[object.GetKind()+"/"+object.GetName()] = object
		}
	}
	for _, request := range operatorsRequests(u.Cluster) {
		form := &request.Forms[0]
		form.Old = stored[form.Object.GetKind()+"/"+form.Object.GetName()]
		// The operator never updates the PodDisruptionBudget.
		if form.Old == nil || form.Resource != state.PDBs.Resource && !reflect.DeepEqual(form.Old, form.Object) {
			requests = append(requests, request)
		}
	}
	add := func(at fieldpath.Path, kind *state.Kind, child metav1.Object, owner *metav1.OwnerReference) {
		form := policies.Form{Resource: kind.Resource, Object: childObject(kind, child, owner)}
		requests = append(requests,
			childRequest{policies.Request{Sender: policies.StatefulSetController, Forms: []policies.Form{form}}, at})
	}
	for _, group := range newPVCs(u) {
		if group.field.HasPrefix(persistenceField) {
			add(persistenceField, state.PVCs.Kind, group.pvcs[0], nil)
		}
	}
	if u.CreatesPods() && !state.LimitRanges.Failed(u.State) {
		add(podField, state.Pods.Kind, u.AdmittedPod(), controller("apps/v1", state.StatefulSets.Name, u.Name))
	}
	return requests
}
