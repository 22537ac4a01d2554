// Package live fills snapshots from an API server: a Reader for commands, and a Watcher for the webhook.
package live

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/state"
)

const (
	pageSize     = 250
	mostInFlight = 32
	memberLabel  = "app"
)

// client reads built-in kinds as protobuf, which costs both sides a fraction of JSON.
type client struct {
	rest     rest.Interface
	inFlight chan struct{}
	// largest bounds the bytes of an answer to a query.
	largest int64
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
	return &client{rest: restClient, inFlight: make(chan struct{}, mostInFlight), largest: math.MaxInt64 - 1}, nil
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

// fetch returns an object or the items of a list, trimmed. The API server's cache ignores a limit on items, so bytes are limited.
func (c *client) fetch(ctx context.Context, kind *state.Kind, request *rest.Request) (objects []metav1.Object, err error) {
	select {
	case c.inFlight <- struct{}{}:
		defer func() { <-c.inFlight }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.version != "" {
		request.Param("resourceVersion", c.version).MaxRetries(0)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	encoded, err := io.ReadAll(io.LimitReader(body, c.largest+1))
	if err != nil {
		return nil, err
	}
	if int64(len(encoded)) > c.largest {
		return nil, fmt.Errorf("the answer has more than %d bytes", c.largest)
	}
	decoded, sent, err := scheme.Codecs.UniversalDeserializer().Decode(encoded, nil, nil)
	if err != nil || sent.Kind != kind.Name && sent.Kind != kind.Name+"List" {
		// The decoder's error could quote a Secret.
		return nil, fmt.Errorf("the answer is no %s", kind.Name)
	}
	if object, ok := decoded.(metav1.Object); ok {
		return []metav1.Object{kind.Trim(object)}, nil
	}
	err = eachItem(decoded, func(object metav1.Object) error {
		objects = append(objects, kind.Trim(object))
		return nil
	})
	return objects, err
}

// answer asks the API server what a query wants of one kind. With an error, the set has what could still be read.
func (c *client) answer(ctx context.Context, kind *state.Kind, q state.Query) (state.Set, error) {
	if !slices.Contains(q.Whole, kind) {
		return c.getEach(ctx, kind, q)
	}
	request := c.request(kind.Resource, kind.Scope(q.Namespace))
	if kind == state.Pods.Kind {
		request.Param("labelSelector", memberLabel+"="+q.Name)
	}
	objects, err := c.fetch(ctx, kind, request)
	if err != nil {
		return state.Set{Failed: true}, err
	}
	return state.WholeSet(objects), nil
}

func (c *client) getEach(ctx context.Context, kind *state.Kind, q state.Query) (set state.Set, failure error) {
	var (
		mutex sync.Mutex
		reads sync.WaitGroup
	)
	for _, name := range q.Named[kind] {
		reads.Go(func() {
			objects, err := c.fetch(ctx, kind, c.request(kind.Resource, kind.Scope(q.Namespace)).Name(name))
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case apierrors.IsNotFound(err):
				set.Absent = append(set.Absent, name)
			case err != nil:
				set.Failed, failure = true, err
			default:
				set.Objects = append(set.Objects, objects...)
			}
		})
	}
	reads.Wait()
	state.SortByName(set.Objects)
	return set, failure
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
