package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
)

// fleetFlags are shared by the commands that judge the stored clusters.
type fleetFlags struct {
	kube          kubeFlags
	verdict       verdictFlags
	allNamespaces bool
	selector      string
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.kube.register(cmd)
	f.kube.registerNamespace(cmd, "namespace of the clusters (default the kubeconfig's)")
	f.verdict.register(cmd)
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "take the clusters of every namespace")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "take only the clusters whose labels match this `selector`")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}

// selection is the stored clusters that the flags choose.
type selection struct {
	client *kube.Client
	// namespace is empty for all.
	namespace, selector string
	reviewer            *admission.Reviewer
}

func (f *fleetFlags) connect(cmd *cobra.Command) (_ *selection, err error) {
	if _, err := labels.Parse(f.selector); err != nil {
		return nil, fmt.Errorf("-l: %w", err)
	}
	chosen := &selection{selector: f.selector}
	if chosen.client, err = f.kube.connect(); err != nil {
		return nil, err
	}
	if !f.allNamespaces {
		chosen.namespace = chosen.client.Namespace
	}
	if chosen.reviewer, err = f.reviewer(cmd, chosen.client); err != nil {
		return nil, err
	}
	return chosen, nil
}

func (f *fleetFlags) reviewer(cmd *cobra.Command, client *kube.Client) (_ *admission.Reviewer, err error) {
	release := f.verdict.kubernetes
	if release == "" {
		if release, err = client.Release(cmd.Context()); err != nil {
			return nil, err
		}
	}
	reviewer, err := f.verdict.forCommand(cmd, release)
	if err != nil {
		return nil, err
	}
	if err := refuseFileRules(reviewer.Policy); err != nil {
		return nil, err
	}
	installed, err := client.CRD(cmd.Context(), api.CRDName)
	if err == nil {
		reviewer.CRDIsUnprotected = !api.IsProtected(installed.Labels)
		return reviewer, f.verdict.image.useCRD(cmd, installed)
	}
	// Without the CRD, listing the clusters fails and says so.
	if !apierrors.IsNotFound(err) {
		sayUnseen(cmd, []string{"the CRD, so the operator was taken to be Pravega's: " + kube.Reason(err)})
	}
	return reviewer, nil
}

// whyEmpty explains that there are no clusters.
func (f *selection) whyEmpty() string {
	switch {
	case f.selector != "":
		return fmt.Sprintf("No cluster matches -l %s.", f.selector)
	case f.namespace != "":
		return fmt.Sprintf("The namespace %s has no clusters: -A takes all.", f.namespace)
	}
	return "There are no clusters."
}

// Each cluster holds a port-forward to every member for about a second.
const clustersAtOnce = 16

// judgeAll judges several clusters at once, and returns the results in the clusters' order. With an error, it returns
// those that it has.
func judgeAll[Result any](
	cmd *cobra.Command, f *selection, verb string, judge func(ctx context.Context, cluster []byte) (Result, error),
) ([]Result, error) {
	progress := report.Progress{To: io.Discard}
	if isTerminal(cmd.ErrOrStderr()) {
		progress.To = cmd.ErrOrStderr()
	}
	defer progress.Clear()
	progress.Show("Listing the clusters, and what is around them")

	var (
		mutex   sync.Mutex
		results = map[int]Result{}
		listed  int
	)
	judging, ctx := errgroup.WithContext(cmd.Context())
	judging.SetLimit(clustersAtOnce)
	listErr := f.client.EachCluster(ctx, f.namespace, f.selector, func(encoded []byte, remaining int) error {
		index := listed
		listed++
		judging.Go(func() error {
			result, err := judge(ctx, encoded)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			results[index] = result
			progress.Show(progressText(verb, len(results), index, remaining))
			return nil
		})
		return ctx.Err()
	})
	err := cmp.Or(judging.Wait(), listErr)
	var ordered []Result
	for _, index := range slices.Sorted(maps.Keys(results)) {
		ordered = append(ordered, results[index])
	}
	return ordered, err
}

func progressText(verb string, done, index, remaining int) string {
	if remaining == kube.UnknownCount {
		return fmt.Sprintf("%s cluster %d", verb, done)
	}
	return fmt.Sprintf("%s cluster %d of %d", verb, done, index+1+remaining)
}

// askFlag lets a command do without the members' own answers.
type askFlag struct {
	isOn  bool
	asker *members.Asker
}

func (f *askFlag) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.isOn, "ask-members", true, "ask the running members too, by port-forward")
}

func (f *askFlag) attach(reviewer *admission.Reviewer, client *kube.Client) (err error) {
	if f.isOn {
		f.asker, err = members.NewAsker(client.Config)
		reviewer.Members = f.asker
	}
	return err
}

func (f *askFlag) sayUnseen(cmd *cobra.Command) {
	if f.asker != nil {
		sayUnseen(cmd, f.asker.Unseen())
	}
}
