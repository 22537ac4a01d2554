package cluster

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/follow"
)

const (
	// RetiredAnnotation on the CRD makes a Keeper leave v2alpha1 out.
	RetiredAnnotation = "webhook.zookeeper.pravega.io/retired"
	injectAnnotation  = "cert-manager.io/inject-ca-from"
	noticeAnnotation  = "webhook.zookeeper.pravega.io/notice"

	// BeforeUninstall is how to keep the CRD from pointing at a webhook that is gone.
	BeforeUninstall = "before you uninstall zookeeper-webhook, run: webhook migrate --to v1beta1 --retire"

	// The watch does the work, and this is only a net.
	keeperResync = 10 * time.Minute
)

// Route is how the API server reaches /convert.
type Route = apiextensionsv1.WebhookClientConfig

// ServiceRoute goes through a Service. It has no caBundle yet.
func ServiceRoute(namespace, name string, port int32) Route {
	return Route{Service: &apiextensionsv1.ServiceReference{Namespace: namespace, Name: name, Path: new("/convert"), Port: &port}}
}

// twoVersionCRD adds v2alpha1 to the operator's CRD. injectCAFrom names a cert-manager Certificate, or is empty.
func twoVersionCRD(crd *conversion.CRD, route Route, injectCAFrom string) (*conversion.CRD, error) {
	both, err := conversion.WithV2alpha1(crd, route)
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&both.ObjectMeta, noticeAnnotation, BeforeUninstall)
	if injectCAFrom != "" {
		metav1.SetMetaDataAnnotation(&both.ObjectMeta, injectAnnotation, injectCAFrom)
	}
	return both, nil
}

// oneVersionCRD undoes twoVersionCRD.
func oneVersionCRD(crd *conversion.CRD) *conversion.CRD {
	plain := conversion.WithoutV2alpha1(crd)
	delete(plain.Annotations, noticeAnnotation)
	delete(plain.Annotations, injectAnnotation)
	return plain
}

// errNotYet makes a Keeper wait without complaint.
var errNotYet = errors.New("the CA is not there yet")

// Keeper keeps v2alpha1 and its conversion in the installed CRD. Every replica
// derives the same result, and writes only a difference, so none needs to lead.
type Keeper struct {
	client       *Client
	injectCAFrom string
	// route returns the route to write, given the one that the CRD has.
	route func(ctx context.Context, current Route) (Route, error)
}

// ServiceKeeper routes conversion through a Service. bundle turns the CRD's caBundle into the
// one to write, and must return an adequate one unchanged. Without it, cert-manager injects.
func (c *Client) ServiceKeeper(service Route, injectCAFrom string, bundle func(current []byte) ([]byte, error)) *Keeper {
	return &Keeper{client: c, injectCAFrom: injectCAFrom, route: func(_ context.Context, current Route) (route Route, err error) {
		route = service
		if current.Service != nil {
			route.CABundle = current.CABundle
		}
		if bundle != nil {
			if route.CABundle, err = bundle(route.CABundle); err == nil && len(route.CABundle) == 0 {
				err = errNotYet
			}
		}
		return route, err
	}}
}

// Check refuses, before anything is written, an installed CRD that cannot get a second version.
func (k *Keeper) Check(ctx context.Context) error {
	crd, err := k.client.CRD(ctx, api.CRDName)
	if apierrors.IsNotFound(err) {
		slog.Warn("the operator's CRD is not installed yet: v2alpha1 will be added once it is")
		return nil
	}
	if err == nil {
		_, err = conversion.WithV2alpha1(crd, Route{})
	}
	return err
}

// Run keeps the CRD until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	crd := follow.Object{Resource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), Name: api.CRDName}
	return follow.Run(ctx, "keeping v2alpha1 in the CRD", k.client.metadata, []follow.Object{crd}, func(ctx context.Context) (time.Duration, error) {
		// A decoded CRD and its copies take more memory than the idle server, and this runs rarely.
		defer debug.FreeOSMemory()
		switch err := k.sync(ctx); {
		case errors.Is(err, errNotYet):
			return 2 * pollInterval, nil
		case apierrors.IsNotFound(err):
			return keeperResync, nil
		default:
			return keeperResync, err
		}
	})
}

func (k *Keeper) sync(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd, err := k.client.CRD(ctx, api.CRDName)
		if err != nil || isRetired(crd) || crd.DeletionTimestamp != nil {
			return err
		}
		route, err := k.route(ctx, conversion.WebhookOf(crd))
		if err != nil {
			return err
		}
		wanted, err := twoVersionCRD(crd, route, k.injectCAFrom)
		if err != nil || sameButForDescriptions(crd, wanted) {
			return err
		}
		if _, err = k.client.crds.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: fieldManager}); err == nil {
			slog.Info("v2alpha1 and its conversion written to the CRD")
		}
		return err
	})
}

func isRetired(crd *conversion.CRD) bool { return crd.Annotations[RetiredAnnotation] != "" }

// "webhook crd" trims descriptions, and a CRD applied from its output must not be fought over.
func sameButForDescriptions(a, b *conversion.CRD) bool {
	bare := func(crd *conversion.CRD) apiextensionsv1.CustomResourceDefinitionSpec {
		spec := *crd.Spec.DeepCopy()
		slices.SortFunc(spec.Versions, compareVersions)
		for _, version := range spec.Versions {
			if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				conversion.TrimDescriptions(version.Schema.OpenAPIV3Schema, -1)
			}
		}
		return spec
	}
	return a.Annotations[injectAnnotation] == b.Annotations[injectAnnotation] && equality.Semantic.DeepEqual(bare(a), bare(b))
}
