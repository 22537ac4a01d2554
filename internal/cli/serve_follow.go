package cli

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// installedCRD is what a server takes from the operator's CRD: the default image, and the schema that prunes Solr's
// clusters.
type installedCRD struct {
	image   *imageFlags
	compile atomic.Pointer[func() (*schema.Schema, error)]
}

// newInstalledCRD starts with Pravega's.
func newInstalledCRD(image *imageFlags) *installedCRD {
	installed := &installedCRD{image: image}
	installed.useSchemaOf(schema.BuiltinCRD)
	return installed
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
	i.compile.Store(new(sync.OnceValues(func() (*schema.Schema, error) {
		definition, err := read()
		if err != nil {
			return nil, err
		}
		return schema.New(definition)
	})))
}

func (i *installedCRD) schema() (*schema.Schema, error) { return (*i.compile.Load())() }

// followRelease settles whose rules apply. Unless a flag names the release, it follows the API server's until ctx ends.
func (o *serveOptions) followRelease(ctx context.Context, client *kube.Client) (err error) {
	current := ""
	if client != nil && o.verdict.kubernetes == "" {
		if current, err = client.Release(ctx); err != nil && o.needsAPIServer() {
			return err
		} else if err != nil {
			slog.Warn("cannot discover the Kubernetes release, so judging by the newest for now", "error", err.Error())
		}
		go pollRelease(ctx, client, current)
	}
	note, err := o.verdict.emulate(current)
	if note != "" {
		slog.Warn(note)
	}
	return err
}

// pollRelease notices an upgrade of the control plane, since an API server's version cannot be watched.
func pollRelease(ctx context.Context, client *kube.Client, current string) {
	failures := kube.FailureLog{Activity: "reading the Kubernetes release", Level: slog.LevelDebug}
	const interval, immediate = 10 * time.Second, false
	_ = wait.PollUntilContextCancel(ctx, interval, immediate, func(ctx context.Context) (done bool, _ error) {
		release, err := client.Release(ctx)
		failures.Record(ctx, err)
		if err != nil || release == current {
			return false, nil
		}
		current = release
		note, err := children.Emulate(release)
		if err != nil {
			slog.Warn("cannot judge by the API server's new release", "error", err.Error())
			return false, nil
		}
		slog.Info("the Kubernetes release has changed", "kubernetes", release)
		if note != "" {
			slog.Warn(note)
		}
		return false, nil
	})
}
