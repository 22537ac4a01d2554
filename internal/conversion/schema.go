package conversion

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// DeriveSchema returns the v2alpha1 schema that matches a v1beta1 schema.
func DeriveSchema(v1beta1 *apiextensionsv1.JSONSchemaProps) (*apiextensionsv1.JSONSchemaProps, error) {
	for _, rename := range Renames {
		if _, taken := schemaAt(v1beta1, rename.Parent).Properties[rename.V2alpha1]; taken {
			return nil, fmt.Errorf("this CRD has a field %s.%s of its own, which is %s's name for %[1]s.%[4]s: it cannot get "+
				"a second version",
				rename.Parent, rename.V2alpha1, api.V2alpha1, rename.V1beta1)
		}
	}
	derived := v1beta1.DeepCopy()
	swapSchema(derived, root, "")
	for _, rename := range Renames {
		properties := schemaAt(derived, rename.Parent).Properties
		if renamed, ok := properties[rename.V2alpha1]; ok {
			renamed.Description = rename.Description
			properties[rename.V2alpha1] = renamed
		}
	}
	return derived, nil
}

func schemaAt(schema *apiextensionsv1.JSONSchemaProps, path string) apiextensionsv1.JSONSchemaProps {
	at := *schema
	for name := range strings.SplitSeq(path, ".") {
		at = at.Properties[name]
	}
	return at
}

// swapSchema renames all that can name a field. prefix is the schema's path, with a final dot.
func swapSchema(schema *apiextensionsv1.JSONSchemaProps, at *level, prefix string) {
	if schema.Properties != nil {
		swapped := make(map[string]apiextensionsv1.JSONSchemaProps, len(schema.Properties))
		for name, property := range schema.Properties {
			if below := at.below[name]; below != nil {
				swapSchema(&property, below, prefix+name+".")
			}
			swapped[at.swap(name)] = property
		}
		schema.Properties = swapped
	}
	for i, name := range schema.Required {
		schema.Required[i] = at.swap(name)
	}
	if schema.Default != nil {
		// DeepCopy shares this pointer with the original.
		schema.Default = &apiextensionsv1.JSON{Raw: swapKeys(schema.Default.Raw, at)}
	}
	for _, alternatives := range [][]apiextensionsv1.JSONSchemaProps{schema.AllOf, schema.AnyOf, schema.OneOf} {
		for i := range alternatives {
			swapSchema(&alternatives[i], at, prefix)
		}
	}
	if schema.Not != nil {
		swapSchema(schema.Not, at, prefix)
	}
	for i := range schema.XValidations {
		rule := &schema.XValidations[i]
		rule.Rule, rule.MessageExpression = swapExpression(rule.Rule, prefix), swapExpression(rule.MessageExpression, prefix)
		rule.FieldPath = swapBelow(prefix, rule.FieldPath)
	}
}

var celSelection = regexp.MustCompile(`\b(self|oldSelf)(\.\??\w+)+`)

// swapExpression translates the field selections in a fork's CEL rule.
func swapExpression(expression, prefix string) string {
	return celSelection.ReplaceAllStringFunc(expression, func(selection string) string {
		steps := strings.Split(selection, ".")
		swapped := strings.Split(swapBelow(prefix, strings.ReplaceAll(selection[len(steps[0]):], "?", "")), ".")
		for i := 1; i < len(steps); i++ {
			steps[i] = strings.Repeat("?", strings.Count(steps[i], "?")) + swapped[i]
		}
		return strings.Join(steps, ".")
	})
}

// swapBelow translates a path that starts with a dot, relative to prefix.
func swapBelow(prefix, path string) string {
	relative, ok := strings.CutPrefix(path, ".")
	if !ok {
		return path
	}
	return "." + strings.TrimPrefix(SwapPath(fieldpath.Parse(prefix+relative)).String(), prefix)
}

// TrimDescriptions removes the descriptions that lie more than depth fields below a schema.
func TrimDescriptions(schema *apiextensionsv1.JSONSchemaProps, depth int) {
	if depth < 0 {
		schema.Description = ""
	}
	for name, property := range schema.Properties {
		TrimDescriptions(&property, depth-1)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		TrimDescriptions(schema.Items.Schema, depth)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		TrimDescriptions(schema.AdditionalProperties.Schema, depth)
	}
}

const (
	// This depth covers all of the operator's own fields, and so all renamed ones.
	ownFieldsDepth = 3
	maxSchemaDepth = 12
	// Room for the annotations that kubectl and GitOps tools add.
	annotationReserve = 4 << 10
)

// FitClientSideApply trims a two-version CRD until it fits the annotation in which
// "kubectl apply" keeps a copy. The deepest descriptions go first, v2alpha1's before the operator's.
func FitClientSideApply(crd *CRD) error {
	fits := func() bool {
		// kubectl encodes the copy with this package, which escapes more than others.
		encoded, err := json.Marshal(crd)
		return err == nil && len(encoded) <= validation.TotalAnnotationSizeLimitB-annotationReserve
	}
	for _, shallowest := range []int{ownFieldsDepth, -1} {
		for _, version := range []api.Version{api.V2alpha1, api.V1beta1} {
			for depth := maxSchemaDepth; depth >= shallowest; depth-- {
				if fits() {
					return nil
				}
				TrimDescriptions(VersionOf(crd, version).Schema.OpenAPIV3Schema, depth)
			}
		}
	}
	if fits() {
		return nil
	}
	return errors.New("even without descriptions the CRD is too large for client-side apply")
}
