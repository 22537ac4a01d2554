package validation

import (
	"strings"
	"testing"
)

func TestBadSettings(t *testing.T) {
	registry := NewRegistry([]*Rule{{ID: "disk-shrunk"}, {ID: "even-ensemble"}})
	for settings, want := range map[string]string{
		"disk-shrank=off":                  `the nearest is "disk-shrunk"`,
		"disk-shrunk":                      "=deny, =warn or =off",
		"disk-shrunk=off disk-shrunk=warn": "both",
	} {
		if _, err := ParsePolicy(registry, strings.Fields(settings), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
