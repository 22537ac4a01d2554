package probe

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// target is where a dry run is sent, and with which labels.
type target struct {
	namespace string
	// namespaceLabels is nil if the Namespace cannot be read.
	namespaceLabels, labels labels.Set
}

const maxTargets = 5

// chooseTargets returns at least one target. It prefers namespaces that have clusters which the webhook selects, and also
// returns those in which it selects none. If it selects no stored cluster at all, it selects no target either.
func chooseTargets(ctx context.Context, client *kube.Client, namespace string, w *webhook) (targets []target, leftOut []string) {
	if w == nil {
		w = &webhook{namespaces: labels.Everything(), objects: labels.Everything()}
	}
	labelsOf := readNamespaces(ctx, client, namespace)
	isSelected := func(name string) bool { return labelsOf[name] == nil || w.namespaces.Matches(labelsOf[name]) }
	withClusters, withSelected := sets.New[string](), sets.New[string]()
	// If the clusters cannot be listed, the probe goes on as if there were none.
	_ = client.EachMetadataPage(ctx, kube.Clusters(api.V1beta1), namespace, func(page []metav1.PartialObjectMetadata) error {
		for _, cluster := range page {
			if withClusters.Insert(cluster.Namespace); isSelected(cluster.Namespace) && w.objects.Matches(labels.Set(cluster.Labels)) {
				withSelected.Insert(cluster.Namespace)
			}
		}
		return nil
	})
	leftOut = sets.List(withClusters.Difference(withSelected))
	if len(withSelected) == 0 && len(leftOut) > 0 {
		return []target{{namespace: leftOut[0], namespaceLabels: labelsOf[leftOut[0]]}}, leftOut
	}

	candidates := []string{namespace}
	if namespace == "" {
		// In a large fleet, the user's own namespace must not be crowded out.
		first := sets.List(withSelected)[:min(len(withSelected), maxTargets-1)]
		candidates = slices.Concat(first, []string{client.Namespace}, slices.Sorted(maps.Keys(labelsOf)))
	}
	for _, name := range candidates {
		isNew := !slices.ContainsFunc(targets, func(t target) bool { return t.namespace == name })
		if isNew && isSelected(name) && len(targets) < maxTargets {
			targets = append(targets, target{name, labelsOf[name], labelsMatching(w.objects)})
		}
	}
	if len(targets) == 0 {
		targets = []target{{namespace: candidates[0], namespaceLabels: labelsOf[candidates[0]]}}
	}
	return targets, leftOut
}

// readNamespaces returns the labels of one namespace, or of all. It leaves out what it cannot read.
func readNamespaces(ctx context.Context, client *kube.Client, name string) map[string]labels.Set {
	labelsOf := map[string]labels.Set{}
	if name != "" {
		if namespace, err := client.Metadata.Resource(state.Namespaces.Resource).Get(ctx, name, metav1.GetOptions{}); err == nil {
			labelsOf[name] = namespace.Labels
		}
		return labelsOf
	}
	_ = client.EachMetadataPage(ctx, state.Namespaces.Resource, metav1.NamespaceAll, func(page []metav1.PartialObjectMetadata) error {
		for _, namespace := range page {
			labelsOf[namespace.Name] = namespace.Labels
		}
		return nil
	})
	return labelsOf
}

// labelsMatching returns labels that a selector requires.
func labelsMatching(selector labels.Selector) labels.Set {
	set := labels.Set{}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.In:
			set[r.Key()] = r.Values().List()[0]
		case selection.Exists:
			if !set.Has(r.Key()) {
				set[r.Key()] = "probe"
			}
		}
	}
	return set
}
