package children

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// locator makes paths exact. Kubernetes often leaves out an index or a key
// (volumeMounts.subPath, labels), or names a field that does not exist.
type locator struct {
	cluster *v1beta1.ZookeeperCluster
	// searched caches the scalars below each path, indexed by their text and by their map key.
	searched map[string]leafIndex
}

type leafIndex struct{ byValue, byKey map[string][]fieldpath.Path }

// locate returns the places at or below path that hold value, or else the
// deepest part of path that exists. format is the error's Origin.
func (l *locator) locate(path fieldpath.Path, value, format string) []fieldpath.Path {
	switch {
	case path.Equal(nameField), path.Equal(namespaceField):
		return only(path)
	case path.Equal(podLabelsField), path.Equal(labelsField):
		return l.locateLabel(path, value, format)
	case value == l.cluster.Name && path.HasPrefix(affinityField) && path.Parent().Last().Name == "values":
		// The default anti-affinity selects by name.
		return only(nameField)
	case path.Last().Name == "storage" && path.Parent().Last().Name == "resources":
		path = path.Parent().Child("requests").Key("storage")
	}
	target, steps := fieldpath.Reach(reflect.ValueOf(l.cluster), path)
	here := path[:steps]
	// Requests are compared with limits as a whole, so an equal amount does not identify the field.
	isRequests := here.Last().Name == "requests" && here.Parent().Last().Name == "resources"
	if value == "" || isRequests || target.Kind() == reflect.String {
		return only(here)
	}
	if found := l.search(here, target, value, format); len(found) > 0 {
		return below(here, preferNamed(found, path[steps:]))
	}
	return only(here)
}

// Pods carry the cluster's labels, their own, and some that are made from the name.
func (l *locator) locateLabel(path fieldpath.Path, value, format string) (found []fieldpath.Path) {
	if value == l.cluster.Name {
		return only(nameField)
	}
	if path.Equal(podLabelsField) {
		found = below(path, l.search(path, reflect.ValueOf(l.cluster.Spec.Pod.Labels), value, format))
	}
	found = append(found, below(labelsField, l.search(labelsField, reflect.ValueOf(l.cluster.Spec.Labels), value, format))...)
	if len(found) == 0 {
		return only(nameField)
	}
	return found
}

const labelValueFormat = "format=k8s-label-value"

func (l *locator) search(path fieldpath.Path, target reflect.Value, value, format string) []fieldpath.Path {
	place := path.String()
	index, ok := l.searched[place]
	if !ok {
		index = indexLeaves(target)
		if l.searched == nil {
			l.searched = map[string]leafIndex{}
		}
		l.searched[place] = index
	}
	if keys := index.byKey[value]; len(keys) > 0 && format != labelValueFormat {
		return keys
	}
	return index.byValue[value]
}

func indexLeaves(target reflect.Value) leafIndex {
	index := leafIndex{map[string][]fieldpath.Path{}, map[string][]fieldpath.Path{}}
	for _, leaf := range fieldpath.Leaves(target) {
		index.byValue[leaf.Text] = append(index.byValue[leaf.Text], leaf.Path)
		if len(leaf.Path) == 1 && leaf.Path[0].Bracketed && target.Kind() == reflect.Map {
			index.byKey[leaf.Path[0].Name] = only(leaf.Path)
		}
	}
	return index
}

// preferNamed keeps the places whose field is the one that Kubernetes meant, if there are any.
func preferNamed(found []fieldpath.Path, unreached fieldpath.Path) []fieldpath.Path {
	meant := lastField(unreached)
	named := slices.DeleteFunc(slices.Clone(found), func(path fieldpath.Path) bool {
		name := lastField(path)
		return !strings.EqualFold(name, meant) && name != meant+"s"
	})
	if len(named) > 0 {
		return named
	}
	return found
}

func lastField(path fieldpath.Path) string {
	for _, step := range slices.Backward(path) {
		if !step.Bracketed {
			return step.Name
		}
	}
	return ""
}

func below(parent fieldpath.Path, paths []fieldpath.Path) []fieldpath.Path {
	joined := make([]fieldpath.Path, len(paths))
	for i, path := range paths {
		joined[i] = parent.Join(path)
	}
	return joined
}
