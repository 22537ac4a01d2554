// Package live fills snapshots from an API server: a Reader for commands, and a Watcher for the webhook.
package live

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

const (
	pageSize    = 250
	memberLabel = "app"
)

// client reads built-in kinds as protobuf, which costs both sides a fraction of JSON.
type client struct {
	rest   rest.Interface
	limits limits
	// version is the resourceVersion of queries: empty for the latest, or "0" for the API server's cache.
	version string
}

func newClient(config *rest.Config) (*client, error) {
	config = rest.CopyConfig(config)
	config.GroupVersion = &schema.GroupVersion{Version: "v1"}
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	restClient, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &client{rest: restClient, limits: commandLimits{}}, nil
}

func (c *client) request(resource schema.GroupVersionResource, namespace string) *rest.Request {
	prefix := "/apis/" + resource.Group
	if resource.Group == "" {
		prefix = "/api"
	}
	return c.rest.Get().AbsPath(prefix, resource.Version).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

func withOptions(request *rest.Request, options metav1.ListOptions) *rest.Request {
	return request.VersionedParams(&options, scheme.ParameterCodec)
}

// eachObject lists a resource page by page, and returns the list's resourceVersion.
func (c *client) eachObject(
	ctx context.Context, resource schema.GroupVersionResource, namespace, selector string, visit func(metav1.Object) error,
) (version string, err error) {
	err = kube.EachPage(ctx, pageSize, func(options metav1.ListOptions) (string, error) {
		options.LabelSelector = selector
		page, err := withOptions(c.request(resource, namespace), options).Do(ctx).Get()
		if err != nil {
			return "", err
		}
		list, err := meta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		if version == "" {
			version = list.GetResourceVersion()
		}
		return list.GetContinue(), eachItem(page, visit)
	})
	return version, err
}

func eachItem(list runtime.Object, visit func(metav1.Object) error) error {
	return meta.EachListItem(list, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err != nil {
			return err
		}
		return visit(object)
	})
}

// inParallel makes a snapshot from one answer for each kind.
func inParallel(kinds []*state.Kind, answer func(*state.Kind) state.Set) *state.Snapshot {
	sets := make([]state.Set, len(kinds))
	var reads sync.WaitGroup
	for i, kind := range kinds {
		reads.Go(func() { sets[i] = answer(kind) })
	}
	reads.Wait()
	snapshot := &state.Snapshot{Sets: make(map[*state.Kind]state.Set, len(kinds))}
	for i, kind := range kinds {
		snapshot.Sets[kind] = sets[i]
	}
	return snapshot
}
