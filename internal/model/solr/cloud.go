// Package solr works out the ZookeeperCluster that the Solr operator makes for a SolrCloud, with that operator's
// own code, and says what is wrong with the cluster in the SolrCloud's terms. It is pure.
package solr

import (
	"cmp"
	"encoding/json"
	"slices"

	solrv1beta1 "github.com/apache/solr-operator/api/v1beta1"
	"github.com/apache/solr-operator/controllers/util"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// The Solr operator's resource.
const (
	Group      = "solr.apache.org"
	Version    = "v1beta1"
	APIVersion = Group + "/" + Version
	Kind       = "SolrCloud"
	Resource   = "solrclouds"
)

// GroupVersionResource is the resource of SolrClouds.
var GroupVersionResource = schema.GroupVersionResource{Group: Group, Version: Version, Resource: Resource}

// Cloud holds the parts of a SolrCloud that its ZooKeeper depends on.
type Cloud struct {
	metadata rawjson.Object
	spec     rawjson.Object
	// provided is the block as it was written, or nil.
	provided jsontext.Value
	// typed is the decoded SolrCloud, with the defaults of Solr's schema and operator.
	typed solrv1beta1.SolrCloud
	// gaps and labelGaps list what could not be decoded from the provided block, and from the SolrCloud's labels.
	gaps, labelGaps []decoding.Gap
}

var (
	decodeProvided = decoding.Section[solrv1beta1.ZookeeperSpec]("provided")
	decodeLabels   = decoding.Section[map[string]string]("labels")
)

// Read decodes a SolrCloud at a bounded cost. It returns nil for nil, and for a SolrCloud that connects to an external
// ZooKeeper. With no zookeeperRef at all, Solr provides one.
func Read(object *rawjson.Resource) *Cloud {
	if object == nil {
		return nil
	}
	spec := rawjson.Members(object.Spec)
	reference := spec.Get("zookeeperRef")
	if !isObjectOrAbsent(object.Spec) || !isObjectOrAbsent(reference) ||
		rawjson.Lookup(reference, "connectionInfo") != nil {
		return nil
	}
	c := &Cloud{metadata: object.Metadata, spec: spec, provided: rawjson.Lookup(reference, "provided")}
	c.typed.Name = object.Name()
	if c.typed.Name == "" {
		c.typed.Name = decoding.StandInName(rawjson.String(c.metadata.Get("generateName")))
	}
	c.typed.Namespace = rawjson.String(c.metadata.Get("namespace"))
	c.typed.Labels, c.labelGaps = decodeLabels(c.metadata.Get("labels"))
	c.typed.Spec.SolrAddressability.KubeDomain = rawjson.String(spec.Get("solrAddressability", "kubeDomain"))
	if spec.Get("dataStorage", "persistent").Kind() == '{' {
		c.typed.Spec.StorageOptions.PersistentStorage = &solrv1beta1.SolrPersistentDataStorageOptions{}
	}
	provided, gaps := decodeProvided(c.provided)
	applySchemaDefaults(&provided)
	provided.WithDefaults()
	c.typed.Spec.ZookeeperRef = &solrv1beta1.ZookeeperRef{ProvidedZookeeper: &provided}
	c.gaps = slices.DeleteFunc(gaps, func(gap decoding.Gap) bool { return isSolrsOwn(gap.Field[1:]) })
	return c
}

func isObjectOrAbsent(value jsontext.Value) bool { return value == nil || value.Kind() == '{' }

// ClusterName returns the name of the ZookeeperCluster, which is in the SolrCloud's namespace.
func (c *Cloud) ClusterName() string { return c.typed.ProvidedZookeeperName() }

// ClusterOf returns the name of the ZookeeperCluster of a SolrCloud of that name.
func ClusterOf(name string) string {
	var cloud solrv1beta1.SolrCloud
	cloud.Name = name
	return cloud.ProvidedZookeeperName()
}

// MakesSameCluster reports whether Solr generates the same cluster as for old, which may be nil. This is true when Solr's
// operator only writes its defaults into a SolrCloud, or reformats the values.
func (c *Cloud) MakesSameCluster(old *Cloud) bool {
	sameGap := func(a, b decoding.Gap) bool { return a.Content == b.Content && a.Field.Equal(b.Field) }
	return old != nil && slices.EqualFunc(c.gaps, old.gaps, sameGap) &&
		slices.EqualFunc(c.labelGaps, old.labelGaps, sameGap) &&
		equality.Semantic.DeepEqual(c.generate().Spec, old.generate().Spec)
}

// ACLsAddedTo names the provided block's ACL fields that old, which may be nil, lacks.
func (c *Cloud) ACLsAddedTo(old *Cloud) (names []string) {
	for _, name := range aclFields {
		if rawjson.Lookup(c.provided, name) != nil && (old == nil || rawjson.Lookup(old.provided, name) == nil) {
			names = append(names, name)
		}
	}
	return names
}

// Spelling returns the provided block, under the names that a cluster has for its fields. It is empty for nil.
func (c *Cloud) Spelling() *cluster.Spelling {
	if c == nil || len(c.gaps) > 0 {
		return &cluster.Spelling{}
	}
	renamed := func(block jsontext.Value) []byte {
		fields := rawjson.Members(block)
		return fields.With(fields.Get(podPolicy), clusterName(podPolicy)).With(nil, podPolicy).JSON()
	}
	provided, _ := decodeProvided(c.provided)
	// API types always encode.
	encoded, _ := json.Marshal(provided)
	return &cluster.Spelling{Written: renamed(c.provided), Rewritten: renamed(encoded)}
}

func (c *Cloud) zookeeper() *solrv1beta1.ZookeeperSpec {
	return c.typed.Spec.ZookeeperRef.ProvidedZookeeper
}

func (c *Cloud) generate() *v1beta1.ZookeeperCluster {
	// The generator writes its defaults into the maps that it is given.
	return util.GenerateZookeeperCluster(&c.typed, c.zookeeper().DeepCopy())
}

// applySchemaDefaults does what the API server does to a SolrCloud before Solr's operator sees it.
// The schema's other defaults are the same as the operators' defaults.
func applySchemaDefaults(provided *solrv1beta1.ZookeeperSpec) {
	for _, container := range slices.Concat(provided.Containers, provided.InitContainers) {
		for i := range container.Ports {
			container.Ports[i].Protocol = cmp.Or(container.Ports[i].Protocol, corev1.ProtocolTCP)
		}
		for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
			if probe != nil && probe.GRPC != nil {
				probe.GRPC.Service = cmp.Or(probe.GRPC.Service, new(""))
			}
		}
	}
	for _, volume := range provided.Volumes {
		defaultVolume(volume.VolumeSource)
	}
}

func defaultVolume(source corev1.VolumeSource) {
	if disk := source.AzureDisk; disk != nil {
		disk.FSType = cmp.Or(disk.FSType, new("ext4"))
		disk.ReadOnly = cmp.Or(disk.ReadOnly, new(false))
	}
	if iscsi := source.ISCSI; iscsi != nil {
		iscsi.ISCSIInterface = cmp.Or(iscsi.ISCSIInterface, "default")
	}
	if rbd := source.RBD; rbd != nil {
		rbd.Keyring = cmp.Or(rbd.Keyring, "/etc/ceph/keyring")
		rbd.RBDPool = cmp.Or(rbd.RBDPool, "rbd")
		rbd.RadosUser = cmp.Or(rbd.RadosUser, "admin")
	}
	if scaleIO := source.ScaleIO; scaleIO != nil {
		scaleIO.FSType = cmp.Or(scaleIO.FSType, "xfs")
		scaleIO.StorageMode = cmp.Or(scaleIO.StorageMode, "ThinProvisioned")
	}
}
