package manifest

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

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
