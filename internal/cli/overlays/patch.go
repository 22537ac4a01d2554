package overlays

import (
	"regexp"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
)

// source has a file's path, or else the text that stands inline.
type source struct{ path, text string }

func (s source) content() *manifest.File {
	if s.path == "" {
		return readText(s.text)
	}
	return readFile(s.path)
}

type patch struct {
	source
	// target is nil if the patch names its object itself.
	target *target
}

// target holds regular expressions, each of which must match a whole value.
type target struct{ Group, Version, Kind string }

func matches(pattern, value string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
	return pattern == "" || matched
}

func (t *target) allows(group, kind string) bool {
	return t != nil && matches(t.Group, group) && matches(t.Kind, kind)
}

// names is false of a target that selects by name or label alone.
func (t *target) names(group, kind string) bool {
	return t.allows(group, kind) && t.Group+t.Kind != ""
}

// concernsUs is false of a patch for other kinds.
func (p patch) concernsUs() bool {
	return p.target.names(api.Group, api.Kind) || p.target.names(solr.Group, solr.Kind) || manifest.MentionsJudgedKind(p.content().Text())
}
