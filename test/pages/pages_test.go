package pages

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Apostrophes stand for backticks.
func parse(page string) (Page, error) { return Parse([]byte(strings.ReplaceAll(page, "'", "`"))) }

func TestParse(t *testing.T) {
	page, err := parse(`# One

Run 'webhook audit
-A', not 'spec.size' or 'webhook'.

| 'helm template x \| webhook check -'<!-- exit 1 --> |
|---|

1. Then:

   <!-- exit 0 2 -->
   '''sh
   # a comment
   git diff \
     --stat
   cat <<EOF
   text
   EOF
   '''

## Two

<!-- run by TestTwo -->
'''console
$ webhook version
shown
'''

'''yaml
make: nothing
'''

<!-- not run: it takes hours -->
'''
make all
'''
`)
	if err != nil {
		t.Fatal(err)
	}
	want := []Command{
		{Place: Place{"One", 3}, Text: "webhook audit -A", Inline: true},
		{Place: Place{"One", 6}, Text: "helm template x | webhook check -", Inline: true, Status: 1},
		{Place: Place{"One", 14}, Text: "git diff \\\n  --stat"},
		{Place: Place{"One", 16}, Text: "cat <<EOF\ntext\nEOF", Status: 2},
		{Place: Place{"Two", 25}, Text: "webhook version", Output: "shown\n", RunBy: "TestTwo"},
		{Place: Place{"Two", 35}, Text: "make all", NotRun: "it takes hours"},
	}
	if diff := cmp.Diff(want, page.Commands); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want[4:5], page.RunBy("TestTwo")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Block{Place{"Two", 30}, "yaml", "make: nothing\n"}, page.Blocks[2]); diff != "" {
		t.Error(diff)
	}
}

func TestBadMarks(t *testing.T) {
	for _, comment := range []string{"not run", "not run: ", "exits 1", "exit 0 1", "run by hand"} {
		if _, err := parse("<!-- " + comment + " -->\n'''sh\nls\n'''"); err == nil || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: %v", comment, err)
		}
	}
}

func TestShows(t *testing.T) {
	command := Command{Output: "one two\nthree … six\n"}
	for output, want := range map[string]bool{"one two three four\nsix": true, "six one two three": false, "one three six": false} {
		if command.Shows(output) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
