package rules

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

const protect = api.ProtectLabel + "=true"

var protectLabelField = fieldpath.Parse("metadata.labels").Key(api.ProtectLabel)

var deletionLosesData = &validation.Rule{
	ID: "deletion-loses-data", Severity: validation.Warn, Deletion: findLostData,
	Consequence: "Deleting the cluster deletes its data too: its PVCs under reclaimPolicy Delete, or its ephemeral storage. " +
		"The webhook gives this warning on a deletion, in a dry run too. It never denies, even if the rule is set to deny.",
	Remedy: "To have such a deletion refused, put the label " + protect + " on the cluster or on its namespace. " +
		"For a SolrCloud, label the namespace.",
	Example: "spec: {persistence: {reclaimPolicy: Delete}}\n# Someone deletes this cluster.",
}

func findLostData(d cluster.Deletion, found *validation.Collector) {
	if !d.IsWhole(storageTypeField) || !d.IsWhole(reclaimField) {
		return
	}
	edit := d.Edit()
	// The operator's finalizer deletes the PVCs even if the pods are orphaned.
	for _, effect := range edit.Effects() {
		if effect.Type == operator.DeleteDisks && !edit.LosesEphemeralData() {
			found.Add(reclaimField, "%s with the %s, and all the data is lost", effect.Message, clusterKind)
		}
	}
	if edit.LosesEphemeralData() && !d.OrphansChildren {
		found.Add(storageTypeField, "the members have only ephemeral storage, so all the data is lost with the %s", clusterKind)
	}
}

// DeletionProtected predicts the API server's answer, so the plan reports it itself.
var DeletionProtected = &validation.Rule{
	ID: "deletion-protected", Severity: validation.Deny, AboutFiles: true,
	Consequence: "The cluster or its namespace has the label " + protect + ", so the API server refuses its deletion. " +
		"Only a plan applies this rule.",
	Remedy:  "Keep the manifest. Or remove the label in a separate edit, apply that, and delete the cluster afterwards.",
	Example: "metadata: {labels: {" + api.ProtectLabel + `: "true"}}` + "\n# A change removes this manifest.",
}

// RefusedDeletion returns the finding on a deletion that the label refuses, or nil. A SolrCloud's cluster is deleted by
// the garbage collector, which only a refusal of the SolrCloud's own deletion holds back.
func RefusedDeletion(p cluster.Protection, isSolrCloud bool) *validation.Finding {
	at, where := protectLabelField, "it"
	switch byItself := p.OnItself && !isSolrCloud; {
	case p.IsUnenforced, !byItself && !p.OnNamespace:
		return nil
	case !byItself:
		at, where = namespaceField, "its namespace"
	case p.OnNamespace:
		where = "it and on its namespace"
	}
	return &validation.Finding{
		Rule: DeletionProtected, Field: at,
		Problem: phrase.Of("the API server refuses this deletion, because of the label %s on %s", api.ProtectLabel, where),
		Remedy:  phrase.Of("first remove the label, in a separate edit"),
	}
}

var protectionMisplaced = &validation.Rule{
	ID: "protection-misplaced", Severity: validation.Warn,
	Consequence: api.ProtectLabel + " is an annotation, or a label of the pods. There it protects nothing from deletion. " +
		"In spec.labels it does, but it labels the pods too, so adding or removing it restarts every member.",
	Remedy:  "Put it in metadata.labels. The operator's chart cannot, so there label the namespace.",
	Example: "spec: {pod: {labels: {" + api.ProtectLabel + `: "true"}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		report := func(at fieldpath.Path) {
			if !cluster.HasProtectLabel(c.Raw) {
				found.Add(at.Key(api.ProtectLabel), "this protects nothing here, so the %s can still be deleted", clusterKind).
					Fix("put it in metadata.labels, or label the namespace").FixInSolrCloud("label the namespace instead")
			}
		}
		if value := c.Raw.Metadata.Get("annotations", api.ProtectLabel); value != nil && api.Protects(rawjson.String(value)) {
			report(fieldpath.Parse("metadata.annotations"))
		}
		if api.IsProtected(c.Spec.Labels) && c.Raw.Metadata.Get("labels", api.ProtectLabel) == nil {
			found.Add(specField.Child("labels").Key(api.ProtectLabel), "this protects the cluster, but it labels the pods too, so "+
				"adding or removing it restarts every member").
				Fix("put it in metadata.labels, or label the namespace")
		}
		if api.IsProtected(c.Spec.Pod.Labels) {
			report(podField.Child("labels"))
		}
		if api.IsProtected(c.Spec.Pod.Annotations) {
			report(podAnnotationsField)
		}
		if persistence := c.Spec.Persistence; persistence != nil && api.IsProtected(persistence.Annotations) {
			report(pvcAnnotationsField)
		}
	},
}

var protectionIncomplete = &validation.Rule{
	ID: "protection-incomplete", Severity: validation.Warn, OnlyARisk: true, Audit: findWaysAroundProtection,
	Consequence: "The cluster is protected from deletion, but is still deleted with its namespace, with the CRD or with its " +
		"owner. An audit also says if the policy that enforces the label is not installed.",
	Remedy:  "Put the label " + protect + " on the namespace and on the CRD too.",
	Example: "metadata: {labels: {" + api.ProtectLabel + `: "true"}}` + "\n# Neither its namespace nor the CRD has the label.",
}

func findWaysAroundProtection(c cluster.Inspection, found *validation.Collector) {
	p, at := c.Protection(), protectLabelField
	switch {
	case isBeingDeleted(c):
		return
	case p.OnItself:
	case p.OnNamespace:
		at = namespaceField
	default:
		return
	}
	if p.IsUnenforced {
		found.Add(at, "no ValidatingAdmissionPolicy enforces the label %s, so the cluster can still be deleted", protect).
			Fix("install the webhook, with its deletion protection on").DependsOn("policy")
	}
	owners := c.Stored.OwnerReferences
	isSolrCloud := func(owner metav1.OwnerReference) bool { return owner.Kind == solr.Kind }
	if namespace, _ := state.Namespaces.Get(c.State, c.Namespace); namespace != nil && !p.OnNamespace {
		with := "its namespace"
		if slices.ContainsFunc(owners, isSolrCloud) {
			with += " or its SolrCloud"
		}
		found.Add(at, "the cluster is protected, but can still be deleted with %s", with).
			Fix("protect the namespace too").Run("kubectl label namespace " + c.Namespace + " --overwrite " + protect).DependsOn("namespace")
	}
	if c.CRDIsUnprotected {
		found.Add(at, "the cluster is protected, but can still be deleted with the CRD, as by uninstalling the operator").
			Fix("protect the CRD too").Run("kubectl label crd " + api.CRDName + " --overwrite " + protect).DependsOn("CRD")
	}
	if len(owners) > 0 && !slices.ContainsFunc(owners, isSolrCloud) {
		found.Add(at, "the cluster is protected, but can still be deleted with its owner, the %s %s, which the label does not protect",
			plaintext.Quote(owners[0].Kind), plaintext.Quote(owners[0].Name)).DependsOn("owner")
	}
}
