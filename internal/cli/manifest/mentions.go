package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// MentionsJudgedKind reports whether a text could hold a ZookeeperCluster or a SolrCloud.
func MentionsJudgedKind(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "zookeepercluster") || strings.Contains(text, "solrcloud")
}

var declaration = regexp.MustCompile(`(?i)kind["']?\s*:\s*["']?(?:ZookeeperCluster|SolrCloud)`)

// DeclaresJudgedKind reports whether a text, which may be a template, has one of the two as the value of a key "kind".
func DeclaresJudgedKind(text string) bool { return declaration.MatchString(text) }

// MayConcernUs reports whether a text could hold a cluster, even a misspelt one, or something that installs a chart.
// It is cheap, so that the other files of a repository need not be parsed.
func MayConcernUs(text string) bool {
	// UTF-16 without a byte order mark has a zero byte after each letter.
	text = strings.ToLower(strings.ReplaceAll(text, "\x00", ""))
	hints := []string{"zooke", "zokeep", "pravega", "solr", "helmrelease", "argoproj.io"}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}

const maxTypos = 3

func isNear(typed, meant string) bool {
	if len(typed) > len(meant)+maxTypos {
		return false
	}
	return levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(meant)) <= maxTypos
}

// NearMiss says what is wrong with an object that was meant as a ZookeeperCluster, if it is one.
// Other operators have a kind of that name too, in groups of their own.
func (o *Object) NearMiss() (f validation.Finding, isNearMiss bool) {
	apiVersion, kind := o.GetAPIVersion(), o.GetKind()
	if _, isCluster := o.Version(); isCluster || kind == api.Kind+"List" {
		return f, false
	}
	group, _, _ := strings.Cut(apiVersion, "/")
	nearKind := isNear(kind, api.Kind)
	nearGroup := isNear(group, api.Group) || strings.HasSuffix(group, "pravega.io") && nearKind
	isOtherKind := kind != "" && !strings.HasPrefix(strings.ToLower(kind), "z")
	if isOtherKind && nearGroup && group != api.Group {
		return f, false
	}
	_, wrongVersion := api.ParseAPIVersion(apiVersion)
	switch {
	case wrongVersion != nil && (nearGroup || nearKind && !strings.Contains(group, ".")):
		f.Field, f.Problem = fieldpath.Parse("apiVersion"), phrase.Of("no cluster serves %s as %.80q", api.Kind, apiVersion)
		f.Fix("write apiVersion: %s", api.V1beta1.APIVersion())
	case nearGroup:
		f.Field, f.Problem = fieldpath.Parse("kind"), phrase.Of("this group has no kind %.80q", kind)
		f.Fix("write kind: %s", api.Kind)
	}
	return f, f.Field != nil
}
