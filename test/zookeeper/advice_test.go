//go:build zookeeper

package zookeeper

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// An edit is what a user does on reading a message. It gets the blamed variable's name, and what the pattern captured.
type edit func(v variables, blamed string, parts []string)

// replacing puts new words in the place of those that match. In both, $1 and $2 are the captured parts.
func replacing(old, with string) edit {
	return func(v variables, blamed string, parts []string) {
		fill := strings.NewReplacer("$1", parts[min(1, len(parts)-1)], "$2", parts[len(parts)-1])
		v[blamed] = regexp.MustCompile(fill.Replace(old)).ReplaceAllString(v[blamed], fill.Replace(with))
	}
}

// advice has a way to follow each of our messages. The first pattern that matches counts.
var advice = []struct {
	pattern string
	edit
}{
	{`there is no (\S+) in .*: remove it$`, replacing(`\S*$1\S*`, "")},
	{`"(\w+)" is not among .*: remove it$`, replacing(`\S*$1\S*`, "")},
	{`"(\w+)" looks like a typo: write (\w+)$`, replacing(`$1`, "$2")},
	{`, (\w+) is \w+, .*: write (\S+) before it$`, replacing(`-XX:[+-]?$1`, "$2 ${0}")},
	{`this form of (\w+) .*: write (\S+)$`, replacing(`\S*$1\S*`, "$2")},
	{`this form of (\w+) .*: write \S+= with .* such as (\S+)$`, replacing(`\S*$1\S*`, "-XX:$1=$2")},
	{`this form of (\w+) .*: write (\S+=) with`, replacing(`\S*$1\S*`, "$2"+"67108864")},
	{`collectors, (\w+) and \w+: keep one$`, replacing(`-XX:\+$1`, "")},
	{`: add (\S+) to (\w+), or remove this$`, func(v variables, _ string, parts []string) { v[parts[2]] += " " + parts[1] }},
	{`: set (\w+) to "(\d+)" too$`, func(v variables, _ string, parts []string) { v[parts[1]] = parts[2] }},
	{`: write a bare number of megabytes, such as "(\d+)"$`, replacing(`^.*$`, "$1")},
	{`: lower the initial heap, or raise the maximum$`, replacing(`-Xms\S+`, "-Xms512m")},
	{`heap size .* as in -Xmx(\w+)$`, replacing(`(-Xm[xsn])\S*`, "${1}$1")},
	{`stack size .* as in (\S+)$`, replacing(`-Xss\S*`, "$1")},
	{`: write (-Xmx), .* exactly so$`, replacing(`(?i)$1`, "$1")},
	{`: remove them, and put an option that needs a space in (\w+)$`, func(v variables, blamed string, parts []string) {
		v[parts[1]], v[blamed] = v[blamed], ""
	}},
}

// following returns the variables after a user has done what a finding says.
func (v variables) following(t *testing.T, f validation.Finding) variables {
	index, _, _ := f.Field.CutItem(fieldpath.Parse("spec.pod.env"))
	for _, way := range advice {
		if parts := regexp.MustCompile(way.pattern).FindStringSubmatch(f.Message()); parts != nil {
			edited := maps.Clone(v)
			way.edit(edited, v.names()[index], parts)
			return edited
		}
	}
	t.Fatalf("this test has no way to follow %q", f.Message())
	return nil
}
