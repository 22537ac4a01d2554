// Package installed follows what a Kubernetes cluster runs: the ZooKeeper operator, and the release of Kubernetes.
package installed

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// Operator is what the operator's CRD tells: which operator it is, its default image, and its schema. The CRD can change
// while a server runs. Until See is called, the operator is assumed to be Pravega's.
type Operator struct {
	// forPravega is the default image with Pravega's CRD. chosen has only the parts that the administrator has set.
	forPravega, chosen defaulting.Image
	variant            atomic.Pointer[operator.Variant]
	compile            atomic.Pointer[func() (*schema.Schema, error)]
}

// NewOperator takes the default image for Pravega's operator, and the parts of it that also apply to a fork.
func NewOperator(forPravega, chosen defaulting.Image) *Operator {
	o := &Operator{forPravega: forPravega, chosen: chosen}
	o.variant.Store(&operator.Variant{})
	o.useSchemaOf(schema.BuiltinCRD)
	return o
}

// Variant says which operator it is.
func (o *Operator) Variant() operator.Variant { return *o.variant.Load() }

// Current implements defaulting.ImageSource. A fork gets only what the administrator has set.
func (o *Operator) Current() defaulting.Image {
	if o.Variant().IsFork {
		return o.chosen
	}
	return o.forPravega
}

// Chosen implements defaulting.ImageSource.
func (o *Operator) Chosen() defaulting.Image { return o.chosen }

// See identifies the operator by its CRD. It returns a note if that changes the default image, or what is assumed about it.
func (o *Operator) See(definition *conversion.CRD) (note string, err error) {
	pravega, err := schema.BuiltinCRD()
	if err != nil {
		return "", err
	}
	added := crd.AddedFields(definition, pravega)
	now := operator.VariantWith(added)
	switch was := o.variant.Swap(&now); {
	case *was == now, o.chosen == o.forPravega:
		return "", nil
	case !now.IsFork:
		return "the CRD is one of Pravega's again, so clusters that name no image get the default", nil
	}
	note = fmt.Sprintf("the CRD is a fork's, with fields such as %s, so the default image is left to its operator "+
		"where --default-image-repository and --default-image-tag don't name it", plaintext.Quote(added[0]))
	if now.Images != nil {
		note += fmt.Sprintf(", and is taken to be %s's", now.Images.Name)
	}
	return note, nil
}

// Follow is See for a server: it logs the note, and also updates Schema.
func (o *Operator) Follow(definition *conversion.CRD) error {
	note, err := o.See(definition)
	if err != nil {
		return err
	}
	if note != "" {
		slog.Info(note)
	}
	// Only a SolrCloud needs the schema. Most servers never see one, and the JSON is far smaller than its decoded form.
	encoded, err := json.Marshal(conversion.WithoutV2alpha1(definition).Spec)
	if err != nil {
		return err
	}
	o.useSchemaOf(func() (*conversion.CRD, error) {
		var decoded conversion.CRD
		return &decoded, json.Unmarshal(encoded, &decoded.Spec)
	})
	return nil
}

func (o *Operator) useSchemaOf(read func() (*conversion.CRD, error)) {
	o.compile.Store(new(sync.OnceValues(func() (*schema.Schema, error) {
		definition, err := read()
		if err != nil {
			return nil, err
		}
		return schema.New(definition)
	})))
}

// Schema returns the schema of the CRD that Follow has last seen.
func (o *Operator) Schema() (*schema.Schema, error) { return (*o.compile.Load())() }
