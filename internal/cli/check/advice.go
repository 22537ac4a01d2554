package check

import (
	"maps"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// advice is what to do about an unknown field.
type advice struct {
	message string
	// move is set if there is only one place where the field can belong, and that is free.
	move *manifest.Move
}

var (
	metadataField         = fieldpath.Parse("metadata")
	specField             = fieldpath.Parse("spec")
	configField           = specField.Child("config")
	additionalConfigField = configField.Child("additionalConfig")
)

// slips are the known mistakes whose mending no search of the schema finds, as v1beta1 spells them.
var slips = []struct{ from, to fieldpath.Path }{
	{specField.Child("size"), specField.Child("replicas")},
	{specField.Child("persistence", "volumeSize"), specField.Child("persistence", "spec", "resources", "requests", "storage")},
	{configField.Child("autopurge.purgeInterval"), configField.Child("autoPurgePurgeInterval")},
	{configField.Child("autopurge.snapRetainCount"), configField.Child("autoPurgeSnapRetainCount")},
}

// zooCfgKeys are well-known settings that have no field. The other well-known ones have a dot.
var zooCfgKeys = []string{
	"clientPortListenBacklog", "cnxTimeout", "dataLogDir", "enforceQuota", "extendedTypesEnabled", "flushDelay", "forceSync",
	"leaderServes", "localSessionsEnabled", "localSessionsUpgradingEnabled", "maxBatchSize", "portUnification", "requestThrottleLimit",
	"secureClientPort", "serverCnxnFactory", "sslQuorum", "syncEnabled", "tcpKeepAlive", "txnLogSizeLimitInKb",
}

var metadataFields = []string{"name", "namespace", "generateName", "labels", "annotations", "finalizers", "ownerReferences"}

func (s *versionSchema) advise(o *manifest.Object, field fieldpath.Path) advice {
	if _, found := o.Locate(field); !found {
		return advice{message: "remove it"}
	}
	parent, name := field.Parent(), field.Last().Name
	siblings := s.fieldsAt(parent)
	if to := s.knownPlace(field, siblings); to != nil {
		return adviseMove(o, manifest.Move{From: field, To: to})
	}
	nearest, near := plaintext.Nearest(name, siblings)
	places := s.placesOf(name, parent)
	inConfig := parent.Equal(configField)
	switch {
	case inConfig && (slices.Contains(zooCfgKeys, name) || strings.Contains(name, ".")):
		return adviseMove(o, manifest.Move{From: field, To: additionalConfigField.Child(name), AsString: true})
	case name == "readOnly" && parent.Last().Name == "ephemeral" && parent.Parent().Last().Bracketed:
		return advice{message: "operator v0.2.14 removed it, so set readOnly on the mount instead"}
	case len(places) == 1 && isSureMove(parent, places[0].Parent()):
		return adviseMove(o, manifest.Move{From: field, To: places[0]})
	case len(places) > 0:
		return suggest(places...)
	case near:
		return suggest(parent.Child(nearest))
	case inConfig:
		return advice{message: "settings of zoo.cfg go in spec.config.additionalConfig, as strings"}
	}
	return advice{message: "remove it, or pass your fork's CRD with --crd"}
}

func suggest(places ...fieldpath.Path) advice {
	texts := make([]string, len(places))
	for i, place := range places {
		texts[i] = place.String()
	}
	return advice{message: "did you mean " + strings.Join(texts, " or ") + "?"}
}

func adviseMove(o *manifest.Object, move manifest.Move) advice {
	message := "it belongs at " + move.To.String()
	if _, taken := o.Locate(move.To); taken {
		return advice{message: message + ", which is set too, so keep one of them there"}
	}
	return advice{message, &move}
}

// A field that skips a level or sits one too deep has one meaning. One from
// another branch, such as pod.selector, may be meant for something else.
func isSureMove(from, to fieldpath.Path) bool {
	return to.Parent().Equal(from) || from.Parent().Equal(to)
}

// knownPlace covers the known slips, the other version's names, and letter case.
func (s *versionSchema) knownPlace(field fieldpath.Path, siblings []string) fieldpath.Path {
	for _, slip := range slips {
		if !slip.from.Equal(field) {
			continue
		}
		if s.version == api.V2alpha1 {
			return conversion.SwapPath(slip.to)
		}
		return slip.to
	}
	if other := conversion.SwapPath(field).Last().Name; slices.Contains(siblings, other) {
		return field.Parent().Child(other)
	}
	for _, sibling := range siblings {
		if strings.EqualFold(sibling, field.Last().Name) {
			return field.Parent().Child(sibling)
		}
	}
	return nil
}

func (s *versionSchema) at(path fieldpath.Path) *structuralschema.Structural {
	at := s.structural
	for _, step := range path {
		if at.Items != nil {
			at = at.Items
		} else {
			at = new(at.Properties[step.Name])
		}
	}
	return at
}

func (s *versionSchema) fieldsAt(path fieldpath.Path) []string {
	if path.Equal(metadataField) {
		return metadataFields
	}
	return slices.Sorted(maps.Keys(s.at(path).Properties))
}

// Below this many steps, every field is one of Kubernetes' own.
const deepestParent = 3

// placesOf looks for a field of that name among the operator's own: at or below
// the parent if there is any, and otherwise anywhere in the spec.
func (s *versionSchema) placesOf(name string, parent fieldpath.Path) []fieldpath.Path {
	if len(parent) == 0 {
		places := appendPlaces(nil, s.at(specField), specField, name)
		if slices.Contains(metadataFields, name) {
			places = append(places, metadataField.Child(name))
		}
		return places
	}
	inList := slices.ContainsFunc(parent, func(step fieldpath.Step) bool { return step.Bracketed })
	if inList || len(parent) > deepestParent || !parent.HasPrefix(specField) {
		return nil
	}
	if below := appendPlaces(nil, s.at(parent), parent, name); len(below) > 0 {
		return below
	}
	return appendPlaces(nil, s.at(specField), specField, name)
}

func appendPlaces(places []fieldpath.Path, schema *structuralschema.Structural, at fieldpath.Path, name string) []fieldpath.Path {
	for _, field := range slices.Sorted(maps.Keys(schema.Properties)) {
		if field == name {
			places = append(places, at.Child(field))
		} else if len(at) < deepestParent {
			places = appendPlaces(places, new(schema.Properties[field]), at.Child(field), name)
		}
	}
	return places
}
