package crd

import (
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

// handOverAnnotation on the CRD names the Service, as NAMESPACE/NAME, that is to take over the conversion.
const handOverAnnotation = "webhook.zookeeper.pravega.io/hand-over-to"

// errNoCAYet makes a Keeper retry without logging an error.
var errNoCAYet = errors.New("the CA is not there yet")

// Install is a webhook that the API server reaches through a Service.
type Install struct {
	Namespace, Service string
	Port               int32
	// InjectCAFrom names the Certificate from which cert-manager fills in the caBundle, or is empty.
	InjectCAFrom string
	// Bundle returns the caBundle to write, given the CRD's current one. It must not change a caBundle that is up to date.
	// Bundle is nil with cert-manager.
	Bundle func(current []byte) ([]byte, error)
}

// Converts reports whether the CRD's conversion goes to this install.
func (i Install) Converts(crd *conversion.CRD) bool {
	service := conversion.WebhookOf(crd).Service
	return service != nil && service.Namespace == i.Namespace && service.Name == i.Service
}

// Manage is the Change that adds v2alpha1, converted by this install, unless another install came first.
func (i Install) Manage(crd *conversion.CRD) error {
	current := conversion.WebhookOf(crd)
	self := i.Namespace + "/" + i.Service
	handedOver := crd.Annotations[handOverAnnotation] == self
	if handedOver {
		delete(crd.Annotations, handOverAnnotation)
	}

	route := i.route()
	switch {
	case i.Converts(crd):
		route.CABundle = current.CABundle
	case current.Service != nil && !handedOver:
		return &TakenError{
			By: fmt.Sprintf("the install behind the Service %s/%s", current.Service.Namespace, current.Service.Name),
			Remedy: fmt.Sprintf("if that one is gone, or this one is to replace it, run: kubectl annotate --overwrite crd %s %s=%s",
				api.CRDName, handOverAnnotation, self),
		}
	case current.Service != nil:
		// cert-manager would keep injecting the CA of the previous install.
		delete(crd.Annotations, injectAnnotation)
	}

	if err := i.updateBundle(&route); err != nil {
		return err
	}
	return AddV2alpha1(crd, route, i.InjectCAFrom)
}

// Inject is the Change that only keeps the caBundle current, in a CRD that someone else has pointed at this install.
func (i Install) Inject(crd *conversion.CRD) error {
	if !i.Converts(crd) {
		return nil
	}
	return i.updateBundle(crd.Spec.Conversion.Webhook.ClientConfig)
}

// route returns this install's Route, without a caBundle.
func (i Install) route() Route {
	return Route{Service: &apiextensionsv1.ServiceReference{Namespace: i.Namespace,
		Name: i.Service, Path: new("/convert"), Port: &i.Port}}
}

func (i Install) updateBundle(route *Route) (err error) {
	if i.Bundle == nil {
		return nil
	}
	route.CABundle, err = i.Bundle(route.CABundle)
	if err == nil && len(route.CABundle) == 0 {
		return errNoCAYet
	}
	return err
}
