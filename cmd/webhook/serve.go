package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/server"
)

type serveOptions struct {
	cluster clusterFlags
	verdict verdictFlags
	service serviceFlags
	logs    logFlags
	server  server.Options
	ca      certs.Options

	certDir, url                string
	local, manageCRD, injectCRD bool
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve /mutate, /validate and /convert over HTTPS",
		Long: `Serve /mutate, /validate and /convert over HTTPS. The certificate comes from a CA that
the replicas keep in a Secret, from --cert-dir, or, with --local, is made for this run.`,
		Example: `  webhook serve --local --manage-crd
  webhook serve --local --host 0.0.0.0 --url https://host.docker.internal:9443
  webhook serve --cert-dir /etc/webhook/tls --warn-only`,
		Args: cobra.NoArgs, RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.server.Host, "host", "", "`address` to listen on (default all in a pod, else loopback)")
	flags.IntVar(&o.server.Port, "port", defaultPort, "HTTPS port")
	flags.StringVar(&o.server.HealthAddress, "health-probe-bind-address", "", "`address` of /healthz and /readyz, or 0 for none (default port 8081 on --host; none with --local)")
	flags.StringVar(&o.server.MetricsAddress, "metrics-bind-address", "", "`address` of /metrics, or 0 for none (default port 8080 on --host; none with --local)")
	flags.DurationVar(&o.server.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on answering after SIGTERM (none with --local)")
	flags.StringVar(&o.certDir, "cert-dir", "", "`folder` with tls.crt and tls.key, which are reloaded when they change")
	flags.BoolVar(&o.local, "local", false, "run outside the cluster: register with the kubeconfig's cluster, and unregister on exit")
	flags.StringVar(&o.url, "url", "", "with --local, the https `URL` by which the API server reaches this process")
	flags.BoolVar(&o.manageCRD, "manage-crd", false, "add v2alpha1 and its conversion to the installed CRD, and keep them there")
	flags.BoolVar(&o.injectCRD, "inject-crd", false, `put the self-managed CA into a CRD that "webhook crd" made (--manage-crd implies it)`)
	flags.StringVar(&o.ca.Secret, "ca-secret", defaultName+"-ca", "`name` of the Secret that holds the self-managed CA")
	flags.StringVar(&o.ca.WebhookConfiguration, "webhook-configuration", defaultName, "`name` of both webhook configurations that get the self-managed CA")
	flags.DurationVar(&o.ca.Lifetimes.CA, "ca-lifetime", certs.DefaultLifetimes.CA, "lifetime of a self-managed CA")
	flags.DurationVar(&o.ca.Lifetimes.Leaf, "cert-lifetime", certs.DefaultLifetimes.Leaf, "lifetime of a self-managed serving certificate")
	o.cluster.register(cmd)
	o.cluster.registerNamespace(cmd, "namespace of the Service and the Secret (default the pod's, or the kubeconfig's)")
	o.service.register(cmd, 0, "port of the webhook's Service (default --port)")
	o.verdict.register(cmd)
	o.logs.register(cmd)
	return cmd
}

func inPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }

var (
	selfManagedFlags = []string{"ca-secret", "webhook-configuration", "ca-lifetime", "cert-lifetime", "inject-crd"}
	inClusterFlags   = append([]string{"cert-dir", "service", "service-port", "inject-ca-from"}, selfManagedFlags...)
)

func (o *serveOptions) checkFlags(cmd *cobra.Command) error {
	var problems []error
	refuse := func(when bool, why string, names ...string) {
		for _, name := range names {
			if when && cmd.Flags().Changed(name) {
				problems = append(problems, fmt.Errorf("--%s %s", name, why))
			}
		}
	}
	refuse(o.local, "contradicts --local, which makes its own certificate and registers by URL: drop one of them", inClusterFlags...)
	refuse(!o.local && o.certDir != "", "is for the self-managed CA, which --cert-dir replaces: drop one of them", selfManagedFlags...)
	refuse(!o.local && o.certDir == "", "is for a certificate from cert-manager: add --cert-dir, or drop it", "inject-ca-from")
	refuse(!o.local, "needs --local", "url")
	refuse(o.server.Port < 1 || o.server.Port > 65535, "must be from 1 to 65535", "port")
	refuse(o.server.ShutdownDelay < 0, "cannot be negative", "shutdown-delay")
	if err := o.ca.Lifetimes.Check(); err != nil {
		problems = append(problems, fmt.Errorf("--cert-lifetime and --ca-lifetime: %w", err))
	}
	return errors.Join(problems...)
}

func (o *serveOptions) fillDefaults(cmd *cobra.Command) {
	if !cmd.Flags().Changed("host") && (o.local || !inPod()) {
		o.server.Host = "127.0.0.1"
	}
	for port, address := range map[string]*string{"8081": &o.server.HealthAddress, "8080": &o.server.MetricsAddress} {
		if *address == "" && !o.local {
			*address = net.JoinHostPort(o.server.Host, port)
		}
	}
	if o.local && !cmd.Flags().Changed("shutdown-delay") {
		// It has unregistered by then, and the API server needs a moment to notice.
		o.server.ShutdownDelay = 200 * time.Millisecond
	}
	if o.service.port == 0 {
		o.service.port = int32(o.server.Port)
	}
}

func (o *serveOptions) run(cmd *cobra.Command, _ []string) error {
	reviewer, err := o.verdict.reviewer()
	if err = errors.Join(err, o.checkFlags(cmd)); err != nil {
		return err
	}
	o.fillDefaults(cmd)
	o.logs.install(cmd.ErrOrStderr())
	limitMemory()
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	client, err := o.connectIfNeeded(ctx)
	if err != nil {
		return err
	}
	hooks := server.NewHooks(reviewer)
	slog.Info("starting", "version", ownVersion(), "kubernetes", o.verdict.kubernetes, "warnOnly", o.verdict.warnOnly)
	if o.local {
		return o.runLocal(ctx, client, hooks)
	}
	return o.runInCluster(ctx, client, hooks)
}
