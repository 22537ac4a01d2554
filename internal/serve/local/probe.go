package local

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

const probeTimeout = 8 * time.Second

// arrivals counts the requests that have reached each admission hook.
type arrivals struct{ mutate, validate int64 }

func (r *registration) sendProbe(ctx context.Context, version api.Version, labels map[string]string) error {
	return r.client.Send(ctx, kube.Probe{
		Resource: kube.Clusters(version), Kind: api.Kind, Namespace: r.client.Namespace, Labels: labels,
	})
}

// reachesBothHooks returns nil if a probe arrives at both hooks, whatever their verdict.
func (r *registration) reachesBothHooks(ctx context.Context, labels map[string]string) error {
	before := r.arrivals()
	err := r.sendProbe(ctx, api.V1beta1, labels)
	after := r.arrivals()
	switch {
	case after.mutate > before.mutate && after.validate > before.validate:
		return nil
	case err != nil:
		return err
	}
	return errors.New("no request arrived")
}

func (r *registration) trialIsInForce(ctx context.Context) error {
	return r.reachesBothHooks(ctx, probeLabels())
}

// trialIsReplaced returns nil once the API server uses the real configurations. The sign is that an unlabelled probe arrives
// or, in a namespace that has opted out, that a labelled probe no longer arrives.
func (r *registration) trialIsReplaced(ctx context.Context) error {
	pending := r.reachesBothHooks(ctx, nil)
	if pending == nil {
		return nil
	}
	before := r.arrivals()
	if err := kube.IgnoreRefusal(r.sendProbe(ctx, api.V1beta1, probeLabels())); err != nil {
		return err
	}
	if r.arrivals() != before {
		return pending
	}
	slog.Info("this namespace has opted out, so its clusters are not checked",
		"namespace", r.client.Namespace, "label", ignoreLabel)
	return nil
}

func (r *registration) conversionWorks(ctx context.Context) error {
	definition, err := r.client.CRD(ctx, api.CRDName)
	if err != nil {
		return err
	}
	if crd.IsRetired(definition) {
		slog.Info("v2alpha1 is retired: remove the annotation from the CRD to bring it back",
			"annotation", crd.RetiredAnnotation)
		return nil
	}
	return kube.IgnoreRefusal(r.sendProbe(ctx, api.V2alpha1, nil))
}
