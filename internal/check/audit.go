package check

import (
	"context"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// Auditor checks stored clusters, each as if it were created now.
type Auditor struct {
	Reviewer *admission.Reviewer
	// Stoppers names the clusters that keep the operator from listing any.
	Stoppers []string
}

// Audit reports on one cluster, given as the JSON of v1beta1.
func (a *Auditor) Audit(ctx context.Context, encoded []byte, to *output.Report) error {
	cluster, err := rawjson.ParseResource(encoded)
	if err != nil {
		return err
	}
	namespace := rawjson.String(cluster.Metadata.Get("namespace"))
	_, findings, err := a.Reviewer.Review(ctx, encoded, nil)
	if err != nil {
		return err
	}
	named := make([]output.Finding, len(findings))
	for i, f := range findings {
		named[i] = output.NewFinding(namespace, cluster.Name(), f)
	}
	to.AddObject(named)
	if findings.StopsOperator() {
		a.Stoppers = append(a.Stoppers, namespace+"/"+cluster.Name())
	}
	return nil
}
