package solr

import (
	"regexp"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const fixedPorts = "Solr fixes ZooKeeper's ports"

// remedies pairs what a SolrCloud cannot express, or what means something else there, with what to say instead.
// Paths are still the cluster's.
var remedies = [][2]string{
	{`keep "persistence", or create a new cluster`, "keep the disks with spec.persistence, or create a new SolrCloud"},
	{`keep "ephemeral", or create a new cluster`, "stay without disks with spec.ephemeral: {}, or create a new SolrCloud"},
	{"remove it, or write storageType: ephemeral", "remove it, or remove spec.persistence"},
	{"create a new cluster", "create a new SolrCloud"},
	{"move to a new cluster", "move to a new SolrCloud"},
	{"move to a cluster with persistent storage", "move to a SolrCloud with spec.persistence"},
	{"rename that budget or the cluster", "rename that budget or the SolrCloud"},
	{" (the default), so this", ", so this"},
	{"change this one, or that one in spec.ports", "change this one, since " + fixedPorts},
	{`remove it and set the port "client" in spec.ports`, "remove it: " + fixedPorts},
	{`set the port "metrics" in spec.ports instead`, "remove it, since " + fixedPorts},
	{`set the port "admin-server" in spec.ports instead`, "remove it, since " + fixedPorts},
	{"with the annotation " + api.AllowAnnotation + ": child-refused, or with --rule", "with --rule"},
	{"from metadata.finalizers", "from the ZookeeperCluster's finalizers"},
	{"until status.metaRootCreated", "until the ZookeeperCluster's status.metaRootCreated"},
	{"until the Upgrading condition", "until the ZookeeperCluster's Upgrading condition"},
	{"the operator cannot decode", "the Solr operator cannot decode"},
	{"stop reconciling every cluster", "stop reconciling every SolrCloud"},
	{"would hang the operator", "would hang the Solr operator"},
	{"the pods' annotations in the owner (zookeeperPodPolicy.annotations in a SolrCloud)", "spec.pod.annotations"},
	{
		`at most 50 lower-case letters, digits and hyphens, with no dot: the operator appends "-admin-server"`,
		`at most 30 lower-case letters, digits and hyphens, with no dot: the operators append "-solrcloud-zookeeper-admin-server"`,
	},
}

const quotedText = `"(?:[^"\\]|\\.)*"`

// quotedOrRemedy matches a quoted text of the user's too, so that what is inside stays as it is.
var quotedOrRemedy, replacements = func() (*regexp.Regexp, map[string]string) {
	pattern, replacements := quotedText, map[string]string{}
	for _, pair := range remedies {
		pattern += "|" + regexp.QuoteMeta(pair[0])
		replacements[pair[0]] = pair[1]
	}
	return regexp.MustCompile(pattern), replacements
}()

func reword(message string) string {
	return quotedOrRemedy.ReplaceAllStringFunc(message, func(text string) string {
		if replacement, ok := replacements[text]; ok {
			return replacement
		}
		return text
	})
}

var claimField = fieldpath.Parse("spec.persistence.spec")

// messageOf returns what a finding about the cluster says to the SolrCloud's author.
func (d *Cluster) messageOf(f validation.Finding) string {
	switch {
	case f.Rule.ID == "claim-change-ignored" && f.Field.Equal(claimField) && d.withholdsClaimEdit:
		return "Solr does not pass this edit on, so no claim follows it, not even a new one: undo it, or create a new SolrCloud"
	case f.LiftedBy == validation.LiftedByAnnotation && f.Rule.Change == nil && !strings.Contains(d.ownAllow, f.Rule.ID):
		// A change rule only warns on the cluster, which has an owner. Any other would deny Solr's write.
		rest := strings.TrimPrefix(f.Message, f.LiftedBy.Notice())
		return f.LiftedBy.Notice() + "not on the " + api.Kind + ", to which Solr copies no annotation: " + reword(rest)
	default:
		return reword(f.Message)
	}
}
