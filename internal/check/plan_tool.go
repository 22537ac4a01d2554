package check

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// tool is one way in which a manifest is merged with the stored object.
type tool struct {
	// name is empty if the way does not come from the stored object.
	name string
	// manager is set for a server-side apply. takesOver has the managers whose fields it first makes its own.
	manager   string
	isForced  bool
	takesOver sets.Set[string]
	// last is what was applied before. A field that it has and the manifest lacks is removed.
	last []byte
	// sendsOnlyChanges is set if a field that is as in last stays as it is stored, even where that differs.
	sendsOnlyChanges bool
	// replaces is set if the manifest takes the place of the whole object.
	replaces bool
	note     string
}

const helm4 = "Helm 4"

// knownTools identifies the tools by their entry in managedFields. If two tools give the same result, the plan names
// the first.
var knownTools = []struct {
	name, manager string
	operation     metav1.ManagedFieldsOperationType
	isForced      bool
}{
	{string(tools.FluxKustomize), tools.FluxKustomizeManager, metav1.ManagedFieldsOperationApply, true},
	{string(tools.FluxHelm), tools.FluxHelmManager, metav1.ManagedFieldsOperationApply, true},
	{string(tools.FluxHelm), tools.FluxHelmManager, metav1.ManagedFieldsOperationUpdate, false},
	{string(tools.ArgoCD), tools.ArgoManager, metav1.ManagedFieldsOperationApply, true},
	{string(tools.ArgoCD), tools.ArgoManager, metav1.ManagedFieldsOperationUpdate, false},
	{string(tools.ArgoCD), tools.OlderArgoManager, metav1.ManagedFieldsOperationUpdate, false},
	{helm4, tools.HelmManager, metav1.ManagedFieldsOperationApply, false},
	{"Helm 3", tools.HelmManager, metav1.ManagedFieldsOperationUpdate, false},
	{"kubectl", "kubectl-client-side-apply", metav1.ManagedFieldsOperationUpdate, false},
	{"kubectl --server-side", "kubectl", metav1.ManagedFieldsOperationApply, false},
}

// toolsFor returns the ways in which the write may be applied to the stored object, the most likely first.
func (p *Planner) toolsFor(ctx context.Context, w *Write, stored *unstructured.Unstructured) []tool {
	entries := slices.DeleteFunc(stored.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" })
	lastApplied := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	switch {
	case p.Manager != "" && len(entries) > 0:
		return []tool{namedByFlags(p.Manager, entries)}
	case p.IsClientSide && (w.IsLive || len(lastApplied) > 0):
		return []tool{{last: lastApplied}}
	}

	var ways []tool
	for _, known := range knownTools {
		isFromTool := func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == known.manager && entry.Operation == known.operation
		}
		switch t := (tool{name: known.name}); {
		case !slices.ContainsFunc(entries, isFromTool):
		case known.operation == metav1.ManagedFieldsOperationApply:
			t.manager, t.isForced = known.manager, known.isForced || len(ways) > 0
			if known.manager == tools.FluxKustomizeManager {
				t.takesOver = manualManagers(entries)
			}
			ways = append(ways, t)
		case known.manager == tools.FluxHelmManager:
			ways = append(ways, p.fluxHelm3(ctx, w, stored, p.helm3(ctx, t, stored, isFromTool))...)
		case known.manager == tools.HelmManager:
			ways = append(ways, p.helm3(ctx, t, stored, isFromTool)...)
		case known.name == string(tools.ArgoCD):
			ways = append(ways, argoCD(w, t, lastApplied))
		default:
			t.last = lastApplied
			ways = append(ways, t)
		}
	}
	switch {
	case len(ways) > 0:
		return ways
	case len(lastApplied) > 0:
		return []tool{{name: "kubectl", last: lastApplied}}
	case stored.GetAnnotations()[tools.HelmReleaseName] != "" && w.IsLive:
		return p.helm3(ctx, tool{name: "Helm 3"}, stored, isNotFromOperator(stored))
	}
	return unknownTools(w, stored, entries)
}

