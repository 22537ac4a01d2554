// Package operators runs the real controllers that act on a ZookeeperCluster, in this process.
package operators

import (
	"context"

	solrv1beta1 "github.com/apache/solr-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/controllers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// NewClient returns an uncached client that knows both operators' types.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, v1beta1.AddToScheme, solrv1beta1.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Reconcile runs the ZooKeeper operator's reconciler once.
func Reconcile(ctx context.Context, c client.Client, cluster client.ObjectKey) error {
	reconciler := controllers.ZookeeperClusterReconciler{Client: c, Scheme: c.Scheme(), ZkClient: absentZooKeeper{}}
	_, err := reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: cluster})
	return err
}

// absentZooKeeper stands in for the operator's client, which would dial the cluster's DNS.
type absentZooKeeper struct{}

func (absentZooKeeper) Connect(string) error                               { return nil }
func (absentZooKeeper) CreateNode(*v1beta1.ZookeeperCluster, string) error { return nil }
func (absentZooKeeper) NodeExists(string) (int32, error)                   { return 0, nil }
func (absentZooKeeper) UpdateNode(string, string, int32) error             { return nil }
func (absentZooKeeper) Close()                                             {}

// StartStatefulSetController runs Kubernetes' own until ctx ends.
func StartStatefulSetController(ctx context.Context, config *rest.Config) error {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	shared := informers.NewSharedInformerFactory(clients, 0)
	controller := statefulset.NewStatefulSetController(ctx, shared.Core().V1().Pods(), shared.Apps().V1().StatefulSets(),
		shared.Core().V1().PersistentVolumeClaims(), shared.Apps().V1().ControllerRevisions(), clients)
	shared.Start(ctx.Done())
	go controller.Run(ctx, 2)
	return nil
}
