package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

// getTimeout limits each read, unless --request-timeout is longer.
const getTimeout = 10 * time.Second

// Live is the state that the user may read from an API server.
type Live struct {
	*live.Reader
	Client *kube.Client
	unseen []string
}

// NewLive makes no request yet.
func NewLive(client *kube.Client) (*Live, error) {
	reader, err := live.NewReader(client)
	if err != nil {
		return nil, err
	}
	return &Live{Reader: reader, Client: client}, nil
}

func (l *Live) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, max(getTimeout, l.Client.Config.Timeout))
}

// CRD returns the installed CRD, or the built-in one if that cannot be read.
func (l *Live) CRD(ctx context.Context) (*conversion.CRD, error) {
	ctx, cancel := l.limit(ctx)
	defer cancel()
	installed, err := l.Client.CRD(ctx, api.CRDName)
	if err != nil {
		l.note("the CRD, so the CRD of operator v0.2.15 was used instead", err)
		return schema.BuiltinCRD()
	}
	return installed, nil
}

// Stored implements State.
func (l *Live) Stored(ctx context.Context, namespace, name string) (*rawjson.Resource, error) {
	return l.Cluster(ctx, namespace, name, "it was checked as new")
}

// Cluster returns a stored cluster, or nil if none exists. If the read fails, Cluster records a note that ends in
// instead.
func (l *Live) Cluster(ctx context.Context, namespace, name, instead string) (*rawjson.Resource, error) {
	stored, err := l.get(ctx, kube.Clusters(api.V1beta1), namespace, name)
	if err != nil {
		l.note(fmt.Sprintf("whether %s/%s exists, so %s", namespace, name, instead), err)
	}
	if stored == nil {
		return nil, err
	}
	return resourceOf(stored)
}

// solrCloud returns nil if the SolrCloud does not exist or cannot be read.
func (l *Live) solrCloud(ctx context.Context, namespace, name string) *unstructured.Unstructured {
	stored, err := l.get(ctx, solr.GroupVersionResource, namespace, name)
	if err != nil {
		l.note(fmt.Sprintf("the SolrCloud %s/%s, so its manifest was taken to replace it", namespace, name), err)
	}
	return stored
}

// get returns nil for an object that does not exist.
func (l *Live) get(
	ctx context.Context, resource kubeschema.GroupVersionResource, namespace, name string,
) (*unstructured.Unstructured, error) {
	if len(kubevalidation.IsDNS1123Label(namespace)) > 0 || len(kubevalidation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	ctx, cancel := l.limit(ctx)
	defer cancel()
	stored, err := l.Client.Objects.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	return stored, kube.IgnoreNotFound(err)
}

func (l *Live) note(what string, err error) {
	l.unseen = append(l.unseen, what+": "+kube.Reason(err))
}

// Unseen implements State.
func (l *Live) Unseen() []string { return slices.Concat(l.unseen, l.Reader.Unseen()) }
