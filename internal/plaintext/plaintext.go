// Package plaintext handles users' text in messages: it keeps the text from acting
// on whatever displays it, and suggests what a mistyped name was meant to be.
package plaintext

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Line escapes line breaks, terminal controls and invisible characters as Go would.
func Line(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var line strings.Builder
	for _, c := range text {
		if needsEscape(c) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			line.WriteRune(c)
		}
	}
	return line.String()
}

// LogLine is Line for text that may start a line of a command's output. GitHub Actions takes a line that starts with
// "::" for a command, and both it and Azure Pipelines take "##[" or "##vso[" anywhere for one.
func LogLine(text string) string {
	text = ciCommands.Replace(Line(text))
	if rest, isCommand := strings.CutPrefix(strings.TrimLeft(text, " "), "::"); isCommand {
		return text[:len(text)-len(rest)-1] + `\x3a` + rest
	}
	return text
}

var ciCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)

func needsEscape(c rune) bool { return !unicode.IsPrint(c) }

const (
	ellipsis = "..."
	maxQuote = 80
)

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string { return strconv.Quote(Clip(text, maxQuote)) }

// Clip shortens text to at most limit bytes, at a whole character, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// No name that we know is this long, and comparing costs time by length.
const maxCompared = 100

// Nearest returns the candidate closest to typed, ignoring letter case, and
// whether it is close enough to be a typo.
func Nearest(typed string, candidates []string) (nearest string, near bool) {
	typed = strings.ToLower(typed[:min(len(typed), maxCompared)])
	best := -1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(typed, strings.ToLower(candidate)); best < 0 || distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest, best >= 0 && best <= max(1, (len(nearest)+1)/3)
}

// List joins names as a sentence would, and adds a count of those that were left out.
func List(names []string, total int) string {
	const maxShown = 9
	shown := slices.Clone(names[:min(len(names), maxShown)])
	if total > len(shown) {
		shown = append(shown, fmt.Sprintf("%d more", total-len(shown)))
	}
	if len(shown) < 2 {
		return strings.Join(shown, "")
	}
	return strings.Join(shown[:len(shown)-1], ", ") + " and " + shown[len(shown)-1]
}

var plainWord = regexp.MustCompile(`^[\w./@+-]+$`)

// ShellWord quotes a text for a POSIX shell, if it needs that.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Bytes prints a size in Kubernetes' binary units, with three digits or so.
func Bytes(size int64) string {
	value, units := float64(size)/1024, []string{"Ki", "Mi", "Gi", "Ti"}
	for ; value >= 1024 && len(units) > 1; units = units[1:] {
		value /= 1024
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, units[0])
	}
	return fmt.Sprintf("%.1f%s", value, units[0])
}

// Count prints a number with a noun whose plural ends in s.
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
