package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// advice is what to do about an unknown field.
type advice struct {
	path, message string
	// from leads to the field. to is set if there is only one place where it can belong, and that is free.
	from []entry
	to   []string
	// asString is set if the value needs quotes there.
	asString bool
}

func (a advice) field() entry { return a.from[len(a.from)-1] }

// slips are the known mistakes whose mending no search of the schema finds, as v1beta1 spells them.
var slips = map[string]string{
	"spec.size":                             "spec.replicas",
	"spec.persistence.volumeSize":           "spec.persistence.spec.resources.requests.storage",
	"spec.config.autopurge.purgeInterval":   "spec.config.autoPurgePurgeInterval",
	"spec.config.autopurge.snapRetainCount": "spec.config.autoPurgeSnapRetainCount",
}

// zooCfgKeys are well-known settings that have no field. The other well-known ones have a dot.
var zooCfgKeys = []string{
	"clientPortListenBacklog", "cnxTimeout", "dataLogDir", "enforceQuota", "extendedTypesEnabled", "flushDelay", "forceSync",
	"leaderServes", "localSessionsEnabled", "localSessionsUpgradingEnabled", "maxBatchSize", "portUnification", "requestThrottleLimit",
	"secureClientPort", "serverCnxnFactory", "sslQuorum", "syncEnabled", "tcpKeepAlive", "txnLogSizeLimitInKb",
}

var metadataFields = []string{"name", "namespace", "generateName", "labels", "annotations", "finalizers", "ownerReferences"}

func (s *versionSchema) advise(o *Object, path string) advice {
	const lost = "unknown field, which would be refused or dropped: "
	trail, found := o.document.follow(o.node, path)
	if !found {
		return advice{message: lost + "remove it"}
	}
	a := advice{path: path, from: trail}
	parent := make([]string, len(trail)-1)
	for i := range parent {
		parent[i] = trail[i].name
	}
	field := trail[len(trail)-1]
	parentPath := strings.TrimSuffix(strings.TrimSuffix(path, field.name), ".")
	siblings := s.fieldsAt(parent)

	if to := s.knownPlace(o, path, parent, field.name, siblings); to != nil {
		return s.adviseMove(o, a, to, lost)
	}
	nearest, near := plaintext.Nearest(field.name, siblings)
	places := s.placesOf(field.name, parent)
	switch {
	case parentPath == "spec.config" && (slices.Contains(zooCfgKeys, field.name) || strings.Contains(field.name, ".")):
		a.asString = true
		return s.adviseMove(o, a, []string{"spec", "config", "additionalConfig", field.name}, lost)
	case field.name == "readOnly" && strings.HasSuffix(parentPath, "].ephemeral"):
		a.message = "operator v0.2.14 removed it, so set readOnly on the mount instead"
	case len(places) == 1 && isSureMove(parentPath, places[0]):
		return s.adviseMove(o, a, strings.Split(places[0], "."), lost)
	case len(places) > 0:
		a.message = "did you mean " + strings.Join(places, " or ") + "?"
	case near:
		a.message = "did you mean " + strings.TrimPrefix(parentPath+"."+nearest, ".") + "?"
	case parentPath == "spec.config":
		a.message = "settings of zoo.cfg go in spec.config.additionalConfig, as strings"
	default:
		a.message = "remove it, or pass your fork's CRD with --crd"
	}
	a.message = lost + a.message
	return a
}

// A field that skips a level or sits one too deep has one meaning. One from
// another branch, such as pod.selector, may be meant for something else.
func isSureMove(parent, place string) bool {
	placeParent := place[:strings.LastIndexByte(place, '.')]
	isChildOf := func(child, of string) bool { return child[:max(strings.LastIndexByte(child, '.'), 0)] == of }
	return isChildOf(placeParent, parent) || isChildOf(parent, placeParent)
}

// knownPlace covers the known slips, the other version's names, and letter case.
func (s *versionSchema) knownPlace(o *Object, path string, parent []string, name string, siblings []string) []string {
	if to, ok := slips[path]; ok {
		if version, _ := o.Version(); version == api.V2alpha1 {
			to = conversion.SwapPath(fieldpath.Parse(to)).String()
		}
		return strings.Split(to, ".")
	}
	if swapped := conversion.SwapPath(fieldpath.Parse(path)).String(); swapped != path && !strings.Contains(name, ".") {
		if other := swapped[strings.LastIndexByte(swapped, '.')+1:]; slices.Contains(siblings, other) {
			return append(slices.Clone(parent), other)
		}
	}
	if at := slices.IndexFunc(siblings, func(sibling string) bool { return strings.EqualFold(sibling, name) }); at >= 0 {
		return append(slices.Clone(parent), siblings[at])
	}
	return nil
}

func (s *versionSchema) adviseMove(o *Object, a advice, to []string, prefix string) advice {
	at, path := o.node, ""
	for _, name := range to {
		step := "." + name
		if at != nil && resolve(at).Kind == yamlnodes.SequenceNode {
			step = "[" + name + "]"
		}
		if path += step; at != nil {
			next, _, _ := o.document.step(resolve(at), "["+name+"]")
			at = next.value
		}
	}
	if a.message = fmt.Sprintf("%sit belongs at %s", prefix, path[1:]); at != nil {
		a.message += ", which is set too, so keep one of them there"
	} else {
		a.to = to
	}
	return a
}

func (s *versionSchema) at(path []string) *structuralschema.Structural {
	at := s.structural
	for _, name := range path {
		if at.Items != nil {
			at = at.Items
		} else {
			at = new(at.Properties[name])
		}
	}
	return at
}

func (s *versionSchema) fieldsAt(path []string) []string {
	if slices.Equal(path, []string{"metadata"}) {
		return metadataFields
	}
	return slices.Sorted(maps.Keys(s.at(path).Properties))
}

// placesOf looks for a field of that name among the operator's own: at or below
// the parent if there is any, and otherwise anywhere in the spec.
func (s *versionSchema) placesOf(name string, parent []string) []string {
	const depth = 2
	if len(parent) > depth+1 || len(parent) > 0 && parent[0] != "spec" || slices.ContainsFunc(parent, func(step string) bool { return step[0] <= '9' }) {
		return nil
	}
	if len(parent) > 0 {
		if below := appendPlaces(nil, s.at(parent), strings.Join(parent, "."), name, depth+1-len(parent)); len(below) > 0 {
			return below
		}
	}
	places := appendPlaces(nil, s.at([]string{"spec"}), "spec", name, depth)
	if len(parent) == 0 && slices.Contains(metadataFields, name) {
		places = append(places, "metadata."+name)
	}
	return places
}

func appendPlaces(places []string, schema *structuralschema.Structural, path, name string, depth int) []string {
	for _, field := range slices.Sorted(maps.Keys(schema.Properties)) {
		if field == name {
			places = append(places, path+"."+field)
		} else if depth > 0 {
			places = appendPlaces(places, new(schema.Properties[field]), path+"."+field, name, depth-1)
		}
	}
	return places
}
