package render

import (
	"runtime"
	"testing"
	"time"
)

func TestAProcessHasLimits(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell")
	}
	defer func(usual time.Duration) { timeLimit = usual }(timeLimit)
	for script, c := range map[string]struct {
		limit time.Duration
		want  string
	}{
		"exec sleep 600": {time.Millisecond, "sh takes more than 1ms on it"},
		"exec yes":       {time.Minute, "it renders more than 32 MiB"},
		"echo 'Error: bad value hunter2' >&2; exit 1": {time.Minute, "sh fails"},
	} {
		timeLimit = c.limit
		if _, err := (process{name: "sh", path: "sh", args: []string{"-c", script}, dir: t.TempDir()}).run(t.Context()); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v, want %s", script, err, c.want)
		}
	}
}
