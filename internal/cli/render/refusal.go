package render

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// The errors of kustomize and Helm quote values and whole documents, in more ways than a filter could know. So no text
// is taken from them. They are only searched for names and phrases that are known already.

// refusal is the error of a program that has run and failed.
type refusal struct {
	program string
	// said is all that it printed, which may hold a password.
	said string
}

func (r *refusal) Error() string { return r.program + " fails" }

func isRefusal(err error) bool {
	_, is := errors.AsType[*refusal](err)
	return is
}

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
}

// describe returns what is safe to report. place and cause may be empty, and command prints the whole error.
func (r *refusal) describe(place, cause, command string) string {
	for _, known := range knownCauses {
		if strings.Contains(r.said, known[0]) {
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

// withError adds the program's whole error to a result, if the user has asked for that. Notes never reach a report.
func (r *renderer) withError(result Result, err error) Result {
	if refused, is := errors.AsType[*refusal](err); is && r.ShowErrors {
		for line := range strings.Lines(strings.TrimSpace(refused.said)) {
			result.Notes = append(result.Notes, refused.program+" says: "+strings.TrimSpace(line))
		}
	}
	return result
}

// describeRefusal passes any other error on.
func (o *overlay) describeRefusal(err error) error {
	refused, is := errors.AsType[*refusal](err)
	if !is {
		return err
	}
	// An error names the outer kustomizations first, and what has failed last.
	place, latest := "", -1
	consider := func(mention, path string) {
		if at := strings.LastIndex(refused.said, mention); at >= 0 && at+len(mention) > latest {
			place, latest = o.tree.shown(path), at+len(mention)
		}
	}
	for _, k := range o.parts {
		consider(k.Folder()+"'", k.File.Path)
		for _, path := range k.Resources {
			if name, err := filepath.Rel(k.Folder(), path); err == nil && filepath.Ext(name) != "" {
				consider(name, path)
			}
		}
		for _, patch := range k.Patches {
			if patch.Path != "" {
				consider(patch.Entry, patch.Path)
			}
		}
	}
	command := "kubectl kustomize --load-restrictor=LoadRestrictionsNone " + pathArgument(o.tree.shown(o.root.Folder()))
	return broken("%s", refused.describe(place, "", command))
}

var (
	templateLine    = regexp.MustCompile(`(templates/[^\s:"()]+)(:\d{1,6}\b)?`)
	templateMessage = regexp.MustCompile(`execution error at \([^)]*\): (.+)`)
)

// describeRefusal names the template that has failed. It repeats the message of "required" or "fail" if a template has
// that very text, so that no value can be part of it.
func (c *chart) describeRefusal(refused *refusal, command string) string {
	var place, cause string
	named, message := templateLine.FindStringSubmatch(refused.said), templateMessage.FindStringSubmatch(refused.said)
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if named != nil && strings.HasSuffix("/"+name, "/"+named[1]) {
			place = named[1] + named[2]
		}
		if message != nil && strings.Contains("/"+name, "/templates/") && strings.Contains(string(c.files[name]), strconv.Quote(message[1])) {
			cause = plaintext.Clip(message[1], 3*maxName)
		}
	}
	return refused.describe(place, cause, command)
}

// pathArgument returns a path as one word of a command, which no program takes for a flag.
func pathArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return plaintext.ShellWord(path)
}

// chartFlag returns the flag that says where a chart is.
func chartFlag(name, path string) string {
	return "--chart " + plaintext.ShellWord(plaintext.Clip(name, maxName)) + "=" + path
}
