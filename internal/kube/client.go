// Package kube is the client of the API server: connecting, paging, watching and checking permissions.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

const connectTimeout = 10 * time.Second

// Client reaches one API server.
type Client struct {
	Config *rest.Config
	// Namespace is the kubeconfig's, or the pod's own.
	Namespace string

	// The whole clientset would add megabytes to the binary.
	Admission     admissionclient.AdmissionregistrationV1Interface
	Authorization authorizationclient.AuthorizationV1Interface
	Discovery     *discovery.DiscoveryClient
	CRDs          crdclient.CustomResourceDefinitionInterface
	Objects       dynamic.Interface
	Metadata      metadata.Interface
}

// NewClient makes no request yet.
func NewClient(config *rest.Config, namespace string) (*Client, error) {
	config = rest.CopyConfig(config)
	// The API server's own priority and fairness does the throttling.
	config.QPS = -1
	config.UserAgent = FieldManager
	config.WarningHandler = rest.NoWarnings{}

	admission, admissionErr := admissionclient.NewForConfig(config)
	authorization, authorizationErr := authorizationclient.NewForConfig(config)
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	extensions, crdErr := crdclient.NewForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	partial, metadataErr := metadata.NewForConfig(config)
	// The clients fail for the same reasons, so the first error is enough.
	if err := cmp.Or(admissionErr, authorizationErr, discoveryErr, crdErr, objectsErr, metadataErr); err != nil {
		return nil, err
	}
	return &Client{
		Config:        config,
		Namespace:     namespace,
		Admission:     admission,
		Authorization: authorization,
		Discovery:     discoverer,
		CRDs:          extensions.CustomResourceDefinitions(),
		Objects:       objects,
		Metadata:      partial,
	}, nil
}

// Release returns the Kubernetes release whose rules the API server applies, such as 1.34.
func (c *Client) Release(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, max(connectTimeout, c.Config.Timeout))
	defer cancel()
	info, err := c.Discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot reach the API server at %s: %w", c.Config.Host, err)
	}
	if info.EmulationMinor != "" {
		return info.EmulationMajor + "." + strings.TrimSuffix(info.EmulationMinor, "+"), nil
	}
	return info.GitVersion, nil
}

// CRD reads one CRD.
func (c *Client) CRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, err := c.CRDs.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && name == api.CRDName {
		return nil, fmt.Errorf("%w: install the ZooKeeper operator, or its CRD, first", err)
	}
	return crd, err
}

// Clusters is the resource of ZookeeperClusters in one version.
func Clusters(version api.Version) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: api.Group, Version: string(version), Resource: api.Resource}
}

// IgnoreNotFound is for a request whose object need not exist.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// LacksRight reports whether a request has failed for its credentials, so that a retry cannot help.
func LacksRight(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

// Reason says in a few words why a request has failed.
func Reason(err error) string {
	const longest = 200
	if apierrors.IsForbidden(err) {
		return "forbidden"
	}
	return plaintext.Line(plaintext.Clip(err.Error(), longest))
}

// FieldManager names our writes in managedFields.
const FieldManager = "zookeeper-webhook"

// Disowned returns managedFields without our entries, and whether that changes anything. Whoever changes a field
// becomes its owner, and the real owner's next server-side apply would then conflict on it.
func Disowned(entries []metav1.ManagedFieldsEntry) (others []metav1.ManagedFieldsEntry, changed bool) {
	others = slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager
	})
	// With no entry left, the next apply would find every field owned by "before-first-apply".
	return others, len(others) > 0 && len(others) < len(entries)
}
