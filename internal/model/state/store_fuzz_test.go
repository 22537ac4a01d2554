package state

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// placesOfQuantities has a kind, the path of a quantity in it, and the members that put a value there.
var placesOfQuantities = []struct {
	kind          *Kind
	path, members string
}{
	{Nodes.Kind, "status.capacity[cpu]", `"status":{"capacity":{"cpu":%s}}`},
	{Quotas.Kind, "spec.hard[pods]", `"spec":{"hard":{"pods":%s,"pods":1}}`},
	{LimitRanges.Kind, "spec.limits[1].max[memory]", `"spec":{"limits":[7,{"m\u0061x":{"memory":%s}}]}`},
	{PVs.Kind, "spec.capacity[storage]", `"spec":{"capacity":{"storage":%s}}`},
	{PVCs.Kind, "spec.resources.requests[storage]", `"spec":{"resources":{"requests":{"storage":%s}}}`},
	{Pods.Kind, "spec.volumes[0].emptyDir.sizeLimit", `"spec":{"volumes":[{"emptyDir":{"sizeLimit":%s}}]}`},
	{StatefulSets.Kind, "spec.template.spec.overhead[cpu]", `"spec":{"template":{"spec":{"overhead":{"cpu":%s}}}}`},
}

func objectOf(kind *Kind, members string) []byte {
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":"a"},%s}`, kind.Resource.GroupVersion(), kind.Name, members)
}

func TestAnEndlessQuantityIsRefusedAtItsPath(t *testing.T) {
	for _, place := range placesOfQuantities {
		for _, value := range []string{`"1e999999999"`, `1e-999999999`, `"` + strings.Repeat("9", 300) + `"`} {
			err := NewStore().Add(objectOf(place.kind, fmt.Sprintf(place.members, value)), "default")
			if want := place.kind.Name + ` "a": ` + place.path + ": the quantity is too long"; err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%.20s: got %v, want %s", value, err, want)
			}
		}
	}
	text := objectOf(Pods.Kind, `"spec":{"nodeName":"1e999999999","overhead":{"cpu":"1e3"},"unknown":1e999999999}`)
	if err := NewStore().Add(text, "default"); err != nil {
		t.Errorf("what only looks like such a quantity: %v", err)
	}
}

func FuzzStore(f *testing.F) {
	kinds := Kinds()
	add := func(kind *Kind, members string) { f.Add(uint8(slices.Index(kinds, kind)), members) }
	for _, place := range placesOfQuantities {
		add(place.kind, fmt.Sprintf(place.members, `"1e999999999"`))
		add(place.kind, fmt.Sprintf(place.members, `"1.5e3"`))
	}
	for _, kind := range kinds {
		add(kind, `"metadata":{"namespace":"b","labels":{"c":"d"}},"data":{"key":"dmFsdWU="},"stringData":{"other":"value"}`)
	}
	add(Nodes.Kind, `"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicy","spec":{"paramKind":{"kind":"A"}}`)
	f.Fuzz(func(t *testing.T, kind uint8, members string) {
		object := objectOf(kinds[int(kind)%len(kinds)], members)
		sent, alone := bytes.Clone(object), NewStore()
		if err := alone.Add(object, "default"); err != nil {
			if strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Errorf("the error is not one plain line: %q", err)
			}
			return
		}
		if !bytes.Equal(object, sent) {
			t.Errorf("the input became %s", object)
		}
		for kind, index := range alone.indexes {
			for namespace := range index {
				for _, stored := range alone.Read(t.Context(), Query{Namespace: namespace, Whole: []*Kind{kind}}).Sets[kind].Objects {
					checkStored(t, kind, namespace, stored)
				}
			}
		}
		twice := NewStore()
		if err := errors.Join(twice.Add(object, "default"), twice.Add(object, "default")); err != nil || !reflect.DeepEqual(alone.indexes, twice.indexes) {
			t.Errorf("adding it twice differs from adding it once: %v", err)
		}
	})
}

func checkStored(t *testing.T, kind *Kind, namespace string, stored metav1.Object) {
	t.Helper()
	if stored.GetNamespace() != namespace || kind.Namespaced == (namespace == "") {
		t.Errorf("a %s of the namespace %q is found in %q", kind.Name, stored.GetNamespace(), namespace)
	}
	if kind != Secrets.Kind && kind != ConfigMaps.Kind {
		return
	}
	for key, value := range reflect.ValueOf(stored).Elem().FieldByName("Data").Seq2() {
		if value.Len() > 0 {
			t.Errorf("a %s keeps the value of %q", kind.Name, key)
		}
	}
}
