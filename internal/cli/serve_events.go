package cli

import (
	"context"
	"log/slog"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/events"
)

// recordEvents has the hooks write Events until ctx ends, if that is asked for and there is an API server. client may be nil.
func (o *serveOptions) recordEvents(ctx context.Context, client *kube.Client, hooks *serve.Hooks) {
	if !o.events {
		return
	}
	recorder, err := o.newRecorder(ctx, client)
	if err != nil {
		slog.Warn("--events has no API server to write to, so findings become no Events", "error", err.Error())
		return
	}
	hooks.RecordEvents(recorder)
}

func (o *serveOptions) newRecorder(ctx context.Context, client *kube.Client) (recorder *events.Recorder, err error) {
	if client == nil {
		client, err = o.kube.connect()
		if err != nil {
			return nil, err
		}
	}
	return events.NewRecorder(ctx, client)
}
