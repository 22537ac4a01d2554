package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/installed"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/events"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/incluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/local"
)

type serveOptions struct {
	kube    kubeFlags
	review  reviewFlags
	service serviceFlags
	logs    logFlags
	server  serve.Options
	ca      certs.Options

	certDir, url                string
	local, manageCRD, injectCRD bool
	clusterChecks, events       bool
	deletionProtection          bool
	checked                     namespaceList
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
		Args: cobra.NoArgs,
		// This replaces the root command's hook, which discards the logs.
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { routeLogs(o.logs.handler(cmd.ErrOrStderr())) },
		RunE:             o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.server.Host, "host", "", "`address` to listen on (default all in a pod, else loopback)")
	flags.IntVar(&o.server.Port, "port", defaultPort, "HTTPS port")
	flags.StringVar(&o.server.HealthAddress, "health-probe-bind-address", "",
		"`address` of /healthz and /readyz, or 0 for none (default port 8081 on --host; none with --local)")
	flags.StringVar(&o.server.MetricsAddress, "metrics-bind-address", "",
		"`address` of /metrics, or 0 for none (default port 8080 on --host; none with --local)")
	flags.DurationVar(&o.server.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"how long to go on answering after SIGTERM (none with --local)")
	flags.StringVar(&o.certDir, "cert-dir", "", "`folder` with tls.crt and tls.key, which are reloaded when they change")
	flags.BoolVar(&o.local, "local", false,
		"run outside the cluster: register with the kubeconfig's cluster, and unregister on exit")
	flags.StringVar(&o.url, "url", "", "with --local, the https `URL` by which the API server reaches this process")
	flags.BoolVar(&o.deletionProtection, "deletion-protection", true,
		"with --local, also install the policy that refuses to delete what has the label "+api.ProtectLabel+", and a CRD that stores v2alpha1")
	flags.BoolVar(&o.manageCRD, "manage-crd", false,
		"add v2alpha1 and its conversion to the installed CRD, and keep them there")
	flags.BoolVar(&o.injectCRD, "inject-crd", false,
		`keep the CA, self-managed or from --cert-dir, in a CRD that "webhook crd" made (--manage-crd implies it)`)
	flags.BoolVar(&o.clusterChecks, "cluster-checks", false,
		"also check against a cluster's namespace, quotas, storage and nodes, with read rights only (default true with --local)")
	o.checked.registerForChecks(cmd)
	flags.BoolVar(&o.events, "events", false,
		"write the findings on a real write as Events; the registration must say sideEffects: NoneOnDryRun (default true with --local)")
	flags.StringVar(&o.ca.Secret, "ca-secret", defaultName+"-ca", "`name` of the Secret that holds the self-managed CA")
	flags.StringVar(&o.ca.WebhookConfiguration, "webhook-configuration", defaultName,
		"`name` of both webhook configurations that get the self-managed CA")
	flags.DurationVar(&o.ca.Lifetimes.CA, "ca-lifetime", certs.DefaultLifetimes.CA, "lifetime of a self-managed CA")
	flags.DurationVar(&o.ca.Lifetimes.Leaf, "cert-lifetime", certs.DefaultLifetimes.Leaf,
		"lifetime of a self-managed serving certificate")
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, "namespace of the Service and the Secret (default the pod's, or the kubeconfig's)")
	o.service.register(cmd, 0, "port of the webhook's Service (default --port)")
	o.review.register(cmd)
	o.logs.register(cmd)
	return cmd
}

func inPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }

var (
	selfManagedFlags = []string{"ca-secret", "webhook-configuration", "ca-lifetime", "cert-lifetime"}
	inClusterFlags   = append([]string{"cert-dir", "service", "service-port", "inject-ca-from", "inject-crd"}, selfManagedFlags...)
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
	refuse(o.local, "contradicts --local, which makes its own certificate and registers by URL: drop one of them",
		inClusterFlags...)
	refuse(!o.local &&
		o.certDir != "", "is for the self-managed CA, which --cert-dir replaces: drop one of them", selfManagedFlags...)
	refuse(!o.local &&
		o.certDir == "", "is for a certificate from cert-manager: add --cert-dir, or drop it", "inject-ca-from")
	refuse(!o.local &&
		o.service.injectCAFrom != "", "contradicts --inject-ca-from, which has cert-manager inject: drop one of them",
		"inject-crd")
	refuse(!o.local && !o.clusterChecks, "needs --cluster-checks", checkedFlag)
	refuse(!o.local, "needs --local", "url", "deletion-protection")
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
	if o.server.HealthAddress == "" && !o.local {
		o.server.HealthAddress = net.JoinHostPort(o.server.Host, "8081")
	}
	if o.server.MetricsAddress == "" && !o.local {
		o.server.MetricsAddress = net.JoinHostPort(o.server.Host, "8080")
	}
	if o.local && !cmd.Flags().Changed("shutdown-delay") {
		// A local server has unregistered before it stops, and the API server needs a moment to notice.
		o.server.ShutdownDelay = 200 * time.Millisecond
	}
	if o.local && !cmd.Flags().Changed("cluster-checks") {
		o.clusterChecks = true
	}
	if o.local && !cmd.Flags().Changed("events") {
		o.events = true
	}
	if o.service.port == 0 {
		o.service.port = int32(o.server.Port)
	}
}

