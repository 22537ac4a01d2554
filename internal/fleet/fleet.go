// Package fleet checks the clusters that an API server stores: each as if it were created now, and by what its members say.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/installed"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Fleet is a selection of stored clusters.
type Fleet struct {
	Client *kube.Client
	// Namespace is empty for all namespaces. Selector is a label selector.
	Namespace, Selector string
	// Reviewer needs no State and no Members: each audit gets its own.
	Reviewer admission.Reviewer
	Operator *installed.Operator
	// FollowsRelease is set unless the user has chosen the Kubernetes release whose rules apply.
	FollowsRelease bool
	// Parallel is the number of clusters that are checked at once.
	Parallel int
	// Progress, if set, is called after each cluster. total is kube.UnknownCount if the API server does not give it.
	Progress func(done, total int)

	crdIsUnprotected bool
}

// Discover reads the release of Kubernetes and the operator's CRD. It returns notes for the user.
func (f *Fleet) Discover(ctx context.Context) (notes []string, _ error) {
	if f.FollowsRelease {
		release, err := f.Client.Release(ctx)
		if err != nil {
			return nil, err
		}
		note, err := children.Emulate(release)
		if err != nil {
			return nil, err
		}
		notes = append(notes, note)
	}
	definition, err := f.Client.CRD(ctx, api.CRDName)
	switch {
	case apierrors.IsNotFound(err):
		// Listing the clusters will fail, and say so.
		return notes, nil
	case err != nil:
		return append(notes, "could not see the CRD, so the operator was taken to be Pravega's: "+kube.Reason(err)), nil
	}
	f.crdIsUnprotected = !api.IsProtected(definition.Labels)
	note, err := f.Operator.See(definition)
	return append(notes, note), err
}

// WhyEmpty explains that the fleet has no clusters.
func (f *Fleet) WhyEmpty() string {
	switch {
	case f.Selector != "":
		return fmt.Sprintf("No cluster matches -l %s.", f.Selector)
	case f.Namespace != "":
		return fmt.Sprintf("The namespace %s has no clusters: use -A for all namespaces.", f.Namespace)
	}
	return "There are no clusters."
}

// eachCluster checks several clusters at once, and returns the results in the clusters' order. With an error, it returns
// those that it has.
func eachCluster[Result any](ctx context.Context, f *Fleet, inspect func(context.Context, []byte) (Result, error)) ([]Result, error) {
	var (
		mutex   sync.Mutex
		results = map[int]Result{}
		listed  int
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(f.Parallel)
	listErr := f.Client.EachCluster(ctx, f.Namespace, f.Selector, func(encoded []byte, remaining int) error {
		index, total := listed, kube.UnknownCount
		if listed++; remaining != kube.UnknownCount {
			total = listed + remaining
		}
		group.Go(func() error {
			result, err := inspect(ctx, encoded)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			if results[index] = result; f.Progress != nil {
				f.Progress(len(results), total)
			}
			return nil
		})
		return ctx.Err()
	})
	err := cmp.Or(group.Wait(), listErr)
	var ordered []Result
	for _, index := range slices.Sorted(maps.Keys(results)) {
		ordered = append(ordered, results[index])
	}
	return ordered, err
}

// findingsOf gives findings the name and the owner of their cluster.
func findingsOf(c admission.Inspected) (findings []check.Finding) {
	for _, f := range c.Findings.WithAllowNote() {
		named := check.NewFinding(c.Stored.Namespace, c.Stored.Name, f)
		named.Owner, named.InTrouble = plaintext.Clip(tools.Owner(&c.Stored), 200), f.InTrouble || f.StopsOperator
		findings = append(findings, named)
	}
	return findings
}
