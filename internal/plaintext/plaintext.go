// Package plaintext handles users' text in messages: it keeps the text from acting
// on whatever displays it, and suggests what a mistyped name was meant to be.
package plaintext

import (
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
	return nearest, best >= 0 && best <= max(1, len(nearest)/3)
}