// argoCD returns the client-side apply or the replace of Argo CD. With Replace=true, Argo CD does not write the
// last-applied annotation.
func argoCD(w *Write, argo tool, lastApplied []byte) tool {
	by := w.Manifest.File().Deployer
	argo.last, argo.replaces = lastApplied, by.HasSyncOption(tools.MarksIn(w.Manifest.GetAnnotations()), "Replace=true")
	if len(lastApplied) == 0 && by.Tool != tools.ArgoCD {
		argo.replaces = true
		argo.note = "Argo CD seems to replace this object, and the plan cannot tell whether the Application has Force=true, " +
			"with which each sync deletes it: put the Application in PATH"
	}
	return argo
}

// fluxHelm3 allows for the settings of the HelmRelease that undo edits made by hand.
func (p *Planner) fluxHelm3(ctx context.Context, w *Write, stored *unstructured.Unstructured, usual []tool) []tool {
	by, labels := w.Manifest.File().Deployer, stored.GetLabels()
	if live, isLive := p.State.(*Live); isLive && by.Tool != tools.FluxHelm {
		if release, _ := live.get(ctx, helm.FluxResource, labels[tools.FluxReleaseNamespace], labels[tools.FluxReleaseName]); release != nil {
			by = tools.HelmRelease(release.Object)
		}
	}
	replacing := tool{name: usual[0].name, replaces: true}
	switch {
	case by.Tool != tools.FluxHelm:
		replacing.note = "the plan cannot tell whether the HelmRelease has upgrade.force or driftDetection, which undo edits made by hand, " +
			"so it shows the worse outcome: put the HelmRelease in PATH"
		return append(usual, replacing)
	case by.Replaces:
		return []tool{replacing}
	case by.CorrectsDrift:
		usual[0].sendsOnlyChanges = false
	}
	return usual
}

func namedByFlags(manager string, entries []metav1.ManagedFieldsEntry) tool {
	named := tool{manager: manager, isForced: true}
	if !slices.Contains(appliers(entries), manager) {
		named.note = "the manager " + plaintext.Quote(manager) + " has never applied this object, so it removes no field"
	}
	return named
}

// appliers returns the managers that apply a part of the spec server-side.
func appliers(entries []metav1.ManagedFieldsEntry) (managers []string) {
	for _, entry := range entries {
		if entry.Operation == metav1.ManagedFieldsOperationApply && fieldsOf(entry)["f:spec"] != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// manualManagers returns the managers whose edits Flux undoes.
func manualManagers(entries []metav1.ManagedFieldsEntry) sets.Set[string] {
	managers := sets.New[string]()
	for _, entry := range entries {
		if strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == "before-first-apply" {
			managers.Insert(entry.Manager)
		}
	}
	return managers
}

// helm3 returns the ways in which Helm 3 may merge, which depend on the release's last manifest. If that manifest
// cannot be read, helm3 returns two estimates: the fields that Helm still owns, and the fields that any manager except
// the operator owns.
func (p *Planner) helm3(
	ctx context.Context, helm tool, stored *unstructured.Unstructured, isFromHelm func(metav1.ManagedFieldsEntry) bool,
) []tool {
	if live, isLive := p.State.(*Live); isLive {
		if last := live.HelmManifest(ctx, stored); last != nil {
			// Encoding cannot fail, because the value was decoded from JSON.
			helm.last, _ = last.MarshalJSON()
			helm.sendsOnlyChanges = true
			return []tool{helm}
		}
	}
	atMost := helm
	helm.last, atMost.last = ownedBy(stored, isFromHelm), ownedBy(stored, isNotFromOperator(stored))
	atMost.note = "the release's Secret could not be read, so the plan assumes that Helm removes every field that the manifest lacks"
	return []tool{helm, atMost}
}

func unknownTools(w *Write, stored *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) (ways []tool) {
	for _, manager := range appliers(entries) {
		ways = append(ways, tool{name: "the field manager " + plaintext.Quote(manager), manager: manager, isForced: true})
	}
	switch {
	case len(ways) > 0:
		return ways
	case !w.IsLive:
		// A dump does not show which fields the user applied.
		return []tool{{replaces: true}}
	}
	return []tool{{}, {
		last: ownedBy(stored, isNotFromOperator(stored)),
		note: "no known tool manages this object, so the plan shows the worse outcome, in which the fields that the " +
			"manifest lacks are removed: for kubectl apply, which would keep them, pass --server-side=false",
	}}
}
