package check

import (
	"fmt"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Allowance downgrades one rule for one cluster or SolrCloud. Namespace is empty for any.
type Allowance struct{ Namespace, Name, Rule string }

// ParseAllowance reads [NAMESPACE/]NAME=ID.
func ParseAllowance(text string, registry *validation.Registry) (Allowance, error) {
	cluster, id, _ := strings.Cut(text, "=")
	slash := strings.LastIndex(cluster, "/")
	allowance := Allowance{Namespace: cluster[:max(slash, 0)], Name: cluster[slash+1:], Rule: id}
	if allowance.Name == "" || id == "" {
		return allowance, fmt.Errorf("%s must be NAME=ID or NAMESPACE/NAME=ID", plaintext.Quote(text))
	}
	rule, err := registry.Lookup(id)
	if err == nil && (rule.AboutFiles || rule.ProtectsOthers) {
		err = fmt.Errorf("%s cannot be downgraded to a warning for one cluster", id)
	}
	return allowance, err
}

func (c *Checker) allowedFor(w *Write) (ids []string) {
	for _, a := range c.Allowed {
		if a.Name == w.Manifest.GetName() && (a.Namespace == "" || a.Namespace == w.Namespace) {
			ids = append(ids, a.Rule)
		}
	}
	return ids
}
