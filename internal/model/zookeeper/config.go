// Package zookeeper reads a member's settings as the operator's scripts, the JVM and ZooKeeper do.
package zookeeper

import (
	"maps"
	"slices"
	"strings"
)

// Entry is one entry of additionalConfig. The operator writes each as key=value,
// unescaped and in random order, so each is read on its own.
type Entry struct {
	Key, Value string
	// Read is what Java makes of it, trimmed as ZooKeeper does.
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
