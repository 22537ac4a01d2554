package schema

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
)

// Violation is the API server's error about one field.
type Violation struct {
	*field.Error
	Path fieldpath.Path
	// IsOverflow marks an integer that is too large for its format. Older API servers let that through.
	IsOverflow bool
}

// Validate returns the first error of each field, for objects that are given in v1beta1. old is nil on a create.
func (v *Version) Validate(ctx context.Context, encoded, old []byte) ([]Violation, error) {
	object, err := conversion.DecodeAs(encoded, v.Name)
	if err != nil {
		return nil, err
	}
	// kubectl and the API server fill these in.
	object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	if prefix := object.GetGenerateName(); object.GetName() == "" && prefix != "" {
		object.SetName(decoding.StandInName(prefix))
	}
	v.strategy.PrepareForCreate(ctx, object)
	onCreate := v.strategy.Validate(ctx, object)
	if old == nil {
		return violationsOf(onCreate, object), nil
	}
	stored, err := conversion.DecodeAs(old, v.Name)
	if err != nil {
		return nil, err
	}
	// An update may keep what was wrong before, but not in the metadata, which is checked as on a create.
	object.SetResourceVersion("1")
	stored.Object["metadata"] = object.Object["metadata"]
	delete(stored.Object, "status")
	onUpdate := v.strategy.ValidateUpdate(ctx, object, stored)
	inMetadata := func(e *field.Error) bool { return strings.HasPrefix(e.Field, "metadata") }
	elsewhere := func(e *field.Error) bool { return !inMetadata(e) }
	return violationsOf(append(slices.DeleteFunc(onCreate, elsewhere), slices.DeleteFunc(onUpdate, inMetadata)...), object), nil
}

// The library names the field of this error only in the message.
var overflow = regexp.MustCompile(`^Checked value must be of type integer with format (\w+) in (.+)$`)

func violationsOf(errors field.ErrorList, object *unstructured.Unstructured) (violations []Violation) {
	if len(errors) == 0 {
		return nil
	}
	index, reported := indexPaths(object.Object), sets.New[string]()
	for _, e := range errors {
		match := overflow.FindStringSubmatch(e.Detail)
		if match != nil {
			e = field.Invalid(field.NewPath(match[2]), field.OmitValueType{}, "the number does not fit an "+match[1])
		}
		// A value that fits no alternative gets an error for each, and one more without a field.
		if e.Field == "<nil>" && len(errors) > 1 || reported.Has(e.Field) {
			continue
		}
		reported.Insert(e.Field)
		e.Detail = strings.Replace(e.Detail, e.Field+" in body ", "", 1)
		violations = append(violations, Violation{e, index.path(e.Field), match != nil})
	}
	return violations
}
