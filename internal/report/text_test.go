package report

import (
	"strings"
	"testing"
)

func TestProgressLeavesNoTrace(t *testing.T) {
	var terminal strings.Builder
	progress := Progress{To: &terminal}
	progress.Show("long")
	progress.Show("a")
	progress.Clear()
	if got := terminal.String(); got != "\rlong\ra   \r    \r" {
		t.Errorf("%q", got)
	}
}
