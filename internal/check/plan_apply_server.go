package check

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// The field manager's error ends with the field's value, which may be a password.
var badValue = regexp.MustCompile(`, got .*`)

// applyServerSide runs the API server's own field manager. After a conflict it goes on as a forced apply would.
func (p *Planner) applyServerSide(w *Write, stored *unstructured.Unstructured, by tool) (err error) {
	// Without its schema a SolrCloud's lists are replaced whole, as its CRD does with nearly all that concern ZooKeeper.
	types := managedfields.NewDeducedTypeConverter()
	if !w.Manifest.IsSolrCloud() {
		if types, err = p.mergeTypes(); err != nil {
			return err
		}
	}
	kind := w.Sent.GroupVersionKind()
	fields, err := managedfields.NewDefaultCRDFieldManager(
		types, clusterScheme{}, clusterScheme{}, clusterScheme{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return err
	}
	if err := csaupgrade.UpgradeManagedFields(stored, by.takesOver, by.manager); err != nil {
		return err
	}
	w.Sent.SetManagedFields(nil)
	merged, err := fields.Apply(stored.DeepCopy(), w.Sent.DeepCopy(), by.manager, by.isForced)
	if conflict, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsConflict(err) {
		p.refuseConflicts(w, conflict.ErrStatus.Details.Causes, by)
		merged, err = fields.Apply(stored, w.Sent, by.manager, true)
	}
	if err != nil {
		return fmt.Errorf("cannot apply it to the stored object: %s", badValue.ReplaceAllString(err.Error(), ""))
	}
	w.Sent = merged.(*unstructured.Unstructured)
	w.Sent.SetManagedFields(nil)
	delete(w.Sent.Object, "status")
	return nil
}

var conflictingManager = regexp.MustCompile(`"[^"]*"`)

func (p *Planner) refuseConflicts(w *Write, causes []metav1.StatusCause, by tool) {
	for _, cause := range causes {
		// The rest of a SolrCloud has lists that are merged by key, where a conflict that is found here may be none.
		field := pathIn(w.Sent.Object, strings.TrimPrefix(cause.Field, "."))
		if w.Manifest.IsSolrCloud() && !field.HasPrefix(solr.Provided) {
			continue
		}
		// The clone keeps the finding out of the copies of the write that other tools are planned with.
		w.findings = append(slices.Clone(w.findings), validation.Finding{
			Rule: rules.ApplyConflict, Severity: p.severities[rules.ApplyConflict], Field: field,
			Problem: phrase.Of("%s has written another value, so %s would fail with a conflict",
				conflictingManager.FindString(cause.Message), by.name),
			Remedy: phrase.Of("write the stored value, or apply with --force-conflicts"),
		})
	}
}

// pathIn reads a field manager's path, in which nothing tells the dots in a key from those between keys.
func pathIn(value any, text string) fieldpath.Path {
	for step, child := range fieldpath.Children(value) {
		if rest, ok := strings.CutPrefix(text+".", step.Name+"."); ok && rest == "" {
			return fieldpath.Path{step}
		} else if ok {
			return fieldpath.Path{step}.Join(pathIn(child, strings.TrimSuffix(rest, ".")))
		}
	}
	return nil
}

// newMergeTypes has both versions, since each manager's fields are recorded in the one that it wrote.
func newMergeTypes(crd *schema.Schema) (managedfields.TypeConverter, error) {
	models := map[string]*spec.Schema{}
	for _, version := range []api.Version{api.V1beta1, api.V2alpha1} {
		compiled, err := crd.Of(version)
		if err != nil {
			return nil, err
		}
		model := compiled.Structural.ToKubeOpenAPI()
		kind := map[string]any{"group": api.Group, "version": string(version), "kind": api.Kind}
		model.AddExtension("x-kubernetes-group-version-kind", []any{kind})
		models[string(version)] = model
	}
	// The stored object may be of a newer CRD than the one given.
	const preserveUnknownFields = true
	return managedfields.NewTypeConverter(models, preserveUnknownFields)
}

// clusterScheme implements only the methods of runtime.Scheme that a field manager calls.
type clusterScheme struct{ runtime.ObjectConvertor }

func (clusterScheme) Default(runtime.Object) {}

func (clusterScheme) New(kind kubeschema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func (clusterScheme) ConvertToVersion(object runtime.Object, to runtime.GroupVersioner) (runtime.Object, error) {
	from := object.GetObjectKind().GroupVersionKind()
	kind, _ := to.KindForGroupVersionKinds([]kubeschema.GroupVersionKind{from})
	if cmp.Or(kind, from) == from {
		return object.DeepCopyObject(), nil
	}
	version, err := api.ParseAPIVersion(kind.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	encoded, err := object.(*unstructured.Unstructured).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return conversion.DecodeAs(encoded, version)
}
