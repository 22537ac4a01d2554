package manifest

import (
	"errors"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// Convert rewrites the file's clusters in another version, and leaves every other byte.
func (f *File) Convert(to api.Version) (clusters int, changed bool, err error) {
	changed, err = f.rewrite(func(d *Document, parseErr error) (*Document, error) {
		if parseErr != nil {
			return nil, parseErr
		}
		for _, o := range d.Objects() {
			if f, isNearMiss := o.NearMiss(); isNearMiss {
				return nil, o.Problem(errors.New(f.Message()))
			}
		}
		var splices []splice
		needed := false
		for o, version := range d.Clusters() {
			clusters++
			if version != to {
				needed = true
				splices = append(splices, o.conversionSplices(to)...)
			}
		}
		if !needed {
			return d, nil
		}
		return d.converted(splices, to)
	})
	return clusters, changed, err
}

func (o *Object) conversionSplices(to api.Version) (splices []splice) {
	d := o.document
	if apiVersion, ok := d.entriesOf(o.node)["apiVersion"]; ok {
		splices = append(splices, d.replaceScalar(apiVersion.value, to.APIVersion()))
	}
	for _, rename := range conversion.Renames {
		parent, found := d.follow(o.node, fieldpath.Parse(rename.Parent))
		if !found {
			continue
		}
		for _, key := range keysOf(parent[len(parent)-1].value) {
			switch keyName(key) {
			case rename.V1beta1:
				splices = append(splices, d.replaceScalar(key, rename.V2alpha1))
			case rename.V2alpha1:
				splices = append(splices, d.replaceScalar(key, rename.V1beta1))
			}
		}
	}
	return splices
}

// keysOf includes duplicates and merged keys that are overridden, which must be renamed with the rest.
func keysOf(mapping *node) (keys []*node) {
	for key, value := range pairs(resolve(mapping)) {
		switch {
		case !isMerge(key):
			keys = append(keys, key)
		case value.Kind == yamlnodes.SequenceNode:
			for _, merged := range value.Content {
				keys = append(keys, keysOf(merged)...)
			}
		default:
			keys = append(keys, keysOf(value)...)
		}
	}
	return keys
}

func (d *Document) converted(splices []splice, to api.Version) (*Document, error) {
	entries := d.entriesOf(d.root)
	kind, apiVersion := entries["kind"].value, entries["apiVersion"].value
	isTypedList := kind != nil && apiVersion != nil && kind.Value == api.Kind+"List"
	if isTypedList {
		splices = append(splices, d.replaceScalar(apiVersion, to.APIVersion()))
	}
	result, err := d.edited(applySplices(d.text, splices), func(expected *Document) error {
		if isTypedList {
			mappingAt(expected.value, nil)["apiVersion"] = to.APIVersion()
		}
		for o := range expected.Clusters() {
			encoded, err := o.MarshalJSON()
			if err != nil {
				return err
			}
			if err := o.Replace(encoded, to); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, d.problem(d.root.Line, "cannot convert this document: %v", err)
	}
	return result, nil
}
