package redact

import (
	"regexp"
	"strings"
)

// The no-break space is among these so that a line that fails on one shows it.
var lineStart = regexp.MustCompile(`^[-\s\x{A0}]*(?:"?[A-Za-z][\w./-]*"?:(?:[\s\x{A0}]|$))?`)

// UnparsedLine returns what may be shown of a line whose document could not be read: its indentation and its first key.
func UnparsedLine(line string) string {
	line = strings.TrimRight(line, "\r\n")
	start := lineStart.FindString(line)
	if start == line {
		return line
	}
	return start + Hidden
}

// Parsers put what they read in quotes or after a colon. One quoted character is a sign that they expected.
var parserQuote = regexp.MustCompile("'.'|(?s:(?:['\"`]|: ).*)")

// ParserError returns a parser's own words, up to where it starts to quote its input.
func ParserError(words string) string {
	return parserQuote.ReplaceAllStringFunc(words, func(quote string) string {
		switch {
		case len(quote) == len("'x'") && quote[0] == '\'':
			return quote
		case quote[0] == ':':
			return ""
		default:
			return Hidden
		}
	})
}
