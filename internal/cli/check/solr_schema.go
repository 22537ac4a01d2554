package check

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Structural returns the schema of v1beta1, by which the API server prunes what the Solr operator writes.
func (s *Schema) Structural() *structuralschema.Structural {
	// NewSchema has compiled it.
	own, _ := s.of(api.V1beta1)
	return own.structural
}

// UnknownField returns the rule under which a field that Structural prunes is reported.
func UnknownField() *validation.Rule { return unknownField }
