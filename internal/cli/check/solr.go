package check

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// cloudOf returns nil if Solr provides no ZooKeeper for it.
func cloudOf(o *unstructured.Unstructured, namespace string) (*solr.Cloud, error) {
	placed := o.DeepCopy()
	placed.SetNamespace(namespace)
	encoded, err := placed.MarshalJSON()
	if err != nil {
		return nil, err
	}
	resource, err := rawjson.ParseResource(encoded)
	if err != nil {
		return nil, err
	}
	return solr.Read(resource), nil
}

// storeForSolr fills in the cluster that an old SolrCloud made, if it made one.
func (c *Checker) storeForSolr(old *oldCluster, o *manifest.Object) error {
	cloud, err := cloudOf(&o.Unstructured, old.namespace)
	if err != nil || cloud == nil {
		return err
	}
	derived, err := cloud.Cluster(nil)
	if err != nil {
		return err
	}
	old.terms = derived
	old.encoded, err = c.reviewer.Default(derived.JSON)
	return err
}

func (c *Checker) checkSolrCloud(ctx context.Context, file string, o *manifest.Object, to *output.Report) error {
	namespace := c.namespaceOf(o)
	old := c.old.continuedBy(file, o, namespace)
	if dumped := c.old.dumped(namespace, solr.ClusterOf(o.GetName())); dumped != nil {
		old = dumped
		old.isKept.Store(true)
	}
	written, err := cloudOf(&o.Unstructured, namespace)
	if err != nil {
		return err
	}
	cloud := written
	var notes []string
	if live, isLive := c.around.(*Live); isLive && c.planner != nil && old == nil && written != nil {
		cloud, notes, err = c.planner.mergeSolrCloud(o, live.solrCloud(ctx, namespace, o.GetName()), namespace)
		if err != nil {
			return err
		}
	}
	if cloud == nil {
		c.passOverSolrCloud(ctx, o, old, to)
		return nil
	}
	at, err := c.targetOf(ctx, old, namespace, cloud.ClusterName())
	if err != nil {
		return err
	}
	w, err := c.solrVerdict(ctx, o, cloud, at)
	if err != nil {
		return err
	}
	w.findings, w.notes = append(w.findings, c.unknownInSolrCloud(written)...), notes
	return c.conclude(ctx, o, at, w, to)
}

// mergeSolrCloud keeps what others have set, such as a label, whose loss would restart the members. stored may be nil.
func (p *Planner) mergeSolrCloud(o *manifest.Object, stored *unstructured.Unstructured, namespace string) (*solr.Cloud, []string, error) {
	sent := o.DeepCopy()
	sent.SetNamespace(namespace)
	var notes []string
	if stored != nil {
		notes = p.Apply.notesOn(stored)
		var err error
		if sent, err = p.Apply.mergeWithoutSchema(stored, sent); err != nil {
			return nil, nil, err
		}
	}
	cloud, err := cloudOf(sent, namespace)
	return cloud, notes, err
}

func (c *Checker) unknownInSolrCloud(written *solr.Cloud) (findings validation.Findings) {
	if severity := c.severities.unknownField; severity != validation.Off {
		for _, unknown := range written.UnknownFields() {
			findings = append(findings, unknownFinding(unknown.Field, severity, unknown.Advice))
		}
	}
	return findings
}

// passOverSolrCloud is for one that connects to a ZooKeeper of its user's. Solr never deletes a cluster that it provided before.
func (c *Checker) passOverSolrCloud(ctx context.Context, o *manifest.Object, old *oldCluster, to *output.Report) {
	if c.planner == nil {
		to.Skipped++
		return
	}
	name := solr.ClusterOf(o.GetName())
	// A cluster that cannot be read is no reason to fail over a SolrCloud that has no use for it.
	at, err := c.targetOf(ctx, old, c.namespaceOf(o), name)
	if err != nil || at.old == nil {
		to.Skipped++
		return
	}
	cause := solr.Provided.Parent().Child("connectionInfo")
	place, _ := o.Locate(cause)
	effect := output.Effect{
		Type: operator.Ignored, Field: cause.String(), Line: place.Line,
		Message: "Solr uses another ZooKeeper, and leaves the cluster " + plaintext.Quote(name) + " running: delete that once its data can go",
	}
	c.planner.Plans = append(c.planner.Plans, output.Plan{
		Namespace: at.namespace, Name: displayName(o), Kind: solr.Kind, File: place.File, Action: output.Update, Effects: []output.Effect{effect},
	})
	to.AddObject(nil)
}

func (c *Checker) solrVerdict(ctx context.Context, o *manifest.Object, cloud *solr.Cloud, at target) (write, error) {
	schema, err := c.schema.of(api.V1beta1)
	if err != nil {
		return write{}, err
	}
	derived, err := cloud.Cluster(at.old)
	if err != nil {
		return write{}, err
	}
	dropped, err := derived.Prune(schema.structural)
	if err != nil {
		return write{}, err
	}
	sent, err := manifest.DecodeAs(derived.JSON, api.V1beta1)
	if err != nil {
		return write{}, err
	}
	sent.SetNamespace(at.namespace)
	w, violations, err := c.admit(ctx, sent, derived.Old, schema)
	if err != nil {
		return write{}, err
	}
	if refused := slices.Concat(ownViolations(o), violationsInSolrCloud(derived, sent, violations)); len(refused) > 0 {
		w = write{findings: schemaFindings(o, refused)}
	} else {
		w.findings = derived.Translate(w.findings)
	}
	w.terms, w.duplicatesUnder = derived, solr.Provided
	if c.severities.unknownField != validation.Off {
		w.findings = append(w.findings, derived.Translate(solr.DroppedFindings(unknownField, dropped))...)
	}
	return w, nil
}

// violationsInSolrCloud moves what the cluster's schema refuses to the SolrCloud's fields, whose schema is nearly the same.
func violationsInSolrCloud(derived *solr.Cluster, sent *unstructured.Unstructured, violations field.ErrorList) (moved field.ErrorList) {
	if len(violations) == 0 {
		return nil
	}
	index := indexPaths(sent.Object)
	for _, violation := range violations {
		e, from := *violation, violation.Field
		if match := overflow.FindStringSubmatch(e.Detail); match != nil {
			from = match[2]
		}
		if from != "<nil>" {
			e.Field = derived.Field(index.path(from)).String()
			e.Detail = strings.Replace(e.Detail, from, e.Field, 1)
		}
		moved = append(moved, &e)
	}
	return moved
}

// ownViolations has what the API server refuses in a SolrCloud, and the derived cluster does not show.
func ownViolations(o *manifest.Object) (violations field.ErrorList) {
	if o.GetName() == "" && o.GetGenerateName() == "" {
		violations = append(violations, field.Required(field.NewPath("metadata", "name"), "name or generateName is required, as a string"))
	}
	path := field.NewPath("spec", "zookeeperRef", "provided", "maxUnavailableReplicas")
	if budget, found, _ := unstructured.NestedInt64(o.Object, strings.Split(path.String(), ".")...); found && budget < 1 {
		violations = append(violations, field.Invalid(path, budget, "should be greater than or equal to 1"))
	}
	return violations
}
