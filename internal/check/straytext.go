package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// YAML takes a part of an unquoted value for a key, as in "value: {SECRET}" or "{value: SEC,RET}". Such a key has no
// value, or is an unknown field within free text. No report shows it, unless it resembles the name of a field.

// isEmpty is true of "" as well, since kustomize gives that value to a key that has none.
func isEmpty(value any) bool { return value == nil || value == "" }

func hasNoValue(o *manifest.Object, field fieldpath.Path) bool {
	value, steps := fieldpath.Lookup(o.Object, field)
	return steps < len(field) || isEmpty(value)
}

func mayBePartOfAValue(o *manifest.Object, field fieldpath.Path) bool {
	value, _ := fieldpath.Lookup(o.Object, field)
	return hasNoValue(o, field) || redact.IsFreeText(field.Parent()) && fieldpath.IsScalar(value)
}

// unnamedKeyFinding reports an unknown field at its own line and column, and names only its parent.
func (c *Checker) unnamedKeyFinding(o *manifest.Object, field fieldpath.Path) Finding {
	at := o.Source(field)
	at.Excerpt.Key, at.Excerpt.Value = redact.Hidden, ""
	return findingAt(at, o, validation.Finding{
		Rule: rules.UnknownField, Severity: c.severities[rules.UnknownField], Field: field.Parent(),
		Problem: phrase.Of("this has an unknown field, whose name is not shown since it may be part of a password"),
		Remedy:  phrase.Of("remove the field, or quote the value that it belongs to"),
	})
}

// strayKeys returns the keys on both sides of a write that have no value, and so may be part of a password.
func (w *Write) strayKeys() []fieldpath.Path {
	o := w.Manifest
	keys := slices.DeleteFunc(appendEmptyEntries(nil, nil, o.Object), func(key fieldpath.Path) bool {
		if _, steps := fieldpath.Lookup(o.Object, key); steps < len(key) {
			return false
		}
		// Someone who writes the quotes means an empty value.
		at := o.Source(key)
		return !at.IsBare && strings.Contains(at.Excerpt.Key, redact.Key(key))
	})
	var old any
	if w.Old != nil && bytes.Contains(w.Old.JSON, []byte(`:""`)) && json.Unmarshal(w.Old.JSON, &old) == nil {
		keys = append(keys, slices.DeleteFunc(appendEmptyEntries(nil, nil, old), func(key fieldpath.Path) bool {
			_, steps := fieldpath.Lookup(o.Object, key)
			return steps == len(key)
		})...)
	}
	for _, key := range w.unnamedKeys {
		if hasNoValue(o, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// appendEmptyEntries appends the keys without a value in free-text maps, such as annotations. List items are skipped,
// because their keys are field names.
func appendEmptyEntries(keys []fieldpath.Path, at fieldpath.Path, value any) []fieldpath.Path {
	isFreeTextMap := redact.IsFreeText(at) && !at.Last().Bracketed
	for step, child := range fieldpath.Children(value) {
		if isFreeTextMap && !step.Bracketed && isEmpty(child) {
			keys = append(keys, at.Child(step.Name))
		} else if !fieldpath.IsScalar(child) {
			keys = appendEmptyEntries(keys, append(at, step), child)
		}
	}
	return keys
}

// hideKeys replaces the keys in findings and effects, in each spelling that a message may use. A diff is masked already.
func hideKeys(result Result, keys []fieldpath.Path) {
	var spellings, pairs []string
	for _, key := range keys {
		name := key.Last().Name
		spellings = append(spellings, name, plaintext.Line(name), strings.Trim(strconv.Quote(name), `"`),
			strings.Trim(plaintext.Quote(name), `"`), redact.Key(key))
	}
	// The replacer prefers the first of its texts that matches.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, spelling := range spellings {
		if len(spelling) >= redact.MinLength {
			pairs = append(pairs, spelling, redact.Hidden)
		}
	}
	if pairs == nil {
		return
	}
	hide := strings.NewReplacer(pairs...).Replace
	for i := range result.Findings {
		f := &result.Findings[i]
		f.Field, f.Message, f.Excerpt.At = hide(f.Field), hide(f.Message), hide(f.Excerpt.At)
	}
	if plan := result.Plan; plan != nil {
		for i := range plan.Effects {
			effect := &plan.Effects[i]
			effect.Field, effect.Message = hide(effect.Field), hide(effect.Message)
		}
	}
}
