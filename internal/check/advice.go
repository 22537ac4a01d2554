package check

import (
	"maps"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// advice is what to do about an unknown field.
type advice struct {
	remedy phrase.Phrase
	// move is set if the field can belong in only one place, and that place is still empty.
	move *manifest.Move
	// isUnnamed is set if no report may show the field's name.
	isUnnamed bool
}

var (
	metadataField         = fieldpath.Parse("metadata")
	specField             = fieldpath.Parse("spec")
	configField           = specField.Child("config")
	additionalConfigField = configField.Child("additionalConfig")
)

// typos are common mistakes whose correction a search of the schema would not find. Paths are those of v1beta1.
var typos = []struct{ from, to fieldpath.Path }{
	{specField.Child("size"), specField.Child("replicas")},
	{specField.Child("persistence", "volumeSize"), specField.Child("persistence", "spec", "resources", "requests", "storage")},
	{configField.Child("autopurge.purgeInterval"), configField.Child("autoPurgePurgeInterval")},
	{configField.Child("autopurge.snapRetainCount"), configField.Child("autoPurgeSnapRetainCount")},
}

// zooCfgKeys are well-known settings that have no field. The other well-known ones have a dot.
var zooCfgKeys = []string{
	"clientPortListenBacklog", "cnxTimeout", "dataLogDir", "enforceQuota", "extendedTypesEnabled", "flushDelay", "forceSync",
	"leaderServes", "localSessionsEnabled", "localSessionsUpgradingEnabled",
	"maxBatchSize", "portUnification", "requestThrottleLimit",
	"secureClientPort", "serverCnxnFactory", "sslQuorum", "syncEnabled", "tcpKeepAlive", "txnLogSizeLimitInKb",
}

var metadataFields = []string{"name", "namespace", "generateName", "labels",
	"annotations", "finalizers", "ownerReferences"}

func advise(s *schema.Version, o *manifest.Object, field fieldpath.Path) advice {
	if _, found := o.Locate(field); !found {
		return advice{remedy: phrase.Of("remove it"), isUnnamed: mayBePartOfAValue(o, field)}
	}
	parent, name := field.Parent(), field.Last().Name
	siblings := fieldsAt(s, parent)
	if to := knownPath(s, field, siblings); to != nil {
		return adviseMove(o, manifest.Move{From: field, To: to})
	}
	nearest, near := plaintext.Nearest(name, siblings)
	places := pathsOfField(s, name, parent)
	inConfig := parent.Equal(configField)
	switch {
	case !near && len(places) == 0 && mayBePartOfAValue(o, field):
		return advice{isUnnamed: true}
	case inConfig && (slices.Contains(zooCfgKeys, name) || strings.Contains(name, ".")):
		return adviseMove(o, manifest.Move{From: field, To: additionalConfigField.Child(name), AsString: true})
	case name == "readOnly" && parent.Last().Name == "ephemeral" && parent.Parent().Last().Bracketed:
		return advice{remedy: phrase.Of("operator v0.2.14 removed it, so set readOnly on the mount instead")}
	case len(places) == 1 && isSafeMove(parent, places[0].Parent()):
		return adviseMove(o, manifest.Move{From: field, To: places[0]})
	case len(places) > 0:
		return suggest(places...)
	case near:
		return suggest(parent.Child(nearest))
	case inConfig:
		return advice{remedy: phrase.Of("settings of zoo.cfg go in %s, as strings", additionalConfigField)}
	}
	return advice{remedy: phrase.Of("remove it, or pass your fork's CRD with --crd")}
}

func suggest(places ...fieldpath.Path) advice {
	alternatives := phrase.Of("%s", places[0])
	for _, place := range places[1:] {
		alternatives = phrase.Of("%s or %s", alternatives, place)
	}
	return advice{remedy: phrase.Of("did you mean %s?", alternatives)}
}

func adviseMove(o *manifest.Object, move manifest.Move) advice {
	if _, taken := o.Locate(move.To); taken {
		return advice{remedy: phrase.Of("it belongs at %s, which is set too, so keep one of them there", move.To)}
	}
	return advice{remedy: phrase.Of("it belongs at %s", move.To), move: &move}
}

// A field that is one level too high or too low can be moved safely. One from another branch, such as pod.selector, may
// have been meant for something else.
func isSafeMove(from, to fieldpath.Path) bool {
	return to.Parent().Equal(from) || from.Parent().Equal(to)
}

// knownPath corrects the common mistakes, the names of the other API version, and wrong letter case.
func knownPath(s *schema.Version, field fieldpath.Path, siblings []string) fieldpath.Path {
	for _, typo := range typos {
		if !typo.from.Equal(field) {
			continue
		}
		if s.Name == api.V2alpha1 {
			return conversion.SwapPath(typo.to)
		}
		return typo.to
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

func schemaAt(s *schema.Version, path fieldpath.Path) *structuralschema.Structural {
	at := s.Structural
	for _, step := range path {
		if at.Items != nil {
			at = at.Items
		} else {
			at = new(at.Properties[step.Name])
		}
	}
	return at
}

func fieldsAt(s *schema.Version, path fieldpath.Path) []string {
	if path.Equal(metadataField) {
		return metadataFields
	}
	return slices.Sorted(maps.Keys(schemaAt(s, path).Properties))
}

// Deeper than this, all fields belong to Kubernetes' own types.
const maxParentDepth = 3

// pathsOfField returns the paths of the operator's fields that have a name. Paths below the parent are preferred to
// paths elsewhere in the spec.
func pathsOfField(s *schema.Version, name string, parent fieldpath.Path) []fieldpath.Path {
	if len(parent) == 0 {
		places := appendPathsOfField(nil, schemaAt(s, specField), specField, name)
		if slices.Contains(metadataFields, name) {
			places = append(places, metadataField.Child(name))
		}
		return places
	}
	inList := slices.ContainsFunc(parent, func(step fieldpath.Step) bool { return step.Bracketed })
	if inList || len(parent) > maxParentDepth || !parent.HasPrefix(specField) {
		return nil
	}
	if below := appendPathsOfField(nil, schemaAt(s, parent), parent, name); len(below) > 0 {
		return below
	}
	return appendPathsOfField(nil, schemaAt(s, specField), specField, name)
}

func appendPathsOfField(places []fieldpath.Path, node *structuralschema.Structural, at fieldpath.Path, name string) []fieldpath.Path {
	for _, field := range slices.Sorted(maps.Keys(node.Properties)) {
		if field == name {
			places = append(places, at.Child(field))
		} else if len(at) < maxParentDepth {
			places = appendPathsOfField(places, new(node.Properties[field]), at.Child(field), name)
		}
	}
	return places
}

// Fix moves the unknown fields that have only one possible path, and returns the moves. Fix changes the file in memory
// and overwrites no value. The check reports the fields that Fix cannot move.
func (c *Checker) Fix(file *manifest.File) ([]manifest.Move, error) {
	return file.MoveFields(c.safeMoves)
}

func (c *Checker) safeMoves(o *manifest.Object) (moves []manifest.Move) {
	name, isCluster := o.Version()
	if !isCluster {
		return nil
	}
	// The check reports an unusable schema and malformed metadata.
	version, err := c.Schema.Of(name)
	if err != nil {
		return nil
	}
	_, unknown, _ := version.Prune(&o.Unstructured)
	for _, field := range unknown {
		if move := advise(version, o, field).move; move != nil {
			moves = append(moves, *move)
		}
	}
	return moves
}
