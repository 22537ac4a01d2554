// Package plaintext handles users' text in messages: it keeps the text from acting
// on whatever displays it, and suggests what a mistyped name was meant to be.
package plaintext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
	ellipsis     = "..."
	longestQuote = 80
)

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string { return strconv.Quote(Clip(text, longestQuote)) }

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
