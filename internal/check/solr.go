package check

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// cloudOf returns nil if Solr provides no ZooKeeper for it.
func cloudOf(o *manifest.Object, namespace string) (*solr.Cloud, error) {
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
	cloud, err := cloudOf(o, old.namespace)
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

// solrsCluster names the cluster that Solr provides for a SolrCloud.
func solrsCluster(cloud string) string { return cloud + "-solrcloud-zookeeper" }

func (c *Checker) checkSolrCloud(ctx context.Context, file string, o *manifest.Object, to *output.Report) error {
	namespace := c.namespaceOf(o)
	old := c.old.continuedBy(file, o, namespace)
	if dumped := c.old.dumped(namespace, solrsCluster(o.GetName())); dumped != nil {
		old, dumped.isKept = dumped, true
	}
	at, err := c.targetOf(ctx, old, namespace, solrsCluster(o.GetName()))
	if err != nil {
		return err
	}
	cloud, err := cloudOf(o, at.namespace)
	if err != nil {
		return err
	}
	if cloud == nil {
		to.Skipped++
		return nil
	}
	w, err := c.solrVerdict(ctx, o, cloud, at)
	if err != nil {
		return err
	}
	return c.conclude(ctx, o, at, w, to)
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
	w, violations, err := c.admit(ctx, sent, derived.Old, schema)
	if err != nil {
		return write{}, err
	}
	w.findings = append(w.findings, schemaFindings(o, violations)...)
	w.terms, w.duplicatesUnder = derived, solr.Provided
	severity := c.severities.unknownField
	if severity == validation.Off {
		w.findings = derived.Translate(w.findings)
		return w, nil
	}
	for _, field := range dropped {
		w.findings = append(w.findings, validation.Finding{Rule: unknownField, Severity: validation.Warn, Field: field, Message: solr.Dropped})
	}
	w.findings = derived.Translate(w.findings)
	for _, unknown := range cloud.UnknownFields() {
		w.findings = append(w.findings, unknownFinding(unknown.Field, severity, unknown.Advice))
	}
	return w, nil
}
