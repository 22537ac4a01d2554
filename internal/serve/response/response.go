// Package response turns findings and effects into the text of admission warnings, denials and Events.
package response

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const (
	maxWarning = 256
	// The API server drops warnings past 4,096 characters in all. This leaves the rest to the mutating phase.
	warningBudget = 4096 - 2*maxWarning
	// This much is kept free for the line that counts the omitted warnings.
	maxCount = 100

	codeForbidden, codeInvalid = 403, 422

	maxCauses       = 500
	causesInSummary = 10
	maxCausePart    = 1024
)

// FieldText returns a path as one line of at most limit bytes.
func FieldText(path fieldpath.Path, limit int) string {
	return plaintext.Clip(plaintext.Line(plaintext.Clip(redact.Path(path), limit)), limit)
}

// Warning returns the finding as one line that the API server passes on whole.
func Warning(f validation.Finding) string { return Line(f, maxWarning) }

// Line returns the finding in at most limit bytes, with its field and its rule.
// A command is never cut, since a part of it might do something else: it stays whole, or it goes.
func Line(f validation.Finding, limit int) string {
	path, rule := FieldText(f.Field, limit*3/5), " ["+f.Rule.ID+"]"
	line := func() string { return withoutDeletionCue(path + ": " + f.Message()) }
	if whole := line() + rule; len(whole) <= limit {
		return whole
	}
	if f.Docs != "" {
		// A URL is no use if it is cut, and the procedure's path may still fit.
		f.Docs = ""
		return Line(f, limit)
	}
	// The remedy itself says more than the name of its procedure.
	procedure := f.Procedure
	f.Procedure = ""
	excess := func() int { return len(line()) + len(rule) - limit }
	if excess() > 0 {
		f = f.WithPhrases(func(p phrase.Phrase) phrase.Phrase { return p.WithPaths(solr.WithinProvided) })
	}
	if excess() > 0 && !f.ShortProblem.IsZero() {
		f.Problem = f.ShortProblem
	}
	if excess() > 0 && f.Command != "" {
		const minProblem = 30
		f.Notes = nil
		words, room := f.Problem.String(), len(f.Problem.String())-excess()
		if room < minProblem && f.Rule.HarmlessCommand {
			f.Remedy = phrase.Phrase{}
			room = len(words) - excess()
		}
		if room >= minProblem || room > len("...") && f.Remedy.IsZero() {
			f.Problem = phrase.Of("%s", plaintext.Clip(words, room))
		} else {
			f.Remedy, f.Command = phrase.Of(`see "webhook rules %s"`, f.Rule.ID), ""
			if procedure != "" {
				f.Remedy = phrase.Of("see %s", f.Docs.Link(procedure))
			}
		}
	}
	return plaintext.Clip(line(), limit-len(rule)) + rule
}

// Preview returns the warnings that tell a dry run what an update would delete and restart.
// Each gives the first effect of its type in full, and the fields of the others.
func Preview(effects []operator.Effect) (warnings []string) {
	const mark = " [plan]"
	for _, effectType := range []operator.EffectType{operator.DeleteDisks, operator.RemoveMembers, operator.Restart} {
		line, separator := "", "; also for "
		for _, effect := range effects {
			switch field := FieldText(effect.Field, maxWarning/3); {
			case effect.Type != effectType:
			case line == "":
				line = field + ": " + effect.Message
			default:
				line, separator = line+separator+field, ", "
			}
		}
		if line != "" {
			warnings = append(warnings, plaintext.Clip(withoutDeletionCue(line), maxWarning-len(mark))+mark)
		}
	}
	return warnings
}

