// Package redact decides how much of a spec's text a report, a warning, an Event or a log may show.
// Free text can hold a password, so all of it is hidden. In other text, only a part that looks like a password is hidden.
package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Hidden stands for the text that is left out.
const Hidden = "..."

// These names hold in both versions, in a SolrCloud and in the operator's children.
var freeTextFields = []string{
	"env", "args", "command", "annotations", "additionalConfig", "httpHeaders", "options", "volumeAttributes", "gitRepo",
}

// IsFreeText reports whether a user may write anything at or below a path.
func IsFreeText(path fieldpath.Path) bool {
	if path.Last().Name == "path" && path.HasField("httpGet") {
		// The URL's query may contain a token.
		return true
	}
	at := slices.IndexFunc(path, func(step fieldpath.Step) bool { return slices.Contains(freeTextFields, step.Name) })
	return at >= 0 && (path[at].Name != "env" || !path.HasField("valueFrom"))
}

var trivial = regexp.MustCompile(`^(?i:|true|false|yes|no|on|off|null|-?\d{1,3})$`)

// Unknown returns what may be shown of a value whose meaning is unknown: a boolean, a small number, or nothing.
func Unknown(text string) string {
	if trivial.MatchString(text) {
		return text
	}
	return Hidden
}

// Value returns what may be shown of the scalar at a path.
func Value(path fieldpath.Path, text string) string {
	isName := path.Last().Name == "name" && (path.HasField("env") || path.HasField("httpHeaders"))
	switch {
	case !IsFreeText(path):
		return Name(text)
	case isName:
		return cutAfter(text, freeTextSeparators)
	default:
		return Unknown(text)
	}
}

// Text after these characters is probably a value that was typed into a name. zoo.cfg also splits at a space.
const (
	keySeparators      = "=:\n\r"
	freeTextSeparators = keySeparators + " \t\f"
)

func cutAfter(text, separators string) string {
	start := len(text) - len(strings.TrimLeft(text, " \t"))
	at := strings.IndexAny(text[start:], separators)
	if at < 0 || start+at == len(text)-1 {
		return text
	}
	return text[:start+at+1] + Hidden
}

// Name hides the secret in NAME=secret and in user:secret@host, for text that is meant as a name or an image.
func Name(text string) string {
	if at := strings.IndexAny(text, "=:"); at >= 0 && (text[at] == '=' || strings.HasPrefix(text[at:], ": ")) {
		// All the rest is the secret, even if it has an at sign.
		return cutAfter(text, "=:")
	}
	if end := credentialsEnd(text); end > 0 {
		text = Hidden + text[end:]
	}
	return cutAfter(text, "=")
}

// Quote is Name, made safe and short enough for a message.
func Quote(text string) string { return plaintext.Quote(Name(text)) }

// HasCredentials reports whether an image has a user part.
func HasCredentials(image string) bool { return credentialsEnd(image) > 0 }

var digest = regexp.MustCompile(`@sha\d+(?::[^@/]*)?$`)

// credentialsEnd returns the place of the last at sign that starts no digest, or -1.
func credentialsEnd(text string) int {
	if !strings.Contains(text, "@") {
		return -1
	}
	return strings.LastIndex(digest.ReplaceAllLiteralString(text, ""), "@")
}

// Key returns what may be shown of the last key of a path.
func Key(path fieldpath.Path) string {
	if IsFreeText(path) || path.HasField("config") {
		return cutAfter(path.Last().Name, freeTextSeparators)
	}
	return cutAfter(path.Last().Name, keySeparators)
}

// Path prints a path, without any value that was typed into one of its keys.
func Path(path fieldpath.Path) string {
	shown := slices.Clone(path)
	for i, step := range path {
		if strings.ContainsAny(step.Name, freeTextSeparators) {
			shown[i].Name = Key(path[:i+1])
		}
	}
	return shown.String()
}
