package check

import (
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// shape tells quickly that a schema has nothing to say about a value. Kubernetes' own code takes longer over that than the
// rest of a check, so it gets only the values that are in doubt, and every finding is its own. A nil shape doubts everything.
type shape struct {
	isObject, isList, isString, isInteger, isBoolean bool
	// isOpen marks an object whose content is not the schema's business.
	isOpen bool

	fields map[string]*shape
	// others is the shape of a map's values, and items that of a list's.
	others, items       *shape
	required, defaulted []string
	// Telling whether items are unique is left to Kubernetes.
	needsUniqueItems bool

	pattern     *regexp.Regexp
	choices     []string
	least, most int64
}

func newRootShape(schema *structuralschema.Structural) *shape {
	root := newShape(schema)
	if root != nil && root.fields["metadata"] != nil {
		metadata := root.fields["metadata"]
		metadata.isOpen = metadata.isObject && len(metadata.fields)+len(metadata.required) == 0 && metadata.others == nil
	}
	return root
}

// newShape returns nil for a schema that demands what a shape cannot express.
func newShape(schema *structuralschema.Structural) *shape {
	if schema == nil || schema.XEmbeddedResource || len(schema.XValidations) > 0 || schema.XIntOrString && schema.Type != "" {
		return nil
	}
	s := &shape{
		isObject: schema.Type == "object", isList: schema.Type == "array", isBoolean: schema.Type == "boolean",
		isString: schema.Type == "string" || schema.XIntOrString, isInteger: schema.Type == "integer" || schema.XIntOrString,
		fields: make(map[string]*shape, len(schema.Properties)), items: newShape(schema.Items),
		needsUniqueItems: schema.XListType != nil && *schema.XListType != "atomic",
		least:            math.MinInt64, most: math.MaxInt64,
	}
	for name, field := range schema.Properties {
		s.fields[name] = newShape(&field)
		if field.Default.Object != nil {
			s.defaulted = append(s.defaulted, name)
		}
	}
	if schema.AdditionalProperties != nil {
		s.others = newShape(schema.AdditionalProperties.Structural)
	}
	if schema.ValueValidation != nil && !s.adopt(*schema.ValueValidation) {
		return nil
	}
	return s
}

var integerOrString = []structuralschema.NestedValueValidation{
	{ForbiddenGenerics: structuralschema.Generic{Type: "integer"}},
	{ForbiddenGenerics: structuralschema.Generic{Type: "string"}},
}

// adopt strikes out each demand that it takes over, and reports whether none is left.
func (s *shape) adopt(demands structuralschema.ValueValidation) bool {
	s.required, demands.Required = demands.Required, nil
	if s.isInteger && s.isString && reflect.DeepEqual(demands.AnyOf, integerOrString) {
		demands.AnyOf = nil
	}
	if s.isInteger && !s.isString {
		s.adoptRange(&demands)
	}
	if demands.Pattern != "" {
		if pattern, err := regexp.Compile(demands.Pattern); err == nil {
			s.pattern, demands.Pattern = pattern, ""
		}
	}
	for _, choice := range demands.Enum {
		if text, isText := choice.Object.(string); isText {
			s.choices = append(s.choices, text)
		}
	}
	if s.isString && !s.isInteger && len(s.choices) > 0 {
		demands.Enum = nil
	}
	return reflect.ValueOf(demands).IsZero()
}

func (s *shape) adoptRange(demands *structuralschema.ValueValidation) {
	switch demands.Format {
	case "int32":
		s.least, s.most, demands.Format = math.MinInt32, math.MaxInt32, ""
	case "int64":
		demands.Format = ""
	}
	isSmallInteger := func(bound *float64) bool { return bound != nil && *bound == float64(int32(*bound)) }
	if isSmallInteger(demands.Minimum) {
		s.least, demands.Minimum = int64(*demands.Minimum), nil
	}
	if isSmallInteger(demands.Maximum) {
		s.most, demands.Maximum = int64(*demands.Maximum), nil
	}
}

func (s *shape) field(name string) *shape {
	if field, isNamed := s.fields[name]; isNamed {
		return field
	}
	return s.others
}

// leavesAlone is true only if pruning and the schema's defaults would change nothing in value.
func (s *shape) leavesAlone(value any) bool {
	if s == nil {
		return false
	}
	switch value := value.(type) {
	case map[string]any:
		if s.isOpen {
			return true
		}
		for name, field := range value {
			if !s.field(name).leavesAlone(field) {
				return false
			}
		}
		return !slices.ContainsFunc(s.defaulted, func(name string) bool { return value[name] == nil })
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !s.items.leavesAlone(item) })
	}
	return value != nil
}

// isPlainMetadata is true only for metadata that would come out of an ObjectMeta as it went in.
func isPlainMetadata(metadata any) bool {
	fields, isObject := metadata.(map[string]any)
	for name, value := range fields {
		switch name {
		case "name", "namespace":
			if text, _ := value.(string); text == "" {
				return false
			}
		case "labels", "annotations":
			if !holdsOnlyText(value) {
				return false
			}
		default:
			return false
		}
	}
	return isObject
}

func holdsOnlyText(value any) bool {
	entries, _ := value.(map[string]any)
	for _, entry := range entries {
		if _, isText := entry.(string); !isText {
			return false
		}
	}
	return len(entries) > 0
}

var errInDoubt = errors.New("the value may violate the schema")

// admits is true only if the schema has no fault to find with some JSON, which repeats no key.
func (s *shape) admits(encoded []byte) bool { return rawjson.Scan(encoded, s.scan) == nil }

func (s *shape) scan(in *rawjson.Scanner) error {
	switch kind := in.Peek(); {
	case s == nil:
		return errInDoubt
	case kind == '{' && s.isOpen:
		return in.Skip()
	case kind == '{' && s.isObject:
		return s.scanObject(in)
	case kind == '[' && s.isList:
		return s.scanList(in)
	case kind == '"' && s.isString:
		return s.scanString(in)
	case kind == '0' && s.isInteger:
		return s.scanInteger(in)
	case (kind == 't' || kind == 'f') && s.isBoolean:
		return in.Skip()
	}
	return errInDoubt
}

func (s *shape) scanObject(in *rawjson.Scanner) error {
	missing := len(s.required)
	err := in.Object(func(name rawjson.Name) error {
		if slices.Contains(s.required, string(name.Text)) {
			missing--
		}
		return s.field(string(name.Text)).scan(in)
	})
	if missing > 0 {
		return errInDoubt
	}
	return err
}

func (s *shape) scanList(in *rawjson.Scanner) error {
	count := 0
	return in.Array(func() error {
		count++
		if count > 1 && s.needsUniqueItems {
			return errInDoubt
		}
		return s.items.scan(in)
	})
}

func (s *shape) scanString(in *rawjson.Scanner) error {
	if s.pattern == nil && s.choices == nil {
		return in.Skip()
	}
	text, err := in.String()
	if s.pattern != nil && !s.pattern.MatchString(text) || s.choices != nil && !slices.Contains(s.choices, text) {
		return errInDoubt
	}
	return err
}

func (s *shape) scanInteger(in *rawjson.Scanner) error {
	digits, err := in.Value()
	if err != nil {
		return err
	}
	number, err := strconv.ParseInt(string(digits), 10, 64)
	if number < s.least || number > s.most {
		return errInDoubt
	}
	return err
}