// Warnings returns as many warnings as the API server carries, and a count of the rest. The lines of a Preview come
// first.
func Warnings(all validation.Findings, preview ...string) (warnings []string) {
	size, leftOut := 0, 0
	for _, line := range preview {
		size += len(line)
		warnings = append(warnings, line)
	}
	for _, f := range all {
		if f.Severity != validation.Warn {
			continue
		}
		if leftOut == 0 {
			warning := Warning(f)
			size += len(warning)
			if size <= warningBudget-maxCount {
				warnings = append(warnings, warning)
				continue
			}
		}
		leftOut++
	}
	if leftOut > 0 {
		warnings = append(warnings, "spec: "+didNotFit(leftOut, "warnings"))
	}
	return warnings
}

func didNotFit(count int, what string) string {
	return fmt.Sprintf(`%d more %s did not fit: "webhook check" lists them all [more-findings]`, count, what)
}

// Denial returns the status that refuses the named object, or nil if nothing does.
func Denial(kind schema.GroupKind, all validation.Findings, name string, isUpdate bool) *metav1.Status {
	causes := causesOf(all)
	if len(causes) == 0 {
		return nil
	}
	lines := make([]string, len(causes))
	for i, cause := range causes {
		lines[i] = cause.Field + ": " + cause.Message
	}
	subject := fmt.Sprintf("%s %s", kind, plaintext.Quote(name))
	status := &metav1.Status{
		Status:  metav1.StatusFailure,
		Details: &metav1.StatusDetails{Group: kind.Group, Kind: kind.Kind, Name: name, Causes: causes},
	}
	if isUpdate {
		// Tools with a force option answer a 422 by deleting the object, so updates get a 403. kubectl prints only the
		// message of a 403, and not its causes.
		status.Code, status.Reason = codeForbidden, metav1.StatusReasonForbidden
		status.Message = subject + " cannot take this update:\n* " + strings.Join(lines, "\n* ")
		return status
	}
	if rest := len(lines) - causesInSummary; rest > 0 {
		lines = append(lines[:causesInSummary], fmt.Sprintf("and %d more", rest))
	}
	// apierrors.NewInvalid would put "Invalid value" before every message, and joins them in quadratic time.
	status.Code, status.Reason = codeInvalid, metav1.StatusReasonInvalid
	status.Message = subject + " is invalid: " + strings.Join(lines, "; ")
	return status
}

func causesOf(all validation.Findings) []metav1.StatusCause {
	denied := all.Denials()
	slices.SortStableFunc(denied, func(a, b validation.Finding) int { return fieldpath.Compare(a.Field, b.Field) })
	// The note goes into a cause, because kubectl prints only the causes of a 422.
	shown := denied[:min(len(denied), maxCauses)].WithAllowNote()
	causes := make([]metav1.StatusCause, len(shown))
	for i, f := range shown {
		causes[i] = metav1.StatusCause{
			Type:    metav1.CauseType(f.Type),
			Field:   withoutDeletionCue(FieldText(f.Field, maxCausePart)),
			Message: withoutDeletionCue(causeMessage(f)) + " [" + f.Rule.ID + "]",
		}
	}
	if rest := len(denied) - maxCauses; rest > 0 {
		causes = append(causes, metav1.StatusCause{Type: metav1.CauseTypeTooMany, Field: "spec", Message: didNotFit(rest, "faults")})
	}
	return causes
}

// causeMessage bounds the problem, which can quote Kubernetes at length, so that the remedy and the notes survive.
func causeMessage(f validation.Finding) string {
	f.Problem = phrase.Of("%s", plaintext.Clip(f.Problem.String(), maxCausePart))
	return f.Message()
}

var deletionCue = regexp.MustCompile(`(?i)is immutable(?: field)?|immutable field`)

// withoutDeletionCue escapes the phrases that make Flux's force delete an object, whatever
// the status is. They can come from Kubernetes, or from the user's own keys and values.
func withoutDeletionCue(text string) string {
	if !strings.Contains(strings.ToLower(text), "immutable") {
		return text
	}
	return deletionCue.ReplaceAllStringFunc(text, func(cue string) string { return strings.ReplaceAll(cue, " ", `\x20`) })
}
