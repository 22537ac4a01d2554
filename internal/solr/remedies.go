package solr

import "strings"

// remedies replaces what a SolrCloud cannot express, or what means something else there. Paths are still the cluster's.
var remedies = strings.NewReplacer(
	`keep "persistence", or create a new cluster`, "keep the disks with spec.persistence, or create a new SolrCloud",
	`keep "ephemeral", or create a new cluster`, "stay without disks with spec.ephemeral: {}, or create a new SolrCloud",
	"create a new cluster", "create a new SolrCloud",
	"move to a new cluster", "move to a new SolrCloud",
	"move to a cluster with persistent storage", "move to a SolrCloud with spec.persistence",
	"rename that budget or the cluster", "rename that budget or the SolrCloud",
	" (the default), so this", ", so this",
	"change this one, or that one in spec.ports", "change this one, since Solr fixes ZooKeeper's ports",
	"from metadata.finalizers", "from the ZookeeperCluster's finalizers",
	"until status.metaRootCreated", "until the ZookeeperCluster's status.metaRootCreated",
	"until the Upgrading condition", "until the ZookeeperCluster's Upgrading condition",
	"the operator cannot decode", "the Solr operator cannot decode",
	"stop reconciling every cluster", "stop reconciling every SolrCloud",
	"would hang the operator", "would hang the Solr operator",
	"the pods' annotations in the owner (zookeeperPodPolicy.annotations in a SolrCloud)", "spec.pod.annotations",
	`at most 50 lower-case letters, digits and hyphens, with no dot: the operator appends "-admin-server"`,
	`at most 30 lower-case letters, digits and hyphens, with no dot: the operators append "-solrcloud-zookeeper-admin-server"`,
)

func (d *Cluster) reword(message string) string { return remedies.Replace(message) }
