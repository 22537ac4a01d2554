// Package serve answers the API server's admission and conversion requests.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
)

// Disabled is the address that turns the probes or the metrics off.
const Disabled = "0"

// Options says where a Server listens.
type Options struct {
	Host                          string
	Port                          int
	HealthAddress, MetricsAddress string
	Certificates                  certs.Source
	// AlsoReady, if set, is a further condition of readiness.
	AlsoReady func() error
	// ShutdownDelay is how long the server keeps answering after it becomes unready.
	ShutdownDelay time.Duration
}

// Server runs the hooks, the health probes and the metrics.
type Server struct {
	Options
	hooks     *Hooks
	https     webhook.Server
	listening atomic.Bool
}

// New returns a server for the hooks.
func New(hooks *Hooks, options Options) *Server {
	hooks.metrics.watchCertificate(options.Certificates)
	return &Server{Options: options, hooks: hooks, https: webhook.NewServer(webhook.Options{
		Host: options.Host, Port: options.Port, WebhookMux: hooks.ServeMux,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) {
			config.GetCertificate = options.Certificates.GetCertificate
			config.MinVersion = tls.VersionTLS12
			// The API server uses HTTP/1.1 for a Service anyway, and separate connections spread over the replicas.
			config.NextProtos = []string{"http/1.1"}
		}},
	})}
}

// Run serves until ctx ends, and then drains.
func (s *Server) Run(ctx context.Context) error {
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(errStopping)
	group, serving := errgroup.WithContext(serving)
	group.Go(func() error { return s.Certificates.Start(serving) })
	group.Go(func() error {
		if err := s.https.Start(serving); err != nil {
			return fmt.Errorf("cannot serve on --host and --port: %w", err)
		}
		return nil
	})
	group.Go(func() error { return Plain(serving, "--health-probe-bind-address", s.HealthAddress, s.probes()) })
	group.Go(func() error {
		return Plain(serving, "--metrics-bind-address", s.MetricsAddress, s.hooks.metrics.handler())
	})

	select {
	case <-ctx.Done():
		// Endpoints lag behind readiness, so requests keep coming for a while.
		s.hooks.draining.Store(true)
		slog.Info("draining", "delay", s.ShutdownDelay.String())
		select {
		case <-time.After(s.ShutdownDelay):
		case <-serving.Done():
		}
		stop(errStopping)
	case <-serving.Done():
	}
	return group.Wait()
}

// Ready returns why the server should get no requests, or nil.
func (s *Server) Ready() error {
	if s.hooks.draining.Load() {
		return errors.New("shutting down")
	}
	if err := s.Certificates.Ready(); err != nil {
		return err
	}
	if err := s.Listening(); err != nil || s.AlsoReady == nil {
		return err
	}
	return s.AlsoReady()
}

// Listening returns nil once the HTTPS port has answered.
func (s *Server) Listening() error {
	if s.listening.Load() {
		return nil
	}
	err := s.https.StartedChecker()(nil)
	s.listening.Store(err == nil)
	return err
}

func (s *Server) probes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

// Plain serves HTTP until ctx ends. flag is the command-line flag that sets the address.
func Plain(ctx context.Context, flag, address string, handler http.Handler) error {
	if cmp.Or(address, Disabled) == Disabled {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("cannot serve on %s (choose another, or 0 for none): %w", flag, err)
	}
	plain := &http.Server{Handler: handler, ReadTimeout: readTimeout, WriteTimeout: writeTimeout}
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })()
	if err := plain.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
