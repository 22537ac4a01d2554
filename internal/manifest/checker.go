package manifest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Checker gives the verdict of an API server that has the webhook on.
type Checker struct {
	Schema   *Schema
	Reviewer *admission.Reviewer
	// FieldSeverity is that of unknown and duplicate fields.
	FieldSeverity validation.Severity

	old map[string][]oldObject
}

// oldObject is a cluster as stored before an update, in v1beta1.
type oldObject struct {
	namespace string
	encoded   []byte
}

// AddOld makes each later check of a cluster that the file names an update.
func (c *Checker) AddOld(file *File) (clusters int, err error) {
	for document, err := range file.Documents() {
		if err != nil {
			return clusters, err
		}
		added, err := document.eachCluster(c.addOld)
		if clusters += added; err != nil {
			return clusters, err
		}
	}
	return clusters, nil
}

func (c *Checker) addOld(o *Object, version api.Version) error {
	schema, err := c.Schema.of(version)
	if err != nil {
		return err
	}
	stored := o.DeepCopy()
	if _, err := schema.coerce(stored); err != nil {
		return err
	}
	encoded, err := encodeAs(stored, api.V1beta1)
	// What came from a cluster is as it was stored. A manifest would have met the defaults.
	if err == nil && stored.GetResourceVersion() == "" {
		encoded, err = c.Reviewer.Default(encoded)
	}
	if c.old == nil {
		c.old = map[string][]oldObject{}
	}
	c.old[o.GetName()] = append(c.old[o.GetName()], oldObject{o.GetNamespace(), encoded})
	return err
}

// A manifest often leaves its namespace to kubectl, while a dump names it.
func (c *Checker) oldOf(o *Object) []byte {
	candidates := c.old[o.GetName()]
	at := slices.IndexFunc(candidates, func(old oldObject) bool { return old.namespace == o.GetNamespace() })
	if at < 0 {
		at = slices.IndexFunc(candidates, func(old oldObject) bool { return old.namespace == "" || o.GetNamespace() == "" })
	}
	if at < 0 {
		return nil
	}
	return candidates[at].encoded
}

func encodeAs(object *unstructured.Unstructured, version api.Version) ([]byte, error) {
	encoded, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return conversion.Convert(encoded, version)
}

func decodeAs(encoded []byte, version api.Version) (*unstructured.Unstructured, error) {
	converted, err := conversion.Convert(encoded, version)
	if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	return &object, object.UnmarshalJSON(converted)
}

// judge follows the API server's order: prune, mutate, check the schema, validate.
func (c *Checker) judge(o *Object, version api.Version) (validation.Findings, error) {
	schema, err := c.Schema.of(version)
	if err != nil {
		return nil, err
	}
	sent := o.DeepCopy()
	unknown, metadataErr := schema.coerce(sent)
	var findings validation.Findings
	if c.FieldSeverity != validation.Off {
		for _, path := range unknown {
			findings = append(findings, validation.Finding{Rule: unknownField, Severity: c.FieldSeverity, Field: fieldpath.Parse(path), Message: schema.advise(o, path).message})
		}
	}
	if metadataErr != nil {
		return append(findings, o.malformedMetadata(metadataErr)...), nil
	}
	delete(sent.Object, "status")
	admitted, err := c.admit(o, sent, schema, version)
	return append(findings, admitted...), err
}

func (c *Checker) admit(o *Object, sent *unstructured.Unstructured, schema *versionSchema, version api.Version) (validation.Findings, error) {
	encoded, err := encodeAs(sent, api.V1beta1)
	if err != nil {
		return nil, err
	}
	var (
		old       *rawjson.Resource
		oldObject *unstructured.Unstructured
	)
	if encodedOld := c.oldOf(o); encodedOld != nil {
		if old, err = rawjson.ParseResource(encodedOld); err != nil {
			return nil, err
		}
		if oldObject, err = decodeAs(encodedOld, version); err != nil {
			return nil, err
		}
	}
	defaulted, findings, err := c.Reviewer.Review(context.Background(), encoded, old)
	if err != nil {
		return nil, err
	}
	stored, err := decodeAs(defaulted, version)
	if err != nil {
		return nil, err
	}
	// The API server would not call the validating webhook.
	if violations := schema.validate(stored, oldObject); len(violations) > 0 && (!isOnlyOverflow(violations) || !findings.StopsOperator()) {
		return o.schemaFindings(violations), nil
	}
	return findings.In(version), nil
}

// validate first fills in what kubectl and the API server would.
func (s *versionSchema) validate(object, old *unstructured.Unstructured) field.ErrorList {
	ctx := context.Background()
	object.SetNamespace(cmp.Or(object.GetNamespace(), "default"))
	if prefix := object.GetGenerateName(); object.GetName() == "" && prefix != "" {
		object.SetName(decoding.StandInName(prefix))
	}
	s.strategy.PrepareForCreate(ctx, object)
	violations := s.strategy.Validate(ctx, object)
	if old == nil {
		return violations
	}
	// An update keeps what was wrong before, but not in metadata, which is judged as on a create.
	object.SetResourceVersion("1")
	old.Object["metadata"] = object.Object["metadata"]
	delete(old.Object, "status")
	violations = slices.DeleteFunc(violations, func(e *field.Error) bool { return !strings.HasPrefix(e.Field, "metadata") })
	return append(violations, slices.DeleteFunc(s.strategy.ValidateUpdate(ctx, object, old), func(e *field.Error) bool { return strings.HasPrefix(e.Field, "metadata") })...)
}

// ApplyDefaults gives the document's clusters the webhook's defaults. No field is pruned.
func (c *Checker) ApplyDefaults(d *Document) (clusters int, err error) {
	return d.eachCluster(func(o *Object, version api.Version) error {
		encoded, err := encodeAs(&o.Unstructured, api.V1beta1)
		if err == nil {
			encoded, err = c.Reviewer.Default(encoded)
		}
		if err != nil {
			return fmt.Errorf("cannot apply the defaults: %w", err)
		}
		return o.replace(encoded, version)
	})
}
