// Package admission is the one pipeline that every verdict comes from, for ZookeeperClusters and for SolrClouds.
// A write, a deletion and the inspection of a stored cluster each have their own methods.
package admission

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Reviewer applies defaults and rules. Goroutines may share it.
type Reviewer struct {
	Policy validation.Policy
	// Image is the default for clusters that name none.
	Image defaulting.ImageSource
	// ImageBases lists the custom images that are checked like a known image.
	ImageBases images.Bases
	// Operator returns the installed operator. If it is nil, the operator is Pravega's.
	Operator func() operator.Variant
	// State reads the other objects of the Kubernetes cluster. It is nil if they are unknown.
	State state.Source
	// Members asks the running members, for an inspection and for a plan. It is nil in the webhook.
	Members ensemble.Source
	// Schema returns the CRD's schema. It is nil if the schema is unknown.
	Schema func() (*schema.Schema, error)
}

// identify sets what is known about a cluster's operator and image. The operator chooses any part of the image that
// neither the spec nor the defaults name. For a fork, only the image's publisher may be known.
func (r *Reviewer) identify(c *cluster.Cluster) {
	if r.Operator != nil {
		c.Operator = r.Operator()
	}
	defaults := r.Image.Current()
	c.LeavesToOperator.Repository = c.Written.Image.Repository == "" && defaults.Repository == ""
	c.LeavesToOperator.Tag = c.Written.Image.Tag == "" && defaults.Tag == ""
	repository, tag := c.Spec.Image.Repository, c.Spec.Image.Tag
	if c.LeavesToOperator.Repository {
		repository = ""
		if c.Operator.Images != nil {
			repository = c.Operator.Images.Repositories[0]
		}
	}
	if c.LeavesToOperator.Tag {
		tag = c.Operator.Tag
	}
	c.Image = r.ImageBases.Identify(repository, tag)
}

func (r *Reviewer) read(ctx context.Context, query state.Query) *state.Snapshot {
	if r.State == nil || query.IsEmpty() {
		return nil
	}
	return r.State.Read(ctx, query)
}

// askMembers returns what a cluster's members say, or nil. snapshot tells whether there are any.
func (r *Reviewer) askMembers(ctx context.Context, running *cluster.Cluster, snapshot *state.Snapshot) *ensemble.Ensemble {
	if r.Members == nil || state.Pods.Count(snapshot) == 0 && !state.Pods.Failed(snapshot) {
		return nil
	}
	return r.Members.Ask(ctx, ensemble.Target{
		Namespace: running.Namespace, Name: running.Name, PodsAreUnreadable: state.Pods.Failed(snapshot),
		ClientPort: running.ZookeeperPorts().Client, MaxClientCnxns: running.Spec.Conf.MaxClientCnxns,
		IsSilentWithoutQuorum: running.IsSilentWithoutQuorum(),
	})
}
