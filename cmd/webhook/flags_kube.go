package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cluster"
)

// clusterFlags say which cluster to talk to, as kubectl's do.
type clusterFlags struct{ kubeconfig, context, namespace string }

func (f *clusterFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	cmd.Flags().StringVar(&f.context, "context", "", "kubeconfig context")
}

func (f *clusterFlags) registerNamespace(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", usage)
}

var errNoCluster = errors.New("no cluster is configured: pass --kubeconfig, or set KUBECONFIG")

func (f *clusterFlags) connect() (*cluster.Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	} else if err != nil {
		return nil, err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	return cluster.NewClient(config, cmp.Or(f.namespace, namespace))
}
