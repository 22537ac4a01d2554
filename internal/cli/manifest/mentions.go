package manifest

import (
	"path"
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

// MentionsZooKeeper ignores case.
func MentionsZooKeeper(text string) bool { return strings.Contains(strings.ToLower(text), "zookeeper") }

var embeddedCluster = regexp.MustCompile(`kind[\\"':\s]+ZookeeperCluster\b`)

// These kinds often mention ZooKeeper, but never produce a ZookeeperCluster.
var bystanderGroups = []string{"monitoring.coreos.com", "cert-manager.io", "solr.apache.org"}

// MayHideCluster reports whether an object of another kind mentions ZooKeeper, and could be rendered into a cluster.
// That is any custom resource, such as a HelmRelease, and any file of settings, such as Helm's values. Comments don't
// count.
func (o *Object) MayHideCluster() bool {
	name, group := o.document.file.Relative, o.GroupVersionKind().Group
	says := func(value any) bool { return anyText(value, MentionsZooKeeper) }
	switch {
	case o.Object == nil, slices.Contains(bystanderGroups, group):
		return false
	case group == "kustomize.config.k8s.io", o.GetKind() == "" &&
		strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization"):
		// A kustomization's resources and patches are checked as files of their own.
		return says(o.Object["helmCharts"])
	case o.GetKind() == "":
		return MentionsZooKeeper(name) || says(o.Object)
	case !strings.Contains(group, "."), strings.HasSuffix(group, ".k8s.io"):
		return anyText(o.Object["data"], embeddedCluster.MatchString)
	}
	return says(o.Object)
}

// anyText reports whether a key or a string within value passes the test.
func anyText(value any, test func(string) bool) bool {
	switch typed := value.(type) {
	case string:
		return test(typed)
	case []any:
		return slices.ContainsFunc(typed, func(item any) bool { return anyText(item, test) })
	case map[string]any:
		for key, item := range typed {
			if test(key) || anyText(item, test) {
				return true
			}
		}
	}
	return false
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
