package validation

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// mode is a namespace's own answer to --warn-only. Empty leaves it to the flag.
type mode string

const (
	warnOnlyMode mode = "warn-only"
	enforceMode  mode = "enforce"
)

// Only this many typos get a suggestion, since each costs time and an annotation can be long.
const maxFaults = 5

// exceptions is what a namespace's annotations change in the policy. The zero value changes nothing.
type exceptions struct {
	severities map[*Rule]Severity
	mode       mode
	// faults explains each setting that has no effect.
	faults []string
	// typos counts the faulty settings, including repeats.
	typos int
}

// exceptionsOf allocates nothing for a namespace without annotations, or for nil. The state keeps no annotations but
// ours.
func (p Policy) exceptionsOf(namespace *corev1.Namespace) (e exceptions) {
	if namespace == nil {
		return e
	}
	if _, isLabel := namespace.Labels[api.ModeAnnotation]; isLabel {
		e.addFault("the label %s does nothing: make it an annotation", api.ModeAnnotation)
	}
	if len(namespace.Annotations) == 0 {
		return e
	}
	for _, key := range slices.Sorted(maps.Keys(namespace.Annotations)) {
		switch value := namespace.Annotations[key]; key {
		case api.RulesAnnotation:
			e.readRules(value, p)
		case api.ModeAnnotation:
			e.readMode(value)
		default:
			if strings.HasPrefix(key, api.AnnotationPrefix) {
				e.addFault("the annotation %s does nothing: a namespace takes /rules and /mode", plaintext.Quote(key))
			}
		}
	}
	return e
}

func (e *exceptions) addFault(format string, args ...any) {
	e.typos++
	if fault := fmt.Sprintf(format, args...); e.typos <= maxFaults && !slices.Contains(e.faults, fault) {
		e.faults = append(e.faults, fault)
	}
}

func (e *exceptions) readMode(text string) {
	switch chosen := mode(strings.TrimSpace(text)); chosen {
	case warnOnlyMode, enforceMode:
		e.mode = chosen
	default:
		e.addFault("the annotation %s is ignored, since it is %s: write %s or %s",
			api.ModeAnnotation, plaintext.Quote(text), warnOnlyMode, enforceMode)
	}
}

var spacedEquals = regexp.MustCompile(`\s*=\s*`)

func (e *exceptions) readRules(text string, p Policy) {
	e.severities = map[*Rule]Severity{}
	for setting := range api.AnnotationEntries(spacedEquals.ReplaceAllLiteralString(text, "=")) {
		if id, _, _ := strings.Cut(setting, "="); e.typos >= maxFaults && !p.Registry.Has(id) {
			continue
		}
		if err := e.set(setting, p); err != nil {
			e.addFault("an entry of the annotation %s is ignored: %v", api.RulesAnnotation, err)
		}
	}
}

func (e *exceptions) set(setting string, p Policy) error {
	rule, severity, err := parseSetting(p.Registry, setting)
	switch {
	case err != nil:
		return err
	case rule.AboutFiles:
		return fmt.Errorf("%s is about files, so no namespace can set it", rule.ID)
	case rule.ProtectsOthers && severity.isMilderThan(p.enforcedSeverity(rule)):
		return fmt.Errorf("%s protects other tenants, so no namespace can lower it", rule.ID)
	}
	return setOnce(e.severities, rule, severity)
}
