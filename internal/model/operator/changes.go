package operator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// change is a setting of the spec that an update changes.
type change struct {
	// setting is a field that the operator treats as one, such as spec.pod.env.
	setting string
	// field is the deepest path that holds the whole change, and was and now are its values.
	field    fieldpath.Path
	was, now reflect.Value
}

var specField = fieldpath.Parse("spec")

// Each field of these structs counts as a setting of its own.
var sections = []string{
	"spec", "spec.image", "spec.pod", "spec.config", "spec.probes", "spec.adminServerService", "spec.clientService",
	"spec.headlessService", "spec.persistence", "spec.persistence.spec",
}

func (e Edit) changes() []change {
	changes := appendChanges(nil, specField, reflect.ValueOf(e.Old.asked()), reflect.ValueOf(e.New.asked()))
	return appendChanges(changes, specField.Child("logging"), reflect.ValueOf(e.Old.Logging), reflect.ValueOf(e.New.Logging))
}

// asked returns the spec with the access modes that the user wrote, which the operator's defaults overwrite.
func (s *Stage) asked() v1beta1.ZookeeperClusterSpec {
	spec := s.Spec
	if written := s.Written.Persistence; written != nil && len(written.PersistentVolumeClaimSpec.AccessModes) > 0 {
		spec.Persistence = new(*spec.Persistence)
		spec.Persistence.PersistentVolumeClaimSpec.AccessModes = written.PersistentVolumeClaimSpec.AccessModes
	}
	return spec
}

func appendChanges(changes []change, at fieldpath.Path, was, now reflect.Value) []change {
	if setting := at.String(); !slices.Contains(sections, setting) {
		if differ(was, now) {
			changes = append(changes, change{setting, at, was, now}.narrowed())
		}
		return changes
	}
	was, now = fieldpath.Dereference(was), fieldpath.Dereference(now)
	for _, field := range fieldpath.Fields(now.Type()) {
		changes = appendChanges(changes, at.Child(field.Name), was.FieldByIndex(field.Index), now.FieldByIndex(field.Index))
	}
	return changes
}

// differ compares values as they would be stored, where an empty list or map is none.
func differ(a, b reflect.Value) bool {
	if kind := a.Kind(); (kind == reflect.Slice || kind == reflect.Map) && a.Len()+b.Len() == 0 {
		return false
	}
	// These are API types, which always encode.
	first, _ := json.Marshal(a.Interface())
	second, _ := json.Marshal(b.Interface())
	return !bytes.Equal(first, second)
}

func differs[T any](a, b T) bool { return differ(reflect.ValueOf(a), reflect.ValueOf(b)) }

// narrowed descends into the two values for as long as only one of their parts differs.
func (c change) narrowed() change {
	var only *change
	for _, step := range c.steps() {
		was, _ := fieldpath.Follow(c.was, step)
		now, _ := fieldpath.Follow(c.now, step)
		if !differ(was, now) {
			continue
		}
		if only != nil {
			return c
		}
		only = &change{c.setting, c.field.Join(fieldpath.Path{step}), was, now}
	}
	if only == nil {
		return c
	}
	return only.narrowed()
}

// steps lists the parts that both values can have. A list that grew or shrank has none, since its indexes have shifted.
func (c change) steps() (steps []fieldpath.Step) {
	was, now := fieldpath.Dereference(c.was), fieldpath.Dereference(c.now)
	if _, isScalar := fieldpath.ScalarText(now); isScalar {
		return nil
	}
	switch now.Kind() {
	case reflect.Struct:
		for _, field := range fieldpath.Fields(now.Type()) {
			steps = append(steps, fieldpath.Step{Name: field.Name})
		}
	case reflect.Slice:
		for i := 0; i < now.Len() && now.Len() == was.Len(); i++ {
			steps = append(steps, fieldpath.Step{Name: strconv.Itoa(i), Bracketed: true})
		}
	case reflect.Map:
		for _, key := range was.MapKeys() {
			if !now.MapIndex(key).IsValid() {
				steps = append(steps, fieldpath.Step{Name: key.String(), Bracketed: true})
			}
		}
		for _, key := range now.MapKeys() {
			steps = append(steps, fieldpath.Step{Name: key.String(), Bracketed: true})
		}
	}
	return steps
}

// Only these strings are shown. Others are of little use in a message, or may be passwords.
var shownTexts = []string{"tag", "repository", "pullPolicy", "image",
	"storageType", "storageClassName", "serviceAccountName"}

// values starts a message with the old and the new value, if those are short and cannot be secrets.
func (c change) values() string {
	isText := fieldpath.Dereference(c.now).Kind() == reflect.String
	if last := c.field.Last(); isText &&
		(last.Bracketed || redact.IsFreeText(c.field) || !slices.Contains(shownTexts, last.Name)) {
		return ""
	}
	was, hadValue := fieldpath.ScalarText(c.was)
	now, hasValue := fieldpath.ScalarText(c.now)
	if !hadValue || !hasValue || c.was.IsZero() || c.now.IsZero() {
		return ""
	}
	if isText {
		was, now = redact.Quote(was), redact.Quote(now)
	}
	return fmt.Sprintf("from %s to %s: ", was, now)
}
