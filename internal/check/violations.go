package check

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

const maxValue = 300

func violation(path fieldpath.Path, format string, args ...any) *validation.Finding {
	return &validation.Finding{
		Rule: rules.SchemaViolation, Severity: validation.Deny, Field: path, Problem: phrase.Of(format, args...),
	}
}

func schemaFindings(o *manifest.Object, violations []schema.Violation) (findings validation.Findings) {
	for _, v := range violations {
		// Several fields of a cluster can come from one field of a SolrCloud.
		if !slices.ContainsFunc(findings, func(f validation.Finding) bool { return o.IsSolrCloud() && f.Field.Equal(v.Path) }) {
			findings = append(findings, *describeViolation(o, v.Path, v.Error))
		}
	}
	return findings
}

// withOwnViolations adds the SolrCloud's own schema errors, where its generated cluster does not have them too.
func withOwnViolations(o *manifest.Object, verdict admission.Outcome) admission.Outcome {
	var own []schema.Violation
	if o.GetName() == "" && o.GetGenerateName() == "" {
		required := field.Required(nil, "name or generateName is required, as a string")
		own = append(own, schema.Violation{Error: required, Path: metadataField.Child("name")})
	}
	path := solr.Provided.Child("maxUnavailableReplicas")
	if value, found, _ := unstructured.NestedInt64(o.Object, strings.Split(path.String(), ".")...); found && value < 1 {
		own = append(own, schema.Violation{Error: field.Invalid(nil, value, "should be greater than or equal to 1"), Path: path})
	}
	if own == nil {
		return verdict
	}
	isFromWebhook := func(f validation.Finding) bool { return !f.Rule.AboutFiles }
	return admission.Outcome{
		Verdict:    admission.Verdict{Findings: slices.DeleteFunc(verdict.Findings, isFromWebhook)},
		Violations: append(own, verdict.Violations...),
	}
}

// The library has the two types only in the text of its error.
var wrongType = regexp.MustCompile(`must be of type ([\w,]+): "(\w+)"`)

func describeViolation(o *manifest.Object, path fieldpath.Path, e *field.Error) *validation.Finding {
	types := wrongType.FindStringSubmatch(e.Detail)
	place, found := o.Locate(path)
	switch {
	case types != nil && found:
		return describeWrongType(types[1], types[2], path, place)
	case strings.Contains(e.Detail, "[KMGTPE]i"):
		value := plaintext.Clip(fmt.Sprintf("%q", e.BadValue), maxValue)
		return violation(path, "%s is not a quantity", value).Fix("write one such as 500m, 512Mi or 20Gi")
	}
	if _, isScalar := fieldpath.ScalarText(reflect.ValueOf(e.BadValue)); !isScalar {
		// Kubernetes would print all that lies below the field.
		e = &field.Error{Type: e.Type, Field: e.Field, BadValue: field.OmitValueType{}, Detail: e.Detail}
	} else if key, isText := e.BadValue.(string); isText {
		// For metadata, the error's value may be a key of the map at the path.
		e = &field.Error{Type: e.Type, Field: e.Field, BadValue: redact.Key(path.Key(key)), Detail: e.Detail}
	}
	body := e.ErrorBody()
	return violation(path, "%s", plaintext.Clip(strings.ToLower(body[:1])+body[1:], 2*maxValue))
}

var typeNames = map[string]string{
	"integer": "a whole number", "number": "a number", "boolean": "a boolean", "string": "a string",
	"object": "a mapping", "array": "a list", "null": "null",
}

func describeWrongType(wanted, got string, path fieldpath.Path, value manifest.Position) *validation.Finding {
	gotName := typeNames[got]
	shown := plaintext.Clip(value.Scalar, maxValue)
	switch {
	case got == "null" && wanted == "object" && !value.IsBare:
		return violation(path, "a server-side apply turns this into null when its last entry goes, and is then refused").
			Fix("leave the key out")
	case strings.Contains(wanted, "string") && value.IsBare && got != "null" && redact.Value(path, shown) != shown:
		return violation(path, "YAML reads this as %s, and a string is needed", gotName).Fix("quote it")
	case strings.Contains(wanted, "string") && value.IsBare && got != "null":
		return violation(path, "YAML reads %s as %s, and a string is needed", shown, gotName).Fix("quote it, as in %q", shown)
	case got == "string" && !value.IsBare && (wanted == "integer" || wanted == "boolean"):
		return violation(path, "this is a string, and %s is needed", typeNames[wanted]).Fix("write it without quotes")
	}
	var alternatives []string
	for name := range strings.SplitSeq(wanted, ",") {
		alternatives = append(alternatives, cmp.Or(typeNames[name], name))
	}
	return violation(path, "this is %s, and %s is needed", gotName, strings.Join(alternatives, " or "))
}

// metadataFindings looks for the usual cause of malformed metadata, since the decoder's error names no key.
func metadataFindings(o *manifest.Object, cause error) (findings validation.Findings) {
	needString := func(path fieldpath.Path, value any) {
		place, found := o.Locate(path)
		if got := jsonType(value); found && got != "string" && got != "null" {
			findings = append(findings, *describeWrongType("string", got, path, place))
		}
	}
	metadata, _ := o.Object["metadata"].(map[string]any)
	for _, name := range []string{"name", "generateName", "namespace"} {
		needString(metadataField.Child(name), metadata[name])
	}
	for _, name := range []string{"labels", "annotations"} {
		entries, _ := metadata[name].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			needString(metadataField.Child(name).Key(key), entries[key])
		}
	}
	if findings == nil {
		return validation.Findings{*violation(metadataField, "%s", plaintext.Clip(cause.Error(), maxValue))}
	}
	return findings
}

func jsonType(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "string"
	case bool:
		return "boolean"
	case map[string]any:
		return "object"
	case []any:
		return "array"
	}
	return "number"
}
