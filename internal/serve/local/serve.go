// Package local runs the webhook outside Kubernetes, registered by URL for as long as it runs.
package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
)

// Options are the settings of "serve --local".
type Options struct {
	Server serve.Options
	// URL is how the API server reaches this process. The default is the address on which the server listens.
	URL       string
	ManageCRD bool
	// DeletionProtection also installs the policy that enforces the label protect.
	DeletionProtection bool
}

// Serve makes a certificate, serves the hooks and registers them. It unregisters when ctx ends.
func Serve(ctx context.Context, client *kube.Client, hooks *serve.Hooks, options Options) error {
	address, err := options.address()
	if err != nil {
		return err
	}
	certificate, err := certs.NewEphemeral(address.Hostname(), "localhost", "127.0.0.1", "::1")
	if err != nil {
		return err
	}
	r := &registration{
		client:       client,
		url:          address.String(),
		caBundle:     certificate.CABundle(),
		manageCRD:    options.ManageCRD,
		writesEvents: hooks.HasSideEffects(),
		arrivals: func() arrivals {
			return arrivals{mutate: hooks.Served(serve.Mutate), validate: hooks.Served(serve.Validate)}
		},
	}
	if err := r.check(ctx); err != nil {
		return err
	}
	if options.DeletionProtection {
		if r.protection, err = permittedProtection(ctx, client); err != nil {
			return err
		}
	}
	if err := options.checkPortIsFree(); err != nil {
		return err
	}
	options.Server.Certificates = certificate
	options.Server.AlsoReady = r.ready
	https := serve.New(hooks, options.Server)

	// The server stops after the webhook is unregistered, so that no request fails.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return https.Run(serving) })
	group.Go(func() error {
		defer stopServing()
		isListening := func(context.Context) (bool, error) { return https.Listening() == nil, nil }
		if wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, isListening) != nil {
			// ctx has ended before anything was registered.
			return nil
		}
		return r.run(ctx)
	})
	return group.Wait()
}

func (o Options) address() (*url.URL, error) {
	if o.URL == "" {
		if o.Server.Host == "" || net.ParseIP(o.Server.Host).IsUnspecified() {
			return nil, errors.New("--host listens on all addresses, so set --url to the address at which the API server reaches this machine")
		}
		return &url.URL{Scheme: "https", Host: o.listenAddress()}, nil
	}
	parsed, err := url.Parse(strings.TrimSuffix(o.URL, "/"))
	if err != nil || parsed.Hostname() == "" || parsed.String() != "https://"+parsed.Host {
		return nil, fmt.Errorf("--url must be https://HOST:PORT, not %q", o.URL)
	}
	return parsed, nil
}

func (o Options) listenAddress() string {
	return net.JoinHostPort(o.Server.Host, strconv.Itoa(o.Server.Port))
}

// A second run on the same port must fail before it replaces the first one's registration.
func (o Options) checkPortIsFree() error {
	listener, err := net.Listen("tcp", o.listenAddress())
	if err != nil {
		return fmt.Errorf("%w: choose another --port or --host", err)
	}
	return listener.Close()
}
