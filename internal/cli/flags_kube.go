package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

// kubeFlags are kubectl's: which API server to talk to, and as whom.
type kubeFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *kubeFlags) register(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "",
		"kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// Only some commands take --namespace, and each of those adds it with its own help text.
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{kubectlsFlag: nil} })
	cmd.Flags().AddFlagSet(flags)
}

const kubectlsFlag = "kubectl"

// listKubectlFlagsApart keeps a command's own flags from being lost among some twenty of kubectl's.
func listKubectlFlagsApart(root *cobra.Command) {
	const usualList = "{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), usualList, "{{flagsByOwner .LocalFlags}}", 1))
}

func init() {
	cobra.AddTemplateFunc("flagsByOwner", func(all *pflag.FlagSet) string {
		own, kubectls := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
		all.VisitAll(func(flag *pflag.Flag) {
			if _, isKubectls := flag.Annotations[kubectlsFlag]; isKubectls {
				kubectls.AddFlag(flag)
			} else {
				own.AddFlag(flag)
			}
		})
		text := own.FlagUsages()
		if kubectls.HasFlags() {
			text += "\nFlags for the API server, as in kubectl:\n" + kubectls.FlagUsages()
		}
		return strings.TrimRight(text, "\n")
	})
}

func (f *kubeFlags) registerNamespace(cmd *cobra.Command, usage string) {
	namespace := clientcmd.RecommendedContextOverrideFlags("").Namespace
	namespace.Description = usage
	clientcmd.BindContextFlags(&f.overrides.Context, cmd.Flags(), clientcmd.ContextOverrideFlags{Namespace: namespace})
}

// namespace is empty unless the flag was given.
func (f *kubeFlags) namespace() string { return f.overrides.Context.Namespace }

// namesAPIServer reports whether a flag or KUBECONFIG names an API server, as opposed to a default location.
func (f *kubeFlags) namesAPIServer() bool {
	return f.kubeconfig != "" || os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" ||
		f.overrides.CurrentContext != "" || f.overrides.Context.Cluster != "" || f.overrides.ClusterInfo.Server != ""
}

var errNoAPIServer = errors.New("no cluster is configured: pass --kubeconfig, or set KUBECONFIG")

func (f *kubeFlags) connect() (*kube.Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoAPIServer
	}
	if err != nil {
		return nil, err
	}
	if err := f.applyInPodToo(config); err != nil {
		return nil, err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config, namespace)
}

// applyInPodToo sets what clientcmd drops without an error when it falls back on a pod's service account.
func (f *kubeFlags) applyInPodToo(config *rest.Config) error {
	user := f.overrides.AuthInfo
	if user.Impersonate != "" && config.Impersonate.UserName == "" {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups,
		}
	}
	timeout, err := clientcmd.ParseTimeout(f.overrides.Timeout)
	if err != nil {
		return fmt.Errorf("--request-timeout: %w", err)
	}
	config.Timeout = timeout
	return nil
}
