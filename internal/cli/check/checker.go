// Package check gives manifests the verdict of an API server that has the webhook on. It adds what
// only a file can show: the CRD's schema, advice on unknown fields, fixes, and the rules about files.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Checker checks files. Its callers take turns, and CheckAll has goroutines of its own.
type Checker struct {
	schema     *Schema
	reviewer   *admission.Reviewer
	severities severities
	// old is nil unless the manifests are updates.
	old *oldClusters
	// namespace is where an object goes that names none, or empty.
	namespace string
	// planner is nil unless plans are wanted.
	planner *Planner
	// around is nil unless the surroundings count.
	around Surroundings
}

// NewChecker gives unknown and duplicate fields the severity fields, unless the reviewer's policy
// sets another. It fails if that policy lowers a rule that must deny.
func NewChecker(schema *Schema, reviewer *admission.Reviewer, fields validation.Severity) (*Checker, error) {
	chosen, err := chooseSeverities(reviewer.Policy(), fields)
	if err != nil {
		return nil, err
	}
	return &Checker{schema: schema, reviewer: reviewer.ForManifests(), severities: chosen}, nil
}

// CheckDocument reports on every object of a document. It fails only if ctx ends.
func (c *Checker) CheckDocument(ctx context.Context, d *manifest.Document, to *output.Report) error {
	for _, o := range d.Objects() {
		err := c.checkObject(ctx, d.Path(), o, to)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			to.AddUnreadable(Unreadable(d.Path(), o.Problem(err)))
		}
	}
	return nil
}

func (c *Checker) checkObject(ctx context.Context, file string, o *manifest.Object, to *output.Report) error {
	if solr.Is(o.GetAPIVersion(), o.GetKind()) {
		return c.checkSolrCloud(ctx, file, o, to)
	}
	version, isCluster := o.Version()
	if !isCluster {
		c.checkOtherKind(o, to)
		return nil
	}
	schema, err := c.schema.of(version)
	if err != nil {
		return err
	}
	namespace := c.namespaceOf(o)
	at, err := c.targetOf(ctx, c.old.continuedBy(file, o, namespace), namespace, o.GetName())
	if err != nil {
		return err
	}
	w, err := c.verdict(ctx, o, schema, at)
	if err != nil {
		return err
	}
	w.terms = versionTerms(version)
	return c.conclude(ctx, o, at, w, to)
}

// write is what an API server makes of one manifest.
type write struct {
	findings validation.Findings
	// object has its defaults, and is nil if the schema refuses it. old is nil on a create. Both are in v1beta1.
	object, old []byte
	terms       terms
	notes       []string
	// Only at and below this path are duplicate keys any of our business.
	duplicatesUnder fieldpath.Path
}

func (c *Checker) conclude(ctx context.Context, o *manifest.Object, at target, w write, to *output.Report) error {
	placed := placeAll(o, w.findings)
	if severity := c.severities.duplicateField; severity != validation.Off {
		placed = append(placed, duplicateFindings(o, w.duplicatesUnder, severity)...)
	}
	slices.SortStableFunc(placed, func(a, b output.Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	if c.planner != nil {
		isDenied := slices.ContainsFunc(placed, func(f output.Finding) bool { return f.Severity == validation.Deny })
		if err := c.plan(ctx, o, at, w, isDenied); err != nil {
			return err
		}
	}
	if c.old != nil && at.old == nil {
		to.WithoutOld++
	}
	to.AddObject(placed)
	return nil
}

// verdict follows the API server's order: prune, mutate, check the schema, validate.
func (c *Checker) verdict(ctx context.Context, o *manifest.Object, schema *versionSchema, at target) (write, error) {
	sent, unknown, metadataErr := schema.coerce(&o.Unstructured)
	var findings validation.Findings
	if severity := c.severities.unknownField; severity != validation.Off {
		for _, field := range unknown {
			findings = append(findings, unknownFinding(field, severity, schema.advise(o, field).message))
		}
	}
	if metadataErr != nil {
		return write{findings: append(findings, metadataFindings(o, metadataErr)...)}, nil
	}
	var notes []string
	if c.planner != nil && at.old != nil {
		var err error
		sent, notes, err = c.planner.merge(o, c.schema, schema, &at)
		if err != nil {
			return write{}, err
		}
	} else if at.old != nil {
		keepDefaultedImage(sent, at.old)
	}
	delete(sent.Object, "status")
	if at.namespace != "" {
		sent.SetNamespace(at.namespace)
	}
	w, violations, err := c.admit(ctx, sent, at.old, schema)
	w.findings, w.notes = slices.Concat(findings, schemaFindings(o, violations), w.findings), notes
	return w, err
}

func unknownFinding(field fieldpath.Path, severity validation.Severity, advice string) validation.Finding {
	message := "unknown field, which would be refused or dropped: " + advice
	return validation.Finding{Rule: unknownField, Severity: severity, Field: field, Message: message}
}

// admit takes a pruned object through the webhook and the schema. With violations, it never reaches the webhook's second phase.
func (c *Checker) admit(ctx context.Context, sent *unstructured.Unstructured, old []byte, schema *versionSchema) (write, field.ErrorList, error) {
	encoded, err := manifest.EncodeAs(sent, api.V1beta1)
	if err != nil {
		return write{}, nil, err
	}
	before, err := parseOptional(old)
	if err != nil {
		return write{}, nil, err
	}
	defaulted, reviewed, err := c.reviewer.Review(ctx, encoded, before)
	if err != nil {
		return write{}, nil, err
	}
	violations, err := schema.validate(ctx, defaulted, old)
	reachesWebhook := len(violations) == 0 || isOnlyOverflow(violations) && reviewed.StopsOperator()
	if err != nil || !reachesWebhook {
		return write{}, violations, err
	}
	return write{findings: reviewed.In(schema.version), object: defaulted, old: old}, nil, nil
}

func parseOptional(encoded []byte) (*rawjson.Resource, error) {
	if encoded == nil {
		return nil, nil
	}
	return rawjson.ParseResource(encoded)
}

// ApplyDefaults gives the document's clusters the webhook's defaults. No field is pruned.
func (c *Checker) ApplyDefaults(d *manifest.Document) (clusters int, err error) {
	for o, version := range d.Clusters() {
		clusters++
		if err := c.applyDefaults(o, version); err != nil {
			return clusters, fmt.Errorf("cannot apply the defaults: %w", err)
		}
	}
	return clusters, nil
}

func (c *Checker) applyDefaults(o *manifest.Object, version api.Version) error {
	encoded, err := manifest.EncodeAs(&o.Unstructured, api.V1beta1)
	if err != nil {
		return err
	}
	defaulted, err := c.reviewer.Default(encoded)
	if err != nil {
		return err
	}
	return o.Replace(defaulted, version)
}
