// Package cluster is a ZookeeperCluster as the rules see it: decoded, with the operator's defaults and children.
package cluster

import (
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Cluster is one object as the operator sees it: decoded and defaulted. It caches what it derives, such as its
// children, so only one goroutine may use it.
type Cluster struct {
	*decoding.Object
	// Written is the spec before the operator's defaults. It shares maps and lists with Spec.
	Written v1beta1.ZookeeperClusterSpec
	// Raw is the object as it was sent.
	Raw *rawjson.Resource
	// State is what is known about the other objects in the Kubernetes cluster, or nil.
	State *state.Snapshot
	// Ensemble is what the running members say, or nil. Only commands ask them.
	Ensemble *ensemble.Ensemble
	// Operator is the installed operator, as its CRD identifies it.
	Operator operator.Variant
	// Image is what is known about the members' image.
	Image images.Image
	// SolrSpelling is nil unless the cluster is made for a SolrCloud that Helm 4 may apply.
	SolrSpelling *Spelling
	// LeavesToOperator marks the parts of the image that neither the spec nor the webhook's default names.
	LeavesToOperator struct{ Repository, Tag bool }

	// The remaining fields are computed on first use. member depends on Image, and admittedPod on State.
	*derived
	member      *zookeeper.Member
	admittedPod *corev1.Pod
}

// derived caches what is the same forevery copy of a Cluster.
type derived struct {
	sections        rawjson.Object
	children        *operator.Children
	problems        *children.Problems
	statefulSet     *appsv1.StatefulSet
	sentPod         *corev1.Pod
	replacesMembers *bool
}

var specField, statusField = fieldpath.Parse("spec"), fieldpath.Parse("status")

// New decodes a v1beta1 object, and applies the operator's defaults. Nil yields nil.
func New(object *rawjson.Resource) *Cluster {
	if object == nil {
		return nil
	}
	c := &Cluster{Object: decoding.Decode(object), Raw: object, derived: &derived{}}
	c.Written = c.Spec
	if c.Spec.Persistence != nil {
		c.Written.Persistence = new(*c.Spec.Persistence)
	}
	c.WithDefaults()
	return c
}

// Spelling is the JSON of a spec as its author wrote it, and as an operator writes it back from its Go types.
type Spelling struct{ Written, Rewritten []byte }

// AssumeImage fills in the parts of the image that an update leaves out, from the default repository and tag. Where a
// default is unknown, and so empty, it keeps the old value, so that no rule sees a change.
func (c *Cluster) AssumeImage(repository, tag string, old *Cluster) {
	assume := func(name string, part *string, written, fallback, was string) {
		switch {
		case written != "":
		case fallback == "":
			*part = was
		case !c.Has("image", name):
			// An empty string gets no default from the webhook, and so the operator's own.
			*part = fallback
		}
	}
	assume("repository", &c.Spec.Image.Repository, c.Written.Image.Repository, repository, old.Spec.Image.Repository)
	assume("tag", &c.Spec.Image.Tag, c.Written.Image.Tag, tag, old.Spec.Image.Tag)
}

// Has reports whether the manifest sets a field below spec. A Go zero value cannot show that.
func (c *Cluster) Has(name string, below ...string) bool {
	if c.sections == nil {
		c.sections = rawjson.Members(c.Raw.Spec)
	}
	return c.sections.Get(name, below...) != nil
}

// IsWhole reports whether all at and below a path was decoded.
func (c *Cluster) IsWhole(path fieldpath.Path) bool {
	return !slices.ContainsFunc(c.Gaps, func(gap decoding.Gap) bool {
		return gap.Field.HasPrefix(path) || path.HasPrefix(gap.Field)
	})
}

// Children returns the objects that the operator would create.
func (c *Cluster) Children() *operator.Children {
	if c.children == nil {
		c.children = operator.Render(&c.ZookeeperCluster)
	}
	return c.children
}

// Problems returns what Kubernetes would say about the children.
func (c *Cluster) Problems() *children.Problems {
	if c.problems == nil {
		c.problems = new(children.Validate(&c.ZookeeperCluster, c.Children()))
	}
	return c.problems
}

var envField = fieldpath.Parse("spec.pod.env")

// Member returns what the ZooKeeper container starts with.
func (c *Cluster) Member() *zookeeper.Member {
	if c.member == nil {
		c.member = zookeeper.NewMember(&c.Spec, c.IsWhole(envField), c.Image.Launcher())
	}
	return c.member
}

// IsSilentWithoutQuorum reports whether a member that has no quorum closes every connection without an answer.
func (c *Cluster) IsSilentWithoutQuorum() bool {
	return c.Image.NettyNeedsQuorum() && c.Member().UsesNetty()
}

// WithImage returns a copy of the cluster whose members run another image.
func (c *Cluster) WithImage(image images.Image) *Cluster {
	copied := *c
	copied.Image, copied.member = image, nil
	return &copied
}

// WithState returns a copy of the cluster in another state.
func (c *Cluster) WithState(snapshot *state.Snapshot) *Cluster {
	copied := *c
	copied.State, copied.admittedPod = snapshot, nil
	return &copied
}

// WithEnsemble returns a copy of the cluster with other answers from its members.
func (c *Cluster) WithEnsemble(answers *ensemble.Ensemble) *Cluster {
	copied := *c
	copied.Ensemble = answers
	return &copied
}

// IsEphemeral reports whether the members have no PVCs.
func (c *Cluster) IsEphemeral() bool { return operator.IsEphemeral(c.Spec.StorageType) }

// PVC returns the members' PVC, or nil if they have none.
func (c *Cluster) PVC() *corev1.PersistentVolumeClaimSpec {
	if c.IsEphemeral() {
		return nil
	}
	return &c.Spec.Persistence.PersistentVolumeClaimSpec
}

// NeverRan reports whether the status shows no member, and the spec could not have made one.
func (c *Cluster) NeverRan() bool {
	status := &c.Status
	members := int(status.Replicas) + int(status.ReadyReplicas) + len(status.Members.Ready) + len(status.Members.Unready)
	if members > 0 || status.MetaRootCreated || status.CurrentVersion != "" || !c.IsWhole(statusField) {
		return false
	}
	if len(c.Gaps) > 0 {
		return slices.ContainsFunc(c.Gaps, func(gap decoding.Gap) bool { return gap.Cause != decoding.TooLarge })
	}
	return c.Problems().NoPods
}

// IsPartial reports whether any part of the spec was left out in decoding, so that the children are unknown.
func (c *Cluster) IsPartial() bool { return !c.IsWhole(specField) }

// Kubectl returns a command in the cluster's namespace.
func (c *Cluster) Kubectl(verb string, objects ...string) string {
	if c.Metadata.NamesNamespace {
		verb += " -n " + c.Namespace
	}
	return "kubectl " + verb + " " + strings.Join(objects, " ")
}

// ZkCli returns the command that starts ZooKeeper's client inside a member. It drops the server's
// JVM options, since the client would die on an initial heap above its own maximum, or on a port in use.
func (c *Cluster) ZkCli() string {
	dropped := []string{"JVMFLAGS"}
	for _, name := range zookeeper.EveryJVMsVariables {
		if c.Member().Env.Get(name).Index >= 0 {
			dropped = append(dropped, name)
		}
	}
	return "env -u " + strings.Join(dropped, " -u ") + " zkCli.sh"
}
