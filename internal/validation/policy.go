package validation

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Policy is the administrator's choice of severities. The zero value is the default.
type Policy struct {
	overrides map[*Rule]Severity
	warnOnly  bool
}

// ParsePolicy reads settings of the form ID=deny|warn|off. warnOnly turns every denial into a warning.
func ParsePolicy(registry *Registry, settings []string, warnOnly bool) (Policy, error) {
	policy := Policy{overrides: map[*Rule]Severity{}, warnOnly: warnOnly}
	for _, setting := range settings {
		id, value, _ := strings.Cut(setting, "=")
		rule, err := registry.Lookup(id)
		if err != nil {
			return Policy{}, err
		}
		severity := Severity(value)
		if severity != Deny && severity != Warn && severity != Off {
			return Policy{}, fmt.Errorf("%s must be %s=deny, =warn or =off", plaintext.Quote(setting), id)
		}
		if earlier, ok := policy.overrides[rule]; ok && earlier != severity {
			return Policy{}, fmt.Errorf("%s is set to both %s and %s: keep one", id, earlier, severity)
		}
		policy.overrides[rule] = severity
	}
	return policy, nil
}

// Override returns the severity that the administrator set for a rule, or "".
func (p Policy) Override(rule *Rule) Severity { return p.overrides[rule] }

// Severity returns what a rule's findings get, unless something about the object softens them.
func (p Policy) Severity(rule *Rule) Severity {
	severity := cmp.Or(p.overrides[rule], rule.Severity)
	if severity == Deny && p.warnOnly {
		return Warn
	}
	return severity
}

// settle gives a finding its final severity. old is nil on a create.
func (p Policy) settle(f *Finding, now, old *Cluster) {
	f.Severity = p.Severity(f.Rule)
	if f.Severity != Deny {
		return
	}
	enforced := f.Rule.ProtectsOthers || p.overrides[f.Rule] == Deny
	allowed := now.allows(f.Rule)
	switch {
	case enforced && allowed:
		f.Message += " (the allow annotation cannot lift this rule)"
	case enforced:
	case f.Rule.Change != nil && (f.MayBeRepair || old.Metadata.HasController || Update{now, old}.NoMemberRan()):
		// A denial would stop the whole reconcile of a controller such as Solr's, or a repair.
		f.Severity = Warn
	case allowed:
		f.Severity, f.Message = Warn, "allowed by annotation: "+f.Message
	}
}
