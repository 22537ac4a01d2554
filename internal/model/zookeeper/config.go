// Package zookeeper reads a member's settings as the operator's scripts, the JVM and ZooKeeper do.
package zookeeper

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Entry is one entry of additionalConfig. The operator writes each as key=value,
// unescaped and in random order, so each is read on its own.
type Entry struct {
	Key, Value string
	// Read holds the properties that Java reads from the entry, trimmed as ZooKeeper does.
	Read []Property
	Err  error
}

// Config is the user's part of zoo.cfg.
type Config struct {
	Entries []Entry
	values  map[string]setting
}

type setting struct{ value, entry string }

// ReadConfig reads additionalConfig.
func ReadConfig(additional map[string]string) *Config {
	config := &Config{values: map[string]setting{}}
	for _, key := range slices.Sorted(maps.Keys(additional)) {
		entry := Entry{Key: key, Value: additional[key]}
		entry.Read, entry.Err = ParseProperties(key + "=" + entry.Value + "\n")
		for i, property := range entry.Read {
			property = Property{Key: Trim(property.Key), Value: Trim(property.Value)}
			entry.Read[i], config.values[property.Key] = property, setting{property.Value, key}
		}
		config.Entries = append(config.Entries, entry)
	}
	return config
}

// Value returns what the entries make of a key.
func (c *Config) Value(key string) (value string, set bool) {
	s, set := c.values[key]
	return s.value, set
}

// EntryOf returns the key in additionalConfig of the entry that sets a key.
func (c *Config) EntryOf(key string) string { return c.values[key].entry }

// IsTrue reports whether a key is set to true.
func (c *Config) IsTrue(key string) bool { return strings.EqualFold(c.values[key].value, "true") }

// Trim is Java's String.trim.
func Trim(text string) string {
	return strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
}

// Property is a key and its value, with escapes resolved.
type Property struct{ Key, Value string }

// The ways in which text breaks the file that it is part of.
var (
	ErrMalformedEscape = errors.New(`a \u is not followed by four hexadecimal digits`)
	ErrContinued       = errors.New("the last line ends in a backslash")
)

const blanks = " \t\f"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ParseProperties reads whole lines as java.util.Properties.load does. Go's libraries for the format are more forgiving, and
// would hide the errors that the rules must report.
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
