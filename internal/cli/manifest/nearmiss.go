package manifest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

const mostSlips = 3

func isNear(typed, meant string) bool {
	if len(typed) > len(meant)+mostSlips {
		return false
	}
	return levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(meant)) <= mostSlips
}

// NearMiss says what is wrong with an object that was meant as a ZookeeperCluster, and else returns
// no message. Other operators have a kind of that name too, in groups of their own.
func (o *Object) NearMiss() (field fieldpath.Path, message string) {
	apiVersion, kind := o.GetAPIVersion(), o.GetKind()
	if _, isCluster := o.Version(); isCluster || kind == api.Kind+"List" {
		return nil, ""
	}
	group, _, _ := strings.Cut(apiVersion, "/")
	nearKind := isNear(kind, api.Kind)
	nearGroup := isNear(group, api.Group) || strings.HasSuffix(group, "pravega.io") && nearKind
	isOtherKind := kind != "" && !strings.HasPrefix(strings.ToLower(kind), "z")
	if isOtherKind && nearGroup && group != api.Group {
		return nil, ""
	}
	_, wrongVersion := api.ParseAPIVersion(apiVersion)
	switch {
	case wrongVersion != nil && (nearGroup || nearKind && !strings.Contains(group, ".")):
		message = fmt.Sprintf("no cluster serves %s as %.80q: write apiVersion: %s", api.Kind, apiVersion, api.V1beta1.APIVersion())
		return fieldpath.Parse("apiVersion"), message
	case nearGroup:
		return fieldpath.Parse("kind"), fmt.Sprintf("this group has no kind %.80q: write kind: %s", kind, api.Kind)
	}
	return nil, ""
}
