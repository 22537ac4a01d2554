// Package fleet checks the clusters that an API server stores: each as if it were created now, and by what its members say.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Audited is the result for one cluster.
type Audited struct {
	Findings []check.Finding
	// StopsOperator is set if the cluster keeps the operator from listing any.
	StopsOperator bool

	age imageAge
}

// Audit judges one cluster, given as the JSON of v1beta1. Ages count up to now.
func Audit(ctx context.Context, reviewer *admission.Reviewer, encoded []byte, now time.Time) (Audited, error) {
	request, err := newRequest(encoded, now)
	if err != nil {
		return Audited{}, err
	}
	verdict, err := reviewer.Review(ctx, request)
	return Audited{reported(request, verdict.Findings), verdict.Findings.StopsOperator(), ageOf(verdict.Audited)}, err
}

// newRequest returns the request that audits a stored cluster.
func newRequest(encoded []byte, now time.Time) (*admission.Request, error) {
	var stored metav1.PartialObjectMetadata
	object, parseErr := rawjson.ParseResource(encoded)
	if err := cmp.Or(parseErr, json.Unmarshal(encoded, &stored)); err != nil {
		return nil, fmt.Errorf("cannot read a stored cluster: %w", err)
	}
	return &admission.Request{Object: object, Audit: &cluster.Audit{Time: now, ObjectMeta: stored.ObjectMeta}}, nil
}

// reported gives findings the name and the owner of the audited cluster.
func reported(request *admission.Request, found validation.Findings) (findings []check.Finding) {
	for _, f := range found {
		named := check.NewFinding(request.Audit.Namespace, request.Audit.Name, f)
		named.Owner, named.InTrouble = plaintext.Clip(tools.Owner(&request.Audit.ObjectMeta), 200), f.InTrouble || f.StopsOperator
		findings = append(findings, named)
	}
	return findings
}