func (o *serveOptions) run(cmd *cobra.Command, _ []string) error {
	reviewer, reviewErr := o.review.reviewer()
	flagsErr := o.checkFlags(cmd)
	if err := errors.Join(reviewErr, flagsErr); err != nil {
		return err
	}
	if err := refuseFileRules(reviewer.Policy); err != nil {
		return err
	}
	o.fillDefaults(cmd)
	limitMemory()
	ctx, stop := signal.NotifyContext(cmd.Context(), stopSignals...)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	client, err := o.connect()
	if err != nil {
		return err
	}
	// Requests that come while the server drains are validated and recorded in full too.
	untilExit, exit := context.WithCancel(context.WithoutCancel(ctx))
	defer exit()
	if err := o.followRelease(ctx, client); err != nil {
		return err
	}
	hooks, err := o.hooks(untilExit, client, reviewer)
	if err != nil {
		return err
	}
	slog.Info("starting", "version", ownVersion(), "kubernetes", o.review.kubernetes, "warnOnly", o.review.warnOnly,
		"clusterChecks", reviewer.State != nil, "events", hooks.HasSideEffects())

	if o.local {
		return local.Serve(ctx, client, hooks, local.Options{
			Server: o.server, URL: o.url, ManageCRD: o.manageCRD, DeletionProtection: o.deletionProtection,
		})
	}

	options := incluster.Options{Server: o.server, CertDir: o.certDir, CA: o.ca, ManageCRD: o.manageCRD, InjectCRD: o.injectCRD}
	if o.needsAPIServer() {
		options.Install, err = o.service.install(client.Namespace)
		if err != nil {
			return err
		}
	}
	if o.certDir == "" && !inPod() {
		slog.Warn("the server waits for calls from an install of config/webhook: outside a cluster you probably want --local")
	}
	return incluster.Serve(ctx, client, hooks, options)
}

func (o *serveOptions) needsAPIServer() bool { return o.certDir == "" || o.manageCRD || o.injectCRD }

// connect returns nil if the server can run without an API server, and none is configured or would be used.
func (o *serveOptions) connect() (*kube.Client, error) {
	if !o.needsAPIServer() && !inPod() && !o.kube.namesAPIServer() && !o.clusterChecks && !o.events {
		return nil, nil
	}
	client, err := o.kube.connect()
	switch {
	case errors.Is(err, errNoAPIServer) && o.certDir == "" && !o.local:
		return nil, fmt.Errorf("%w; to serve without a cluster, pass --cert-dir", err)
	case err != nil && !o.needsAPIServer():
		slog.Warn("there is no API server, so there are no cluster checks and no Events, and the CRD is assumed to be Pravega's",
			"error", err.Error())
		return nil, nil
	}
	return client, err
}

// hooks adds the state and the Event recorder, and keeps them running until ctx ends. client may be nil.
func (o *serveOptions) hooks(ctx context.Context, client *kube.Client, reviewer *admission.Reviewer) (*serve.Hooks, error) {
	reviewer.Schema = o.review.image.operator.Schema
	if client == nil {
		return serve.NewHooks(reviewer), nil
	}
	if o.clusterChecks {
		watcher, err := live.NewWatcher(client.Config, o.clusterDomain(), o.checked...)
		if err != nil {
			return nil, err
		}
		go watcher.Run(ctx)
		reviewer.State = watcher
	}
	hooks := serve.NewHooks(reviewer)
	if o.events {
		recorder, err := events.NewRecorder(ctx, client)
		if err != nil {
			return nil, err
		}
		hooks.RecordEvents(recorder)
	}
	return hooks, crd.Observer{Client: client, See: o.review.image.operator.Follow}.Start(ctx)
}

// clusterDomain returns the DNS domain of Services, or "" if that is unknown.
func (o *serveOptions) clusterDomain() string {
	// With --local, the pod may belong to another Kubernetes cluster than the one that it serves.
	if !inPod() || o.local {
		return ""
	}
	resolvConf, _ := os.ReadFile("/etc/resolv.conf")
	return live.DomainOf(string(resolvConf))
}

// limitMemory tunes the garbage collector for a small heap in a 256 MiB container. GOGC and GOMEMLIMIT override it.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(144 << 20)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// followRelease chooses the Kubernetes release whose rules apply. Unless a flag names the release, it follows the API server's until ctx ends.
func (o *serveOptions) followRelease(ctx context.Context, client *kube.Client) (err error) {
	current := ""
	if client != nil && o.review.kubernetes == "" {
		if current, err = client.Release(ctx); err != nil && o.needsAPIServer() {
			return err
		} else if err != nil {
			slog.Warn("cannot discover the Kubernetes release, so the rules of the newest apply for now", "error", err.Error())
		}
		go installed.FollowRelease(ctx, client, current)
	}
	note, err := o.review.emulate(current)
	if note != "" {
		slog.Warn(note)
	}
	return err
}
