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
		rule, severity, err := parseSetting(registry, setting)
		if err != nil {
			return Policy{}, err
		}
		if err := setOnce(policy.overrides, rule, severity); err != nil {
			return Policy{}, err
		}
	}
	return policy, nil
}

func parseSetting(registry *Registry, setting string) (*Rule, Severity, error) {
	id, value, _ := strings.Cut(setting, "=")
	rule, err := registry.Lookup(id)
	if err != nil {
		return nil, "", err
	}
	severity := Severity(value)
	if severity != Deny && severity != Warn && severity != Off {
		return nil, "", fmt.Errorf("%s must be %s=deny, =warn or =off", plaintext.Quote(setting), id)
	}
	return rule, severity, nil
}

func setOnce(severities map[*Rule]Severity, rule *Rule, severity Severity) error {
	if earlier, ok := severities[rule]; ok && earlier != severity {
		return fmt.Errorf("%s is set to both %s and %s: keep one", rule.ID, earlier, severity)
	}
	severities[rule] = severity
	return nil
}

// Override returns the severity that the administrator set for a rule, or "".
func (p Policy) Override(rule *Rule) Severity { return p.overrides[rule] }

// enforcedSeverity is what a rule gets without --warn-only.
func (p Policy) enforcedSeverity(rule *Rule) Severity {
	return cmp.Or(p.overrides[rule], rule.Severity)
}

// settle gives a finding its final severity. old is nil on a create. --warn-only is asked last,
// so that it is named for exactly the findings that will be denied once it is gone.
func (p Policy) settle(f *Finding, now, old *Cluster) {
	own, mode := now.exceptions.severities[f.Rule], now.exceptions.mode
	f.Severity = Warn
	if own != Deny && p.enforcedSeverity(f.Rule) != Deny {
		return
	}
	enforced := f.Rule.ProtectsOthers || own == Deny || p.overrides[f.Rule] == Deny
	allowed := now.allows(f.Rule)
	namespaceWarns := own == Warn || own == "" && mode == warnOnlyMode
	switch {
	case !enforced && f.Rule.Change != nil && old != nil && (f.MayBeRepair || old.Metadata.HasController || Update{now, old}.NoMemberRan()):
		// A denial would stop the whole reconcile of a controller such as Solr's, or a repair.
		return
	case !enforced && allowed:
		f.lift(LiftedByAnnotation)
		return
	case namespaceWarns && !f.Rule.ProtectsOthers:
		f.lift(LiftedByNamespace)
		return
	case !enforced && Update{now, old}.denialRisksUninstall(f.Rule):
		f.lift(LiftedByHelmRelease)
		return
	case p.warnOnly && own != Deny && mode != enforceMode:
		f.lift(LiftedByWarnOnly)
	default:
		f.Severity = Deny
	}
	switch {
	case allowed:
		f.Message += " (the allow annotation cannot lift this rule)"
	case namespaceWarns:
		f.Message += " (the namespace cannot lift this rule)"
	}
}
