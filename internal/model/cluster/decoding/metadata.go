package decoding

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// OperatorFinalizer is what the operator sets on a cluster whose PVCs it will delete.
const OperatorFinalizer = "cleanUpZookeeperPVC"

// Metadata is what rules need beside the name, namespace and UID. The rest can be megabytes, and is not decoded.
type Metadata struct {
	NameIsGenerated, NamesNamespace bool
	// IsStored is false for a manifest that did not come from an API server.
	IsStored             bool
	HasOperatorFinalizer bool
	HasController        bool
	// Allow is the text of the allow annotation.
	Allow string
	// ResourceVersion is 0 for a manifest.
	ResourceVersion uint64
}

// StandInName has the length of the name that the API server will make from generateName.
func StandInName(generateName string) string { return namePrefix(generateName) + "xxxxx" }

func namePrefix(generateName string) string {
	return generateName[:min(len(generateName), names.MaxGeneratedNameLength)]
}

func (o *Object) readMetadata(raw *rawjson.Resource) {
	text := func(name string, below ...string) string { return rawjson.String(raw.Metadata.Get(name, below...)) }
	generateName, namespace := text("generateName"), text("namespace")
	o.Name = raw.Name()
	if o.Name == "" {
		o.Name = StandInName(generateName)
	}
	o.Namespace = cmp.Or(namespace, "default")
	o.UID = types.UID(text("uid"))
	o.Metadata = Metadata{
		NameIsGenerated:      generateName != "" && strings.HasPrefix(o.Name, namePrefix(generateName)),
		NamesNamespace:       namespace != "",
		IsStored:             text("resourceVersion") != "",
		HasOperatorFinalizer: bytes.Contains(raw.Metadata.Get("finalizers"), []byte(`"`+OperatorFinalizer+`"`)),
		HasController:        hasController(raw.Metadata.Get("ownerReferences")),
		Allow:                text("annotations", api.AllowAnnotation),
	}
	if o.Metadata.IsStored {
		// A resourceVersion that is not a number stays 0. The operator cannot compare it either.
		o.Metadata.ResourceVersion, _ = strconv.ParseUint(text("resourceVersion"), 10, 64)
	}
}

func hasController(owners jsontext.Value) (found bool) {
	if !bytes.Contains(owners, []byte(`"controller"`)) {
		return false
	}
	// The API server refuses owners of any other shape.
	_ = rawjson.Scan(owners, func(s *rawjson.Scanner) error {
		return s.Array(func() error {
			return s.Object(func(name rawjson.Name) error {
				found = found || string(name.Text) == "controller" && s.Peek() == 't'
				return s.Skip()
			})
		})
	})
	return found
}
