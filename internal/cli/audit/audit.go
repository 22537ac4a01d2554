// Package audit judges the clusters that an API server stores: each as if it were created now, and by how it is doing.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Cluster returns the findings on one cluster, given as the JSON of v1beta1. Ages count up to now.
// stopsOperator is set if the cluster keeps the operator from listing any.
func Cluster(
	ctx context.Context, reviewer *admission.Reviewer, encoded []byte, now time.Time,
) (findings []output.Finding, stopsOperator bool, _ error) {
	request, err := NewRequest(encoded, now)
	if err != nil {
		return nil, false, err
	}
	verdict, err := reviewer.Review(ctx, request)
	return Report(request, verdict.Findings), verdict.Findings.StopsOperator(), err
}

// NewRequest returns the request that audits a stored cluster.
func NewRequest(encoded []byte, now time.Time) (*admission.Request, error) {
	var stored metav1.PartialObjectMetadata
	object, parseErr := rawjson.ParseResource(encoded)
	if err := cmp.Or(parseErr, json.Unmarshal(encoded, &stored)); err != nil {
		return nil, fmt.Errorf("cannot read a stored cluster: %w", err)
	}
	return &admission.Request{Object: object, Audit: &cluster.Audit{Time: now, ObjectMeta: stored.ObjectMeta}}, nil
}

// Report gives findings the name and the owner of the audited cluster.
func Report(request *admission.Request, found validation.Findings) (findings []output.Finding) {
	for _, f := range found {
		named := output.NewFinding(request.Audit.Namespace, request.Audit.Name, f)
		named.Owner, named.InTrouble = ownerOf(&request.Audit.ObjectMeta), f.InTrouble || f.StopsOperator
		findings = append(findings, named)
	}
	return findings
}

// ownerOf names the tool or object that writes a cluster, which is where a fault must be fixed, or returns "". The
// closest owner wins, since Solr copies its own labels to its cluster, and Flux installs charts with Helm.
func ownerOf(meta *metav1.ObjectMeta) string {
	const longest = 200
	return plaintext.Clip(cmp.Or(
		byReference(metav1.GetControllerOfNoCopy(meta)),
		byFlux(meta, "helm.toolkit.fluxcd.io", "HelmRelease"),
		byFlux(meta, "kustomize.toolkit.fluxcd.io", "Kustomization"),
		named("Argo CD Application", "", argoApplication(meta)),
		named("Helm release",
			meta.Annotations[helm.ReleaseNamespace], meta.Annotations[helm.ReleaseName]),
		byAnyReference(meta),
		meta.Labels["app.kubernetes.io/managed-by"],
	), longest)
}

func named(kind, namespace, name string) string {
	if name == "" {
		return ""
	}
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func byReference(owner *metav1.OwnerReference) string {
	if owner == nil {
		return ""
	}
	return named(owner.Kind, "", owner.Name)
}

func byAnyReference(meta *metav1.ObjectMeta) string {
	if len(meta.OwnerReferences) == 0 {
		return ""
	}
	return byReference(&meta.OwnerReferences[0])
}

func byFlux(meta *metav1.ObjectMeta, group, kind string) string {
	return named("Flux "+kind, meta.Labels[group+"/namespace"], meta.Labels[group+"/name"])
}

func argoApplication(meta *metav1.ObjectMeta) string {
	tracked, _, _ := strings.Cut(meta.Annotations["argocd.argoproj.io/tracking-id"], ":")
	name := cmp.Or(tracked, meta.Labels["argocd.argoproj.io/instance"])
	// Before version 3, Argo CD tracks by a label that charts set too.
	isArgo := func(write metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(write.Manager, "argocd-") }
	if name == "" && slices.ContainsFunc(meta.ManagedFields, isArgo) {
		return meta.Labels["app.kubernetes.io/instance"]
	}
	return name
}
