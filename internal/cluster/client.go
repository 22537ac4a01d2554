// Package cluster is what talks to the API server: registration, upkeep of the CRD, and migration.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
)

const (
	fieldManager   = "zookeeper-webhook"
	connectTimeout = 10 * time.Second
	pollInterval   = 100 * time.Millisecond
)

// Client reaches one cluster.
type Client struct {
	Config *rest.Config
	// Namespace is the kubeconfig's, or the pod's own.
	Namespace string

	// The whole clientset would add megabytes to the binary.
	admission     admissionclient.AdmissionregistrationV1Interface
	authorization authorizationclient.AuthorizationV1Interface
	discovery     *discovery.DiscoveryClient
	crds          crdclient.CustomResourceDefinitionInterface
	objects       dynamic.Interface
	metadata      metadata.Interface
}

// NewClient makes no request yet.
func NewClient(config *rest.Config, namespace string) (*Client, error) {
	config = rest.CopyConfig(config)
	// The API server's own priority and fairness does the throttling.
	config.QPS, config.UserAgent, config.WarningHandler = -1, fieldManager, rest.NoWarnings{}
	admission, admissionErr := admissionclient.NewForConfig(config)
	authorization, authorizationErr := authorizationclient.NewForConfig(config)
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	extensions, crdErr := crdclient.NewForConfig(config)
	objects, dynamicErr := dynamic.NewForConfig(config)
	partial, metadataErr := metadata.NewForConfig(config)
	if err := cmp.Or(admissionErr, authorizationErr, discoveryErr, crdErr, dynamicErr, metadataErr); err != nil {
		return nil, err
	}
	return &Client{config, namespace, admission, authorization, discoverer, extensions.CustomResourceDefinitions(), objects, partial}, nil
}

// Release returns the Kubernetes release whose rules the cluster applies, such as 1.34.
func (c *Client) Release(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot reach the API server at %s: %w", c.Config.Host, err)
	}
	if info.EmulationMinor != "" {
		return info.EmulationMajor + "." + strings.TrimSuffix(info.EmulationMinor, "+"), nil
	}
	return info.GitVersion, nil
}

// CRD reads one CRD.
func (c *Client) CRD(ctx context.Context, name string) (*conversion.CRD, error) {
	crd, err := c.crds.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && name == api.CRDName {
		return nil, fmt.Errorf("%w: install the ZooKeeper operator, or its CRD, first", err)
	}
	return crd, err
}

func clusters(version api.Version) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: api.Group, Version: string(version), Resource: api.Resource}
}
