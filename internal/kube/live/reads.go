package live

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// read is one request to the API server, on behalf of a cluster in a namespace.
type read struct {
	*rest.Request
	namespace string
	// kind is nil for a HelmRelease.
	kind *state.Kind
	// canDeny is set if the answer can decide between a denial and a warning.
	canDeny bool
}

// answer asks the API server what a query wants of one kind. With an error, the set has what could still be read.
func (c *client) answer(ctx context.Context, kind *state.Kind, q state.Query) (state.Set, error) {
	if slices.Contains(q.Whole, kind) {
		objects, err := c.list(ctx, kind, q)
		if err != nil {
			return state.Set{Failed: true}, err
		}
		return state.WholeSet(objects), nil
	}
	set, err := c.getEach(ctx, kind, q)
	if err != nil || kind != state.PVCs.Kind || !q.LabelledPVCs {
		return set, err
	}
	labelled, err := c.list(ctx, kind, q)
	if err != nil {
		return set, err
	}
	return set.WithLabelled(labelled), nil
}

// list returns a kind's objects. Of pods and PVCs it returns only those with the cluster's label.
func (c *client) list(ctx context.Context, kind *state.Kind, q state.Query) ([]metav1.Object, error) {
	request := c.request(kind.Resource, kind.Scope(q.Namespace))
	if kind == state.Pods.Kind || kind == state.PVCs.Kind {
		request.Param("labelSelector", memberLabel+"="+q.Name)
	}
	return c.fetch(ctx, read{Request: request, namespace: q.Namespace, kind: kind})
}

func (c *client) getEach(ctx context.Context, kind *state.Kind, q state.Query) (set state.Set, failure error) {
	var (
		mutex sync.Mutex
		reads sync.WaitGroup
	)
	for _, name := range q.Named[kind] {
		reads.Go(func() {
			request := c.request(kind.Resource, kind.Scope(q.Namespace)).Name(name)
			objects, err := c.fetch(ctx, read{request, q.Namespace, kind, q.CanDeny(kind, name)})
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

// fluxMayUninstall reads the HelmRelease of an update by Flux. This API server has none if Flux runs in another cluster.
func (c *client) fluxMayUninstall(ctx context.Context, q state.Query) (uninstalls bool, err error) {
	if q.Helm == nil || q.Helm.HelmRelease.Name == "" {
		return false, nil
	}
	name := q.Helm.HelmRelease
	request := c.request(helm.FluxResource, name.Namespace).Name(name.Name).SetHeader("Accept", runtime.ContentTypeJSON)
	err = kube.IgnoreNotFound(c.send(ctx, read{Request: request, namespace: q.Namespace, canDeny: true}, func(answer []byte) (err error) {
		uninstalls, err = q.Helm.FluxUninstalls(answer)
		return err
	}))
	// A missing right does not pass, so it would turn every denial for Flux into a warning.
	return uninstalls || err != nil && !apierrors.IsForbidden(err), err
}

// fetch returns an object or the items of a list, trimmed.
func (c *client) fetch(ctx context.Context, r read) (objects []metav1.Object, err error) {
	err = c.send(ctx, r, func(answer []byte) (err error) {
		objects, err = decodeTrimmed(r.kind, answer)
		if err != nil {
			return err
		}
		return c.limits.keep(r, objects)
	})
	return objects, err
}

func (c *client) send(ctx context.Context, r read, decode func(answer []byte) error) error {
	if c.version != "" {
		r.Param("resourceVersion", c.version).MaxRetries(0)
	}
	return c.limits.send(ctx, r, decode)
}

func decodeTrimmed(kind *state.Kind, answer []byte) (objects []metav1.Object, err error) {
	decoded, sent, err := scheme.Codecs.UniversalDeserializer().Decode(answer, nil, nil)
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
