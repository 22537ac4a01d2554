package validation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

// Policy is the rules, with the administrator's choice of severities.
type Policy struct {
	Registry *Registry
	// Docs is where findings say that the manual is.
	Docs      Docs
	overrides map[*Rule]Severity
	warnOnly  bool
}

// ParsePolicy reads settings of the form ID=deny|warn|off. warnOnly turns every denial into a warning.
func ParsePolicy(registry *Registry, settings []string, warnOnly bool) (Policy, error) {
	policy := Policy{Registry: registry, overrides: map[*Rule]Severity{}, warnOnly: warnOnly}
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

// Severity returns the severity of a rule that no annotation can change.
func (p Policy) Severity(rule *Rule) Severity {
	if severity := p.enforcedSeverity(rule); severity != Deny || !p.warnOnly {
		return severity
	}
	return Warn
}

// enforcedSeverity is what a rule gets without --warn-only.
func (p Policy) enforcedSeverity(rule *Rule) Severity {
	return cmp.Or(p.overrides[rule], rule.Severity)
}

// severityOf returns a rule's severity in the cluster's namespace.
func (e *evaluation) severityOf(rule *Rule) Severity {
	return cmp.Or(e.exceptions.severities[rule], e.enforcedSeverity(rule))
}

// setSeverity gives a finding its final severity. --warn-only is applied last, so that it is named on exactly those findings
// that will be denied once the flag is removed.
func (e *evaluation) setSeverity(f *Finding) {
	own, mode := e.exceptions.severities[f.Rule], e.exceptions.mode
	f.Severity = Warn
	if own != Deny && e.enforcedSeverity(f.Rule) != Deny {
		return
	}
	enforced := f.Rule.ProtectsOthers || own == Deny || e.overrides[f.Rule] == Deny
	allowed := e.allowed.Has(f.Rule.ID)
	namespaceWarns := own == Warn || own == "" && mode == warnOnlyMode
	isChange := f.Rule.Change != nil && e.Old != nil
	switch {
	case !enforced && f.onlyWarns:
	case !enforced && isChange && (f.MayBeRepair || e.Old.Metadata.HasController || e.NoMemberRan()):
	// A denial would block a repair, or stop the whole reconcile of a controller such as Solr's.
	case !enforced && slices.Contains(e.Request.Allow, f.Rule.ID):
		f.DowngradedBy = DowngradedByFlag
	case !enforced && allowed:
		f.DowngradedBy = DowngradedByAnnotation
	case namespaceWarns && !f.Rule.ProtectsOthers:
		f.DowngradedBy = DowngradedByNamespace
	case !enforced && e.helmDowngrade(f) != "":
		f.DowngradedBy = e.helmDowngrade(f)
	case e.warnOnly && own != Deny && mode != enforceMode:
		f.DowngradedBy = DowngradedByWarnOnly
		e.noteIgnoredException(f, allowed, namespaceWarns)
	default:
		f.Severity = Deny
		if !enforced && isChange {
			f.howToOverrule = &overruleChange
		} else if !enforced {
			f.howToOverrule = &overruleOthers
		}
		e.noteIgnoredException(f, allowed, namespaceWarns)
	}
}

// Solr copies no annotation to its ZookeeperCluster. So on a SolrCloud the annotation is enough only for a change rule,
// since any other rule would go on to deny Solr's own write.
var (
	overruleChange = phrase.Of("to overrule the denial, add the annotation " + api.AllowAnnotation)
	overruleOthers = overruleChange.OrInSolrCloud("")
)

func (e *evaluation) noteIgnoredException(f *Finding, allowed, namespaceWarns bool) {
	switch {
	case allowed:
		f.Notes = append(f.Notes, phrase.Of("the allow annotation cannot downgrade this rule"))
	case namespaceWarns:
		f.Notes = append(f.Notes, phrase.Of("the namespace cannot downgrade this rule"))
	}
	if f.Severity == Deny && state.Namespaces.Failed(e.State) && e.State.AtAdmission {
		f.Notes = append(f.Notes, phrase.Of("the webhook could not read the namespace, so no exception in its annotations counted"))
	}
}

// Downgrade is the reason why a denial became a warning.
type Downgrade string

// The reasons, as logs, metrics and reports spell them.
const (
	DowngradedByWarnOnly     Downgrade = "warn-only"
	DowngradedByNamespace    Downgrade = "namespace"
	DowngradedByAnnotation   Downgrade = "annotation"
	DowngradedByHelmRelease  Downgrade = "helm-release"
	DowngradedByHelmAdoption Downgrade = "helm-adoption"
	DowngradedByHelmRollback Downgrade = "helm-rollback"
	DowngradedByFlag         Downgrade = "flag"
)

// notice returns the words that start the message of a downgraded finding, or "" for any other finding.
func (l Downgrade) notice() string {
	switch l {
	case DowngradedByWarnOnly:
		return "would be denied: "
	case DowngradedByNamespace:
		return "allowed by namespace annotation: "
	case DowngradedByAnnotation:
		return "allowed by annotation: "
	case DowngradedByFlag:
		return "allowed by --allow: "
	case DowngradedByHelmRelease:
		return "not denied, because Flux may uninstall the release: "
	case DowngradedByHelmAdoption:
		return "not denied, because Helm may delete what it adopts: "
	case DowngradedByHelmRollback:
		return "not denied, because Helm may roll back: "
	default:
		return ""
	}
}

// urgency is lowest for denials, and then for what will be denied once --warn-only is gone.
func (f *Finding) urgency() int {
	switch {
	case f.Severity == Deny:
		return 0
	case f.DowngradedBy == DowngradedByWarnOnly:
		return 1
	case f.DowngradedBy != "":
		return 2
	default:
		return 3
	}
}
