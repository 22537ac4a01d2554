package zookeeper

import (
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Environment is spec.pod.env.
type Environment struct {
	variables []corev1.EnvVar
	isWhole   bool
	resources corev1.ResourceRequirements
}

// Variable is the entry that takes effect for one name.
type Variable struct {
	// Index is its place in spec.pod.env, or -1 if it has none.
	Index int
	Value string
	// Hidden is set if the value comes from elsewhere.
	Hidden bool
	// FromResource is set if the kubelet fills in an amount of CPU or memory, which is always a single number.
	FromResource bool
}

// Get returns the last entry of that name, as the container runtime does.
func (e Environment) Get(name string) Variable {
	if !e.isWhole {
		return Variable{Index: -1, Hidden: true}
	}
	for i := len(e.variables) - 1; i >= 0; i-- {
		variable := &e.variables[i]
		switch {
		case variable.Name != name:
		case variable.ValueFrom != nil && variable.ValueFrom.ResourceFieldRef != nil:
			amount := e.memoryLimit(variable.ValueFrom.ResourceFieldRef)
			return Variable{Index: i, Value: amount, Hidden: amount == "", FromResource: true}
		default:
			return Variable{Index: i, Value: variable.Value, Hidden: variable.ValueFrom != nil}
		}
	}
	return Variable{Index: -1}
}

// memoryLimit returns the kubelet's value for a reference to the container's own memory limit, or "" for any other
// reference.
func (e Environment) memoryLimit(selector *corev1.ResourceFieldSelector) string {
	if selector.Resource != "limits.memory" || selector.ContainerName != "" && selector.ContainerName != "zookeeper" {
		return ""
	}
	limit, divisor := e.resources.Limits.Memory().AsApproximateFloat64(), max(selector.Divisor.AsApproximateFloat64(), 1)
	if limit <= 0 && divisor == 1 {
		// Without a limit, the kubelet uses the node's memory in bytes, which is at least this.
		limit = 1 << 30
	}
	if limit <= 0 {
		return ""
	}
	return strconv.FormatFloat(math.Ceil(limit/divisor), 'f', 0, 64)
}

// IsLiteral reports whether Value is exactly what the container gets.
func (v Variable) IsLiteral() bool { return !v.Hidden && !hasReference(v.Value) }

// Kubernetes replaces $(NAME) with an earlier variable, which a mutator may have added.
func hasReference(text string) bool { return strings.Contains(text, "$(") }
