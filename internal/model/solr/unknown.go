package solr

import (
	"reflect"
	"slices"

	solrv1beta1 "github.com/apache/solr-operator/api/v1beta1"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// UnknownField is a key in or around the provided block that Solr's types lack, so that the API server would refuse or drop it.
type UnknownField struct {
	Field  fieldpath.Path
	Remedy phrase.Phrase
	// IsRecognised is set if the key is the name of a field elsewhere, or resembles one.
	IsRecognised bool
}

// clusterOnly says what to do about the fields of a ZookeeperCluster that people carry over to the provided block.
var clusterOnly = map[string]string{
	"pod":                     "a SolrCloud calls it " + podPolicy,
	"storageType":             "write persistence: {} or ephemeral: {} instead",
	"kubernetesClusterDomain": "write spec.solrAddressability.kubeDomain instead",
	"triggerRollingRestart":   "to restart the members, change any entry of " + podPolicy + ".annotations",
	"ports":                   "Solr fixes ZooKeeper's ports, so remove it",
}

// UnknownFields lists the unknown fields of a manifest. In a request, the API server has pruned them already.
func (c *Cloud) UnknownFields() (found []UnknownField) {
	// A typo in a parent's name drops the whole provided block, and Solr then creates its default ZooKeeper.
	reference := Provided.Parent()
	for _, member := range c.spec {
		name := string(member.Name)
		if _, near := plaintext.Nearest(name, []string{reference.Last().Name}); near && name != reference.Last().Name {
			found = append(found, UnknownField{reference.Parent().Child(name), phrase.Of("did you mean %s?", reference), true})
		}
	}
	choices := fieldpath.Fields(reflect.TypeFor[solrv1beta1.ZookeeperRef]())
	for _, member := range rawjson.Members(c.spec.Get(reference.Last().Name)) {
		if !slices.ContainsFunc(choices, func(field fieldpath.Field) bool { return field.Name == string(member.Name) }) {
			found = append(found, adviseOn(reference.Child(string(member.Name)), choices))
		}
	}
	return appendUnknown(found, Provided, c.provided, reflect.TypeFor[solrv1beta1.ZookeeperSpec]())
}

func appendUnknown(found []UnknownField, at fieldpath.Path, value jsontext.Value, goType reflect.Type) []UnknownField {
	switch goType.Kind() {
	case reflect.Pointer:
		return appendUnknown(found, at, value, goType.Elem())
	case reflect.Slice:
		for i, item := range rawjson.Elements(value) {
			found = appendUnknown(found, at.Index(i), item, goType.Elem())
		}
	case reflect.Struct:
		fields := fieldpath.Fields(goType)
		for _, member := range rawjson.Members(value) {
			path := at.Child(string(member.Name))
			known := slices.IndexFunc(fields, func(field fieldpath.Field) bool { return field.Name == path.Last().Name })
			switch {
			case len(fields) == 0 || isSolrsOwn(path[len(Provided):]):
			case known < 0:
				found = append(found, adviseOn(path, fields))
			default:
				found = appendUnknown(found, path, member.Value, fields[known].Type)
			}
		}
	}
	return found
}

func adviseOn(path fieldpath.Path, siblings []fieldpath.Field) UnknownField {
	name, parent := path.Last().Name, path.Parent()
	isNamed := func(field fieldpath.Field) bool { return field.Name == name }
	var names []string
	for _, sibling := range siblings {
		names = append(names, sibling.Name)
	}
	nearest, near := plaintext.Nearest(name, names)
	switch {
	case parent.Equal(Provided) && clusterOnly[name] != "":
		return UnknownField{path, phrase.Of("%s", clusterOnly[name]), true}
	case parent.Equal(Provided) &&
		slices.ContainsFunc(fieldpath.Fields(reflect.TypeFor[solrv1beta1.ZookeeperPodPolicy]()), isNamed):
		return UnknownField{path, phrase.Of("move it to %s", Provided.Child(podPolicy, name)), true}
	case parent.Equal(Provided.Parent()) &&
		slices.ContainsFunc(fieldpath.Fields(reflect.TypeFor[solrv1beta1.ZookeeperSpec]()), isNamed):
		return UnknownField{path, phrase.Of("move it to %s", Provided.Child(name)), true}
	case near:
		return UnknownField{path, phrase.Of("did you mean %s?", parent.Child(nearest)), true}
	case parent.Equal(Provided.Child("config")):
		return UnknownField{path, phrase.Of("settings of zoo.cfg go in %s, as strings", parent.Child("additionalConfig")), false}
	default:
		return UnknownField{path, phrase.Of("remove it"), false}
	}
}
