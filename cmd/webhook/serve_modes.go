package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/server"
)

// connectIfNeeded also settles the Kubernetes release. With --cert-dir alone, a cluster
// is only asked for that, and only if one was named or the process runs in one.
func (o *serveOptions) connectIfNeeded(ctx context.Context) (client *cluster.Client, err error) {
	needed := o.certDir == "" || o.manageCRD
	if needed || o.verdict.kubernetes == "" && (inPod() || o.cluster.kubeconfig+o.cluster.context+os.Getenv("KUBECONFIG") != "") {
		if client, err = o.cluster.connect(); err == nil && o.verdict.kubernetes == "" {
			o.verdict.kubernetes, err = client.Release(ctx)
		}
	}
	switch {
	case errors.Is(err, errNoCluster) && o.certDir == "" && !o.local:
		return nil, fmt.Errorf("%w; to serve without a cluster, pass --cert-dir", err)
	case err != nil && needed:
		return nil, err
	case err != nil:
		slog.Warn("cannot discover the Kubernetes release, so judging by the newest: set --kubernetes-version", "error", err.Error())
	}
	note, err := o.verdict.emulate("")
	if note != "" {
		slog.Warn(note)
	}
	return client, err
}

const rbacRemedy = "grant it to this service account, as the RBAC in config/webhook does"

func (o *serveOptions) runInCluster(ctx context.Context, client *cluster.Client, hooks *server.Hooks) error {
	bundle, err := o.chooseCertificates(ctx, client)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if o.manageCRD {
		route, err := o.service.route(client.Namespace)
		if err != nil {
			return err
		}
		keeper := client.ServiceKeeper(route, o.service.injectCAFrom, bundle)
		if err := cmp.Or(client.Require(ctx, rbacRemedy, cluster.ForKeeper()...), keeper.Check(ctx)); err != nil {
			return err
		}
		group.Go(func() error { return keeper.Run(ctx) })
		defer slog.Info("stopped: unless v2alpha1 was retired, the CRD still converts through this Service", "remedy", cluster.BeforeUninstall)
	}
	group.Go(func() error { return server.New(hooks, o.server).Run(ctx) })
	return group.Wait()
}

// chooseCertificates also returns how a Keeper gets the CRD's caBundle.
func (o *serveOptions) chooseCertificates(ctx context.Context, client *cluster.Client) (bundle func([]byte) ([]byte, error), err error) {
	if o.certDir != "" {
		files, err := certs.NewFiles(o.certDir)
		if o.server.Certificates = files; err != nil || o.service.injectCAFrom != "" {
			return nil, err
		}
		return files.Trusting, nil
	}
	o.ca.Namespace, o.ca.Service = client.Namespace, o.service.name
	if o.manageCRD || o.injectCRD {
		o.ca.CRD = api.CRDName
	}
	if err := client.Require(ctx, rbacRemedy, cluster.ForSelfManagedCA(o.ca)...); err != nil {
		return nil, err
	}
	if !inPod() {
		slog.Warn("this waits for an install from config/webhook to call it: outside a cluster you probably want --local")
	}
	source, err := certs.NewSelfManaged(client.Config, o.ca)
	o.server.Certificates = source
	// The source keeps a caBundle current once it is there.
	return func(current []byte) ([]byte, error) {
		if len(current) > 0 {
			return current, nil
		}
		return source.CABundle(), nil
	}, err
}

func (o *serveOptions) localURL() (*url.URL, error) {
	if o.url == "" {
		if o.server.Host == "" || net.ParseIP(o.server.Host).IsUnspecified() {
			return nil, errors.New("--host names every address, so add --url with the one by which the API server reaches this machine")
		}
		return &url.URL{Scheme: "https", Host: net.JoinHostPort(o.server.Host, strconv.Itoa(o.server.Port))}, nil
	}
	parsed, err := url.Parse(strings.TrimSuffix(o.url, "/"))
	if err != nil || parsed.Hostname() == "" || parsed.String() != "https://"+parsed.Host {
		return nil, fmt.Errorf("--url must be https://HOST:PORT, not %q", o.url)
	}
	return parsed, nil
}

func (o *serveOptions) runLocal(ctx context.Context, client *cluster.Client, hooks *server.Hooks) error {
	address, err := o.localURL()
	if err != nil {
		return err
	}
	certificate, err := certs.NewEphemeral(address.Hostname(), "localhost", "127.0.0.1", "::1")
	if err != nil {
		return err
	}
	local := &cluster.Local{
		Client: client, URL: address.String(), CABundle: certificate.CABundle(), ManageCRD: o.manageCRD,
		Admissions: func() (mutated, validated int64) { return hooks.Served(server.Mutate), hooks.Served(server.Validate) },
	}
	if err := cmp.Or(local.Check(ctx), checkPortIsFree(o.server)); err != nil {
		return err
	}
	o.server.Certificates, o.server.AlsoReady = certificate, local.Ready
	https := server.New(hooks, o.server)

	// The server outlives the registration, so that no request finds it gone.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return https.Run(serving) })
	group.Go(func() error {
		defer stopServing()
		_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return https.Listening() == nil, nil })
		if ctx.Err() != nil {
			return nil
		}
		return local.Run(ctx)
	})
	return group.Wait()
}

// A second run on the same port must fail before it replaces the first one's registration.
func checkPortIsFree(options server.Options) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(options.Host, strconv.Itoa(options.Port)))
	if err != nil {
		return fmt.Errorf("%w: choose another --port or --host", err)
	}
	return listener.Close()
}
