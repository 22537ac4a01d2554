package cli

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

// installedCRD is what a server takes from the operator's CRD: the default image, and the schema that prunes Solr's clusters.
type installedCRD struct {
	image  *imageFlags
	schema atomic.Pointer[func() (*structuralschema.Structural, error)]
}

// followCRD keeps up with the installed CRD until ctx ends. Without an API server, Pravega's stands in. client may be nil.
func (o *serveOptions) followCRD(ctx context.Context, client *kube.Client) (installed *installedCRD, err error) {
	installed = &installedCRD{image: &o.verdict.image}
	installed.useSchemaOf(check.BuiltinCRD)
	if client == nil && !inPod() && !o.kube.namesAPIServer() && !o.clusterChecks {
		return installed, nil
	}
	if client == nil {
		if client, err = o.kube.connect(); err != nil {
			slog.Warn("no API server shows the operator's CRD, so taking it for Pravega's", "error", err.Error())
			return installed, nil
		}
	}
	return installed, crd.Observer{Client: client, See: installed.see}.Start(ctx)
}

func (i *installedCRD) see(definition *conversion.CRD) error {
	note, err := i.image.see(definition)
	if err != nil {
		return err
	}
	if note != "" {
		slog.Info(note)
	}
	// Most servers never meet a SolrCloud, and the text is far smaller than what it decodes to.
	encoded, err := json.Marshal(conversion.WithoutV2alpha1(definition).Spec)
	if err != nil {
		return err
	}
	i.useSchemaOf(func() (*conversion.CRD, error) {
		var decoded conversion.CRD
		return &decoded, json.Unmarshal(encoded, &decoded.Spec)
	})
	return nil
}

func (i *installedCRD) useSchemaOf(read crdReader) {
	i.schema.Store(new(sync.OnceValues(func() (*structuralschema.Structural, error) {
		definition, err := read()
		if err != nil {
			return nil, err
		}
		schema, err := check.NewSchema(definition)
		if err != nil {
			return nil, err
		}
		return schema.Structural(), nil
	})))
}

func (i *installedCRD) structural() (*structuralschema.Structural, error) {
	return (*i.schema.Load())()
}
