package schema

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

// jsonSchema is the part of draft 7 that a CRD's schema can use.
type jsonSchema struct {
	Schema           string                 `json:"$schema,omitzero"`
	GroupVersionKind []groupVersionKind     `json:"x-kubernetes-group-version-kind,omitzero"`
	Description      string                 `json:"description,omitzero"`
	Type             []string               `json:"type,omitzero"`
	Enum             []jsontext.Value       `json:"enum,omitzero"`
	Default          jsontext.Value         `json:"default,omitzero"`
	Pattern          string                 `json:"pattern,omitzero"`
	Minimum          *float64               `json:"minimum,omitzero"`
	Maximum          *float64               `json:"maximum,omitzero"`
	MinLength        *int64                 `json:"minLength,omitzero"`
	MaxLength        *int64                 `json:"maxLength,omitzero"`
	MinItems         *int64                 `json:"minItems,omitzero"`
	MaxItems         *int64                 `json:"maxItems,omitzero"`
	Required         []string               `json:"required,omitempty"`
	Properties       map[string]*jsonSchema `json:"properties,omitzero"`
	Items            *jsonSchema            `json:"items,omitzero"`
	// AdditionalProperties is false, or a schema.
	AdditionalProperties any `json:"additionalProperties,omitzero"`
}

type groupVersionKind struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// JSONSchema exports one version for editors and kubeconform. The strict form refuses unknown fields.
func (s *Schema) JSONSchema(version api.Version, strict bool) ([]byte, error) {
	compiled, err := s.Of(version)
	if err != nil {
		return nil, err
	}
	root := exportSchema(compiled.props, strict, false)
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.GroupVersionKind = []groupVersionKind{{api.Group, string(version), api.Kind}}
	only := func(text string) *jsonSchema {
		return &jsonSchema{Type: []string{"string"}, Enum: []jsontext.Value{jsontext.Value(`"` + text + `"`)}}
	}
	if root.Properties == nil {
		root.Properties = map[string]*jsonSchema{}
	}
	root.Properties["apiVersion"] = only(version.APIVersion())
	root.Properties["kind"] = only(api.Kind)
	root.Properties["metadata"] = &jsonSchema{Type: []string{"object"}}
	root.Required = append(root.Required, "apiVersion", "kind", "metadata")
	encoded, err := json.Marshal(root, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(encoded, '\n'), err
}

// An optional field may be null, since the API server drops that before it validates.
func exportSchema(props *apiextensionsv1.JSONSchemaProps, strict, optional bool) *jsonSchema {
	hasDefault := func(name string) bool { return props.Properties[name].Default != nil }
	exported := &jsonSchema{
		Description: props.Description, Pattern: props.Pattern, Minimum: props.Minimum, Maximum: props.Maximum,
		MinLength: props.MinLength, MaxLength: props.MaxLength, MinItems: props.MinItems, MaxItems: props.MaxItems,
		Required: slices.DeleteFunc(slices.Clone(props.Required), hasDefault),
	}
	if props.XIntOrString {
		exported.Type = []string{"integer", "string"}
	} else if props.Type != "" {
		exported.Type = []string{props.Type}
	}
	for _, value := range props.Enum {
		exported.Enum = append(exported.Enum, value.Raw)
	}
	if optional || props.Nullable {
		exported.allowNull()
	}
	if props.Default != nil {
		exported.Default = props.Default.Raw
	}
	if props.Items != nil && props.Items.Schema != nil {
		exported.Items = exportSchema(props.Items.Schema, strict, false)
	}
	if props.Properties != nil {
		exported.Properties = map[string]*jsonSchema{}
	}
	for name, property := range props.Properties {
		exported.Properties[name] = exportSchema(&property, strict, !slices.Contains(exported.Required, name))
	}
	additional := props.AdditionalProperties
	switch {
	case additional != nil && additional.Schema != nil:
		exported.AdditionalProperties = exportSchema(additional.Schema, strict, true)
	case strict && props.Properties != nil && props.XPreserveUnknownFields == nil:
		exported.AdditionalProperties = false
	}
	return exported
}

func (s *jsonSchema) allowNull() {
	if s.Type != nil {
		s.Type = append(s.Type, "null")
	}
	if s.Enum != nil {
		s.Enum = append(s.Enum, jsontext.Value("null"))
	}
}
