package zookeeper

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Environment is spec.pod.env.
type Environment struct {
	variables []corev1.EnvVar
	isWhole   bool
}

// Variable is the entry that takes effect for one name.
type Variable struct {
	// Index is its place in spec.pod.env, or -1 if it has none.
	Index int
	Value string
	// Hidden is set if the value comes from elsewhere.
	Hidden bool
}

// Get returns the last entry of that name, as the container runtime does.
func (e Environment) Get(name string) Variable {
	if !e.isWhole {
		return Variable{Index: -1, Hidden: true}
	}
	for i := len(e.variables) - 1; i >= 0; i-- {
		if variable := &e.variables[i]; variable.Name == name {
			return Variable{i, variable.Value, variable.ValueFrom != nil}
		}
	}
	return Variable{Index: -1}
}

// IsLiteral reports whether Value is exactly what the container gets.
func (v Variable) IsLiteral() bool { return !v.Hidden && !hasReference(v.Value) }

// Kubernetes replaces $(NAME) with an earlier variable, which a mutator may have added.
func hasReference(text string) bool { return strings.Contains(text, "$(") }
