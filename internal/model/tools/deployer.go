package tools

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Tool is a program that keeps a record of what it has applied. It is empty if that is not known.
type Tool string

// The tools, as reports name them.
const (
	Helm          Tool = "Helm"
	FluxHelm      Tool = "Flux's Helm controller"
	FluxKustomize Tool = "Flux"
	ArgoCD        Tool = "Argo CD"
)

// Deployer is a tool with the settings that decide what it deletes. The zero value deletes whatever is removed.
type Deployer struct {
	Tool Tool
	// KeepsRemoved is set if an object stays when it is no longer rendered, and Orphans if it stays when the deployer is
	// deleted.
	KeepsRemoved, Orphans bool
	// SyncOptions are those of an Argo CD Application.
	SyncOptions []string
	// Replaces is set if an upgrade replaces the whole object, and CorrectsDrift if manual edits are reverted.
	Replaces, CorrectsDrift bool
}

// HelmRelease returns the deployer for Flux's object of that kind.
func HelmRelease(object map[string]any) Deployer {
	isSuspended, _, _ := unstructured.NestedBool(object, "spec", "suspend")
	isForced, _, _ := unstructured.NestedBool(object, "spec", "upgrade", "force")
	drift, _, _ := unstructured.NestedString(object, "spec", "driftDetection", "mode")
	return Deployer{Tool: FluxHelm, Orphans: isSuspended, Replaces: isForced, CorrectsDrift: drift == "enabled"}
}

// Marks are the labels and annotations of an object that change a tool's behaviour.
type Marks map[string]string

var markKey = regexp.MustCompile(`^([\w.-]+\.)?(fluxcd\.io|argoproj\.io|helm\.sh)/`)

// MarksIn returns the marks among labels and annotations.
func MarksIn(sections ...map[string]string) (marks Marks) {
	for _, section := range sections {
		for key, value := range section {
			if markKey.MatchString(key) {
				if marks == nil {
					marks = Marks{}
				}
				marks[key] = value
			}
		}
	}
	return marks
}

func (m Marks) is(key, value string) bool { return strings.EqualFold(strings.TrimSpace(m[key]), value) }

const helmHook, argoSyncOptions = "helm.sh/hook", "argocd.argoproj.io/sync-options"

// HasSyncOption reports whether the Application or the object sets an option.
func (d Deployer) HasSyncOption(m Marks, option string) bool {
	own := strings.Split(strings.ReplaceAll(m[argoSyncOptions], " ", ""), ",")
	return slices.Contains(d.SyncOptions, option) || slices.Contains(own, option)
}

// Keeps reports whether an object with these marks stays when it is no longer rendered, or when the deployer is deleted.
func (d Deployer) Keeps(m Marks, deployerIsDeleted bool) bool {
	const flux = "kustomize.toolkit.fluxcd.io/"
	keptForHelm := m.is("helm.sh/resource-policy", "keep")
	switch {
	case deployerIsDeleted && d.Orphans, !deployerIsDeleted && d.KeepsRemoved:
		return true
	case d.Tool == FluxKustomize:
		return m.is(flux+"prune", "disabled") || m.is(flux+"reconcile", "disabled") || m.is(flux+"ssa", "ignore")
	case d.Tool == ArgoCD && deployerIsDeleted:
		return keptForHelm || d.HasSyncOption(m, "Delete=false")
	case d.Tool == ArgoCD:
		return d.HasSyncOption(m, "Prune=false")
	}
	return d.Tool != "" && keptForHelm
}

// Recreates returns why each upgrade or sync deletes an object and creates it again, or "". If the tool is unknown, the
// marks of every tool count.
func (d Deployer) Recreates(m Marks) string {
	mayBeArgo := d.Tool == "" || d.Tool == ArgoCD
	switch {
	case mayBeArgo && d.HasSyncOption(m, "Force=true") && d.HasSyncOption(m, "Replace=true"):
		return "with Force=true and Replace=true, each sync of Argo CD deletes it and creates it again"
	case mayBeArgo && strings.Contains(m["argocd.argoproj.io/hook"], "Sync"):
		return "it is a hook, so each sync of Argo CD deletes it and creates it again"
	case d.Tool != FluxKustomize && m[helmHook] != "":
		return "it has the annotation " + helmHook + ", so an upgrade deletes it, and may create it again"
	}
	return ""
}
