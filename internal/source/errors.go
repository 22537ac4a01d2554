package source

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// failure is why something cannot be rendered, and what to do about it.
type failure struct {
	reason string
	// isBroken is set if the source would fail for its owner too, and not only here.
	isBroken bool
}

func (f *failure) Error() string { return f.reason }

func unsupported(format string, args ...any) error {
	return &failure{reason: fmt.Sprintf(format, args...)}
}

func broken(format string, args ...any) error {
	return &failure{reason: fmt.Sprintf(format, args...), isBroken: true}
}

const renderYourself = `render it yourself, and pipe the result into "webhook check -" or "webhook plan -"`

// The errors of kustomize and Helm quote values and whole documents, in more ways than a filter could know. So no text
// is taken from them. They are only searched for names and phrases that are known already.

// toolError is the error of a program that has run and failed.
type toolError struct {
	program string
	// output is everything that the program printed, and may contain a password.
	output string
}

func (r *toolError) Error() string { return r.program + " fails" }

// knownCauses has a phrase of either program, and what that phrase means. The first match counts.
var knownCauses = [][2]string{
	{"no such file or directory", "a file is missing"},
	{"cycle detected", "its bases include each other"},
	{"already registered id", "it has the same object twice"},
	{"no matches for Id", "a patch matches no object"},
	{"no resource matches", "a patch matches no object"},
	{"missing path", "a patch names a path that does not exist"},
	{"missing key", "a patch names a path that does not exist"},
	{"invalid literal source", "a generator has a literal that is not KEY=VALUE"},
	{"unknown field", "it has an unknown field"},
	{"unknown anchor", "a value starts with * and is not quoted"},
	{"wrong node kind", "a list and a mapping are mixed up"},
	{"nil pointer evaluating", "it reads a value whose parent is not set"},
	{"can't evaluate field", "it reads a field of a value that is no mapping"},
	{"range can't iterate", "it ranges over a value that is no list or mapping"},
	{"wrong type for value", "a value has the wrong type"},
	{"error calling tpl", "tpl fails on a value"},
	{"YAML parse error", "what it renders is not YAML"},
	{"parse error at", "the template has a syntax error"},
	{"requires kubeVersion", "the chart is for another Kubernetes version"},
	{"invalid release name", "the release's name is invalid"},
	{"execution error at", "the template refuses the values"},
	{"not found", "something is not found"},
	{"nauthorized", "it needs credentials"},
	{"connection refused", "the server does not answer"},
}

// describe returns what is safe to report. place and cause may be empty, and command prints the whole error.
func (r *toolError) describe(place, cause, command string) string {
	for _, known := range knownCauses {
		if strings.Contains(r.output, known[0]) {
			cause = cmp.Or(cause, known[1])
		}
	}
	text := r.Error()
	if place != "" {
		text += " at " + place
	}
	if cause != "" {
		text += " (" + cause + ")"
	}
	return text + ". Its error is not shown, since it may quote a password. To see it, run: " + command
}

var (
	templateLine    = regexp.MustCompile(`(templates/[^\s:"()]+)(:\d{1,6}\b)?`)
	templateMessage = regexp.MustCompile(`execution error at \([^)]*\): (.+)`)
)

// pathArgument returns a path as one word of a command, which no program takes for a flag.
func pathArgument(path string) string {
	if strings.HasPrefix(path, "-") && path != manifest.Stdin {
		path = "./" + path
	}
	return plaintext.ShellWord(path)
}

// chartFlag returns the flag that says where a chart is.
func chartFlag(name, path string) string {
	return "--chart " + plaintext.ShellWord(plaintext.Clip(name, maxName)) + "=" + path
}

// describe also adds the program's whole error to the notes, if the user has asked for that. Notes never reach a report.
func (t *target) describe(failed *toolError, place, cause, command string) string {
	for line := range strings.Lines(strings.TrimSpace(failed.output)) {
		if t.ShowErrors {
			t.notes = append(t.notes, failed.program+" says: "+strings.TrimSpace(line))
		}
	}
	return failed.describe(place, cause, command)
}

// commandForErrors is for a deployer, whose rendering no command of kustomize or Helm can repeat.
func (s *side) commandForErrors() string {
	words := []string{"webhook check --show-errors"}
	for _, path := range s.paths {
		words = append(words, pathArgument(path))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Charts)) {
		words = append(words, chartFlag(name, plaintext.ShellWord(s.shown(s.Charts[name]))))
	}
	if s.PullCharts {
		words = append(words, "--pull-charts")
	}
	return strings.Join(words, " ")
}
