package check

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const longestValue = 300

func violation(path fieldpath.Path, message string) validation.Finding {
	return validation.Finding{Rule: schemaViolation, Severity: validation.Deny, Field: path, Message: message}
}

// schemaFindings reports each field once. A value that fits no alternative gets an error for each.
func schemaFindings(o *manifest.Object, violations field.ErrorList) (findings validation.Findings) {
	if len(violations) == 0 {
		return nil
	}
	index := indexPaths(o.Object)
	reported := map[string]bool{}
	for _, e := range violations {
		if match := overflow.FindStringSubmatch(e.Detail); match != nil {
			e = field.Invalid(field.NewPath(match[2]), field.OmitValueType{}, "the number does not fit an "+match[1])
		}
		isSummary := e.Field == "<nil>" && len(violations) > 1
		if isSummary || reported[e.Field] {
			continue
		}
		reported[e.Field] = true
		path := index.path(e.Field)
		findings = append(findings, violation(path, describeViolation(o, path, e)))
	}
	return findings
}

// The validator gives this error no field.
var overflow = regexp.MustCompile(`^Checked value must be of type integer with format (\w+) in (.+)$`)

// Older API servers let an integer overflow through to the webhook, which says what it would do.
func isOnlyOverflow(violations field.ErrorList) bool {
	return !slices.ContainsFunc(violations, func(e *field.Error) bool { return !overflow.MatchString(e.Detail) })
}

var wrongType = regexp.MustCompile(`must be of type ([\w,]+): "(\w+)"`)

func describeViolation(o *manifest.Object, path fieldpath.Path, e *field.Error) string {
	types := wrongType.FindStringSubmatch(e.Detail)
	place, found := o.Locate(path)
	switch {
	case types != nil && found:
		return describeWrongType(types[1], types[2], path, place)
	case strings.Contains(e.Detail, "[KMGTPE]i"):
		value := plaintext.Clip(fmt.Sprintf("%q", e.BadValue), longestValue)
		return value + " is not a quantity: write one such as 500m, 512Mi or 20Gi"
	}
	if _, isScalar := fieldpath.ScalarText(reflect.ValueOf(e.BadValue)); !isScalar {
		// Kubernetes would print all that lies below the field.
		e = &field.Error{Type: e.Type, Field: e.Field, BadValue: field.OmitValueType{}, Detail: e.Detail}
	} else if key, isText := e.BadValue.(string); isText {
		// In metadata, the value may be a key of the mapping at the path.
		e = &field.Error{Type: e.Type, Field: e.Field, BadValue: redact.Key(path.Key(key)), Detail: e.Detail}
	}
	body := strings.Replace(e.ErrorBody(), e.Field+" in body ", "", 1)
	return plaintext.Clip(strings.ToLower(body[:1])+body[1:], 2*longestValue)
}

var typeNames = map[string]string{
	"integer": "a whole number", "number": "a number", "boolean": "a boolean", "string": "a string",
	"object": "a mapping", "array": "a list", "null": "null",
}

func describeWrongType(wanted, got string, path fieldpath.Path, value manifest.Place) string {
	gotName := typeNames[got]
	shown := plaintext.Clip(value.Scalar, longestValue)
	switch {
	case got == "null" && wanted == "object" && !value.IsBare:
		return "a server-side apply turns this into null when its last entry goes, and is then refused: leave the key out"
	case strings.Contains(wanted, "string") && value.IsBare && got != "null" && redact.Value(path, shown) != shown:
		return fmt.Sprintf("YAML reads this as %s, and a string is needed: quote it", gotName)
	case strings.Contains(wanted, "string") && value.IsBare && got != "null":
		return fmt.Sprintf("YAML reads %s as %s, and a string is needed: quote it, as in %q", shown, gotName, shown)
	case got == "string" && !value.IsBare && (wanted == "integer" || wanted == "boolean"):
		return fmt.Sprintf("this is a string, and %s is needed: write it without quotes", typeNames[wanted])
	}
	var alternatives []string
	for name := range strings.SplitSeq(wanted, ",") {
		alternatives = append(alternatives, cmp.Or(typeNames[name], name))
	}
	return fmt.Sprintf("this is %s, and %s is needed", gotName, strings.Join(alternatives, " or "))
}

// metadataFindings finds the usual cause, since the decoder's error names no key.
func metadataFindings(o *manifest.Object, cause error) (findings validation.Findings) {
	needString := func(path fieldpath.Path, value any) {
		place, found := o.Locate(path)
		if got := jsonType(value); found && got != "string" && got != "null" {
			findings = append(findings, violation(path, describeWrongType("string", got, path, place)))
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
		return validation.Findings{violation(metadataField, plaintext.Clip(cause.Error(), longestValue))}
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
