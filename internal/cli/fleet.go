package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
)

// fleetFlags are shared by the commands that check the stored clusters.
type fleetFlags struct {
	kube          kubeFlags
	review        reviewFlags
	allNamespaces bool
	selector      string
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.kube.register(cmd)
	f.kube.registerNamespace(cmd, "namespace of the clusters (default the kubeconfig's)")
	f.review.register(cmd)
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "check the clusters of every namespace")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "check only the clusters whose labels match this `selector`")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}

// Each cluster holds a port-forward to every member for about a second, and mostly waits.
const clustersAtOnce = 72

// open makes no request yet.
func (f *fleetFlags) open(cmd *cobra.Command) (*fleet.Fleet, error) {
	if _, err := labels.Parse(f.selector); err != nil {
		return nil, fmt.Errorf("-l: %w", err)
	}
	chosen := &fleet.Fleet{Selector: f.selector, FollowsRelease: f.review.kubernetes == "", Parallel: clustersAtOnce}
	reviewer, err := f.review.forCommand(cmd, "")
	if err != nil {
		return nil, err
	}
	if err := refuseFileRules(reviewer.Policy); err != nil {
		return nil, err
	}
	chosen.Reviewer, chosen.Operator = *reviewer, f.review.image.operator
	if chosen.Client, err = f.kube.connect(); err != nil {
		return nil, err
	}
	if !f.allNamespaces {
		chosen.Namespace = chosen.Client.Namespace
	}
	return chosen, nil
}

func discover(cmd *cobra.Command, chosen *fleet.Fleet) error {
	notes, err := chosen.Discover(cmd.Context())
	sayNotes(cmd, notes...)
	return err
}

// showProgress counts the clusters on a terminal, until the function that it returns is called.
func showProgress(cmd *cobra.Command, chosen *fleet.Fleet, verb string) (stop func()) {
	progress := report.Progress{To: io.Discard}
	if isTerminal(cmd.ErrOrStderr()) {
		progress.To = cmd.ErrOrStderr()
	}
	progress.Show("Listing the clusters, and what is around them")
	chosen.Progress = func(done, total int) {
		if total == kube.UnknownCount {
			progress.Show(fmt.Sprintf("%s cluster %d", verb, done))
		} else {
			progress.Show(fmt.Sprintf("%s cluster %d of %d", verb, done, total))
		}
	}
	return progress.Clear
}

func registerAskMembers(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "ask-members", true, "ask the running members too, by port-forward")
}
