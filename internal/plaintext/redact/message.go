package redact

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Message removes from a message the parts of a path's keys, and of the scalar at that path, that may not be shown. It
// searches for their text, so it also works on messages from Kubernetes, a library or a policy.
func Message(message string, path fieldpath.Path, scalar string) string {
	for i, step := range path {
		if strings.ContainsAny(step.Name, freeTextSeparators) {
			message = replace(message, step.Name, Key(path[:i+1]))
		}
	}
	shown := Value(path, scalar)
	message = replace(message, scalar, shown)
	if shown != Hidden {
		return message
	}
	// A library may also quote one word or line of the scalar.
	var result strings.Builder
	for {
		start := strings.IndexByte(message, '"')
		quoted, err := strconv.QuotedPrefix(message[max(start, 0):])
		if start < 0 {
			return result.String() + message
		}
		if err != nil {
			quoted = `"`
		}
		result.WriteString(message[:start])
		message = message[start+len(quoted):]
		if text, _ := strconv.Unquote(quoted); isItemOf(scalar, text) {
			quoted = strconv.Quote(Hidden)
		}
		result.WriteString(quoted)
	}
}

// isItemOf reports whether a text, which may be clipped, is a word, a line or an item of a list within a scalar.
func isItemOf(scalar, text string) bool {
	const separators = " \t\r\n,;"
	text, isClipped := strings.CutSuffix(text, Hidden)
	before, after, found := strings.Cut(scalar, text)
	startsItem := before == "" || strings.ContainsAny(before[len(before)-1:], separators)
	endsItem := after == "" || isClipped || strings.ContainsAny(after[:1], separators)
	return found && startsItem && endsItem && len(text) >= MinLength && Unknown(text) != text
}

func replace(message, text, shown string) string {
	if text == shown || len(text) < MinLength {
		return message
	}
	// Only the start of the text is searched for: the message has no room for more, and the text can be a megabyte.
	text = text[:min(len(text), max(len(message), recognisedBy))]
	escaped := strconv.Quote(text)
	for _, spelling := range []string{plaintext.Line(text), escaped[1 : len(escaped)-1]} {
		message = replaceSpelling(message, spelling, plaintext.Line(shown))
	}
	return message
}

const (
	// A message may have clipped a long text, which is therefore found by this many bytes of its start.
	recognisedBy = 32
	// MinLength is the length of the shortest text that is hidden. A shorter text is unlikely to be a password, and may be
	// one of the message's own words.
	MinLength = 4
	// A shorter text is hidden only where it is a whole word, since it may be part of another word by chance.
	minInsideWord = 8
)

func replaceSpelling(message, text, shown string) string {
	var result strings.Builder
	for {
		start := strings.Index(message, text[:min(len(text), recognisedBy)])
		if start < 0 {
			return result.String() + message
		}
		end := start
		for end < len(message) && end-start < len(text) && message[end] == text[end-start] {
			end++
		}
		if len(text) < minInsideWord && (isWordByte(message, start-1) || isWordByte(message, end)) {
			result.WriteString(message[:end])
			message = message[end:]
			continue
		}
		result.WriteString(message[:start] + shown)
		message = strings.TrimPrefix(message[end:], Hidden)
	}
}

func isWordByte(text string, at int) bool {
	return at >= 0 && at < len(text) && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
}

// This includes the no-break space, so that the user can see it in a line that fails because of one.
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

// Parsers put their input in quotes or after a colon. A single quoted character is one that the parser expected.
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
