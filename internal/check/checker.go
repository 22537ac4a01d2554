// Package check gives manifests the verdict of an API server that has the webhook on. It adds what
// only a file can show: the CRD's schema, advice on unknown fields, fixes, and the rules about files.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Checker checks files. It is not for concurrent use.
type Checker struct {
	schema     *Schema
	reviewer   *admission.Reviewer
	severities severities
	// old is nil unless the manifests are updates.
	old oldClusters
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
	return &Checker{schema: schema, reviewer: reviewer, severities: chosen}, nil
}

// CheckFile reports on every document of a file. It fails only if ctx ends.
func (c *Checker) CheckFile(ctx context.Context, file *manifest.File, to *output.Report) error {
	for document, parseErr := range file.Documents() {
		if parseErr != nil {
			to.AddUnreadable(Unreadable(file.Path, parseErr))
			continue
		}
		if err := c.CheckDocument(ctx, document, to); err != nil {
			return err
		}
	}
	return nil
}

// CheckDocument reports on every object of a document. It fails only if ctx ends.
func (c *Checker) CheckDocument(ctx context.Context, d *manifest.Document, to *output.Report) error {
	for _, o := range d.Objects() {
		version, isCluster := o.Version()
		if !isCluster {
			c.checkOtherKind(o, to)
			continue
		}
		err := c.checkCluster(ctx, o, version, to)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			to.AddUnreadable(Unreadable(d.Path(), o.Problem(err)))
		}
	}
	return nil
}

func (c *Checker) checkCluster(ctx context.Context, o *manifest.Object, version api.Version, to *output.Report) error {
	schema, err := c.schema.of(version)
	if err != nil {
		return err
	}
	target := c.targetOf(ctx, o)
	findings, err := c.verdict(ctx, o, schema, target)
	if err != nil {
		return err
	}
	placed := placeAll(o, findings)
	if c.severities.duplicateField != validation.Off {
		placed = append(placed, duplicateFindings(o, c.severities.duplicateField)...)
	}
	slices.SortStableFunc(placed, func(a, b output.Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	if c.old != nil && target.old == nil {
		to.WithoutOld++
	}
	to.AddObject(placed)
	return nil
}

// verdict follows the API server's order: prune, mutate, check the schema, validate.
func (c *Checker) verdict(ctx context.Context, o *manifest.Object, schema *versionSchema, at target) (validation.Findings, error) {
	sent, unknown, metadataErr := schema.coerce(&o.Unstructured)
	var findings validation.Findings
	if severity := c.severities.unknownField; severity != validation.Off {
		for _, field := range unknown {
			message := "unknown field, which would be refused or dropped: " + schema.advise(o, field).message
			findings = append(findings, validation.Finding{Rule: unknownField, Severity: severity, Field: field, Message: message})
		}
	}
	if metadataErr != nil {
		return append(findings, metadataFindings(o, metadataErr)...), nil
	}
	delete(sent.Object, "status")
	if at.namespace != "" {
		sent.SetNamespace(at.namespace)
	}
	defaulted, reviewed, err := c.review(ctx, sent, at.old)
	if err != nil {
		return nil, err
	}
	violations, err := schema.validate(ctx, defaulted, at.old)
	if err != nil {
		return nil, err
	}
	reachesWebhook := len(violations) == 0 || isOnlyOverflow(violations) && reviewed.StopsOperator()
	if !reachesWebhook {
		return append(findings, schemaFindings(o, violations)...), nil
	}
	return append(findings, reviewed.In(schema.version)...), nil
}

func (c *Checker) review(ctx context.Context, sent *unstructured.Unstructured, old []byte) ([]byte, validation.Findings, error) {
	encoded, err := manifest.EncodeAs(sent, api.V1beta1)
	if err != nil {
		return nil, nil, err
	}
	if old == nil {
		return c.reviewer.Review(ctx, encoded, nil)
	}
	before, err := rawjson.ParseResource(old)
	if err != nil {
		return nil, nil, err
	}
	return c.reviewer.Review(ctx, encoded, before)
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
