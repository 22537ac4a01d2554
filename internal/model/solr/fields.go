package solr

import (
	"maps"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster/decoding"
)

const podPolicy = "zookeeperPodPolicy"

// Provided is the place of the block in a SolrCloud.
var Provided = fieldpath.Parse("spec.zookeeperRef.provided")

var (
	specField        = fieldpath.Parse("spec")
	nameField        = fieldpath.Parse("metadata.name")
	ownLabelsField   = fieldpath.Parse("metadata.labels")
	annotationsField = fieldpath.Parse("metadata.annotations")
	namespaceField   = fieldpath.Parse("metadata.namespace")
	podLabelsField   = fieldpath.Parse("spec.pod.labels")
	pullSecretsField = fieldpath.Parse("spec.pod.imagePullSecrets")
	// pullSecretField is below Provided.
	pullSecretField = fieldpath.Parse("image.imagePullSecret")
)

// clusterName returns what the cluster calls a field of the provided block.
func clusterName(provided string) string {
	if provided == podPolicy {
		return "pod"
	}
	return provided
}

var aclFields = []string{"acl", "readOnlyAcl"}

// isSolrsOwn reports whether a path below Provided says how Solr connects, and so reaches no cluster.
func isSolrsOwn(path fieldpath.Path) bool {
	return len(path) > 0 && (path[0].Name == "chroot" || slices.Contains(aclFields, path[0].Name))
}

// Field maps a field of the cluster to the SolrCloud's field that decides it, which the manifest may leave out. What no
// field decides, such as the ports, maps to the provided block.
func (d *Cluster) Field(path fieldpath.Path) fieldpath.Path {
	c := d.cloud
	rest, inSpec := path.Cut(specField)
	switch {
	case path.Equal(nameField):
		return c.nameField()
	case path.HasPrefix(annotationsField), path.Equal(namespaceField), path.Equal(ownLabelsField):
		return path
	case path.HasPrefix(ownLabelsField):
		return c.inheritedLabelField(path.Last().Name)
	case !inSpec || len(rest) == 0:
		return Provided
	}
	switch rest[0].Name {
	case "ports", "domainName", "triggerRollingRestart":
		return Provided
	case "kubernetesClusterDomain":
		return specField.Child("solrAddressability", "kubeDomain")
	case "storageType":
		return c.storageField()
	case "labels":
		return d.labelsField(rest[1:])
	case "pod":
		return c.podField(path)
	default:
		return Provided.Join(rest)
	}
}

func (c *Cloud) nameField() fieldpath.Path {
	if c.metadata.Get("generateName") != nil && c.metadata.Get("name") == nil {
		return nameField.Parent().Child("generateName")
	}
	return nameField
}

// storageField follows the generator, which falls back on the kind of storage that Solr has itself.
func (c *Cloud) storageField() fieldpath.Path {
	switch {
	case c.zookeeper().Persistence != nil:
		return Provided.Child("persistence")
	case c.zookeeper().Ephemeral != nil:
		return Provided.Child("ephemeral")
	case c.typed.Spec.StorageOptions.PersistentStorage != nil:
		return specField.Child("dataStorage", "persistent")
	default:
		return Provided
	}
}

func (c *Cloud) podField(path fieldpath.Path) fieldpath.Path {
	pod := &c.zookeeper().ZookeeperPod
	if key, ok := path.Cut(podLabelsField); ok && len(key) > 0 && isNameLabel(key[0].Name) {
		if _, written := pod.Labels[key[0].Name]; !written {
			return c.nameField()
		}
	}
	if path.HasPrefix(pullSecretsField) && slices.ContainsFunc(c.gaps, isPullSecret) {
		return Provided.Join(pullSecretField)
	}
	if path.HasPrefix(pullSecretsField) && c.zookeeper().Image.ImagePullSecret != "" {
		// The generator appends the image's secret to the list.
		if index, _, _ := path.CutItem(pullSecretsField); index == len(pod.ImagePullSecrets) {
			return Provided.Join(pullSecretField)
		}
	}
	return Provided.Child(podPolicy).Join(path[2:])
}

func isPullSecret(gap decoding.Gap) bool { return gap.Field[1:].Equal(pullSecretField) }

func isNameLabel(key string) bool { return key == "app" || key == "release" || key == "solr-cloud" }

// labelsField decides whether a label comes from the provided block or from the SolrCloud's own labels.
func (d *Cluster) labelsField(key fieldpath.Path) fieldpath.Path {
	c, own := d.cloud, Provided.Child("labels")
	if len(key) > 0 {
		_, written := c.zookeeper().Labels[key[0].Name]
		_, inherited := c.typed.Labels[key[0].Name]
		inherited = inherited || d.onceInherited(key[0].Name)
		if written || !inherited && !isNameLabel(key[0].Name) && len(c.labelGaps) == 0 {
			return own.Join(key)
		}
		return c.inheritedLabelField(key[0].Name)
	}
	if len(c.labelGaps) > 0 || d.changesInheritedLabel() {
		return ownLabelsField
	}
	return own
}

// onceInherited reports whether a label came from the SolrCloud, even if the SolrCloud no longer has it.
func (d *Cluster) onceInherited(key string) bool {
	if d.before == nil {
		return false
	}
	_, had := d.before.Labels[key]
	return had
}

func (c *Cloud) inheritedLabelField(key string) fieldpath.Path {
	if _, written := c.typed.Labels[key]; key == "solr-cloud" || isNameLabel(key) && !written {
		return c.nameField()
	}
	return ownLabelsField.Key(key)
}

// changesInheritedLabel reports whether an update gives the members other labels because the SolrCloud's own differ.
func (d *Cluster) changesInheritedLabel() bool {
	if d.before == nil {
		return false
	}
	was, now := d.before.Spec.Labels, d.after.Spec.Labels
	// Solr never removes a label from the cluster's metadata, so after has all that were ever inherited.
	return slices.ContainsFunc(slices.Collect(maps.Keys(d.after.Labels)), func(key string) bool {
		_, written := d.cloud.zookeeper().Labels[key]
		oldValue, had := was[key]
		newValue, has := now[key]
		return !written && (had != has || oldValue != newValue)
	})
}

// WithinProvided shortens a path below the provided block to start there. It leaves any other path alone.
func WithinProvided(path fieldpath.Path) fieldpath.Path {
	if rest, ok := path.Cut(Provided); ok && len(rest) > 0 {
		return rest
	}
	return path
}
