package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const (
	longestWarning = 256
	// The API server drops warnings past 4,096 characters. The rest is for the mutating phase.
	warningBudget = 4096 - 2*longestWarning
	// A count of what was left out always fits in this.
	longestCount = 100

	codeForbidden, codeInvalid = 403, 422

	mostCauses       = 500
	causesInSummary  = 10
	longestCausePart = 1024
)

// FieldText returns a finding's path as one line of at most limit bytes.
func FieldText(f validation.Finding, limit int) string {
	return plaintext.Clip(plaintext.Line(plaintext.Clip(redact.Path(f.Field), limit)), limit)
}

// Warning returns the finding as one line that the API server passes on whole.
func Warning(f validation.Finding) string { return Line(f, longestWarning) }

// Line returns the finding in at most limit bytes. What is cut is never its rule, nor that it would have been denied.
func Line(f validation.Finding, limit int) string {
	rule, notice := " ["+f.Rule.ID+"]", f.LiftedBy.Notice()
	path := plaintext.Clip(withoutDeletionCue(FieldText(f, limit)), limit*3/4-len(notice))
	line, room := path+": "+withoutDeletionCue(f.Message), limit-len(rule)
	// A command ends its message, but for a comment. Cut short, it might do something else, so it stays whole or goes.
	if at := strings.LastIndex(line, ": kubectl "); len(line) > room && at > len(path) && commandEnd.MatchString(line[at:]) {
		words, command := line[:at], commandEnd.ReplaceAllLiteralString(line[at:], " #")
		if left := room - len(command); left > len(path)+len(notice)+len(": ...") {
			return plaintext.Clip(words, left) + command + rule
		}
		line = words + `: "webhook check" has the command`
	}
	return plaintext.Clip(line, room) + rule
}

var commandEnd = regexp.MustCompile(` #(?: \([^()]*\))*$`)

// Warnings returns as many warnings as the API server carries, and a count of the rest. The lines of a Preview come first.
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
			if size <= warningBudget-longestCount {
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

// Denial returns the status that refuses the named cluster, or nil if nothing does.
func Denial(all validation.Findings, name string, isUpdate bool) *metav1.Status {
	return DenialOf(schema.GroupKind{Group: api.Group, Kind: api.Kind}, all, name, isUpdate)
}

// DenialOf is Denial for an object of any kind.
func DenialOf(kind schema.GroupKind, all validation.Findings, name string, isUpdate bool) *metav1.Status {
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
		// Forcing tools answer a 422 by deleting the object. For a 403, kubectl prints only the message.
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
	denied := slices.DeleteFunc(slices.Clone(all), func(f validation.Finding) bool { return f.Severity != validation.Deny })
	slices.SortStableFunc(denied, validation.CompareFields)
	causes := make([]metav1.StatusCause, min(len(denied), mostCauses))
	for i := range causes {
		f := denied[i]
		causes[i] = metav1.StatusCause{
			Type:    metav1.CauseType(f.Type),
			Field:   withoutDeletionCue(FieldText(f, longestCausePart)),
			Message: withoutDeletionCue(plaintext.Clip(f.Message, longestCausePart)) + " [" + f.Rule.ID + "]",
		}
	}
	if rest := len(denied) - mostCauses; rest > 0 {
		causes = append(causes, metav1.StatusCause{Type: metav1.CauseTypeTooMany, Field: "spec", Message: didNotFit(rest, "faults")})
	}
	return causes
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
