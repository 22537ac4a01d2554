package zookeeper

import (
	"errors"
	"strconv"
	"strings"
)

// Property is a key and its value, with escapes resolved.
type Property struct{ Key, Value string }

// The ways in which text breaks the file that it is part of.
var (
	ErrMalformedEscape = errors.New(`a \u is not followed by four hexadecimal digits`)
	ErrContinued       = errors.New("the last line ends in a backslash")
)

const blanks = " \t\f"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ParseProperties reads whole lines as java.util.Properties.load does. Libraries for
// the format are more forgiving, and its faults are the whole point here.
func ParseProperties(text string) (parsed []Property, err error) {
	var pending strings.Builder
	continued := false
	for line := range strings.Lines(lineEnds.Replace(text)) {
		line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), blanks)
		if pending.Len() == 0 && (line == "" || line[0] == '#' || line[0] == '!') {
			continued = false
			continue
		}
		finalBackslashes := len(line) - len(strings.TrimRight(line, `\`))
		continued = finalBackslashes%2 == 1
		if continued {
			pending.WriteString(line[:len(line)-1])
			continue
		}
		property, err := parseLine(pending.String() + line)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, property)
		pending.Reset()
	}
	if continued && pending.Len() > 0 {
		return nil, ErrContinued
	}
	return parsed, nil
}

func parseLine(line string) (Property, error) {
	end := 0
	for ; end < len(line) && !strings.ContainsRune("=:"+blanks, rune(line[end])); end++ {
		if line[end] == '\\' {
			end++
		}
	}
	end = min(end, len(line))
	rest := strings.TrimLeft(line[end:], blanks)
	if rest != "" && (rest[0] == '=' || rest[0] == ':') {
		rest = strings.TrimLeft(rest[1:], blanks)
	}
	key, keyErr := unescape(line[:end])
	value, valueErr := unescape(rest)
	return Property{key, value}, errors.Join(keyErr, valueErr)
}

func unescape(text string) (string, error) {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !found || after == "" {
			return plain.String(), nil
		}
		text = after[1:]
		if control := strings.IndexByte("trnf", after[0]); control >= 0 {
			plain.WriteByte("\t\r\n\f"[control])
			continue
		}
		if after[0] != 'u' {
			plain.WriteByte(after[0])
			continue
		}
		code, err := strconv.ParseUint(text[:min(len(text), 4)], 16, 16)
		if err != nil || len(text) < 4 {
			return "", ErrMalformedEscape
		}
		plain.WriteRune(rune(code))
		text = text[4:]
	}
}
