package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

const conversionTimeout = 20 * time.Second

func (m *Migration) checkRequest(definition *conversion.CRD) error {
	if m.Retire && (m.CRDName != api.CRDName || m.To != string(api.V1beta1)) {
		return fmt.Errorf("--retire removes v2alpha1 from %s, so it needs --to v1beta1 and no other --crd", api.CRDName)
	}
	return m.checkServed(definition)
}

func (m *Migration) checkServed(definition *conversion.CRD) error {
	served := crd.ServedVersions(definition)
	switch {
	case slices.Contains(served, m.To):
		return nil
	case m.isToV2alpha1() && crd.IsRetired(definition):
		return fmt.Errorf("v2alpha1 has been retired, so nothing was changed: to bring it back, run: %s", unretireCommand)
	case m.isToV2alpha1():
		return errors.New(`the CRD does not serve v2alpha1: run the webhook with --manage-crd, or apply the output of "webhook crd"`)
	}
	return fmt.Errorf("unknown version %.80q: %s serves %s", m.To, definition.Name, strings.Join(served, ", "))
}

// checkProtection refuses to store v2alpha1 in a CRD that can be deleted. The API server would then reject the operator's
// own CRD as invalid, and a tool that forces the apply would delete the CRD with every cluster.
func (m *Migration) checkProtection(ctx context.Context) error {
	definitions, definitionsErr := m.Client.Admission.ValidatingAdmissionPolicies().List(ctx, metav1.ListOptions{})
	bindings, bindingsErr := m.Client.Admission.ValidatingAdmissionPolicyBindings().List(ctx, metav1.ListOptions{})
	if err := cmp.Or(definitionsErr, bindingsErr); err != nil {
		return fmt.Errorf("cannot tell whether a policy protects the CRD from deletion, so nothing was changed: "+
			"run this as someone who may list ValidatingAdmissionPolicies and their bindings: %w", err)
	}
	policies := state.NewPolicies()
	for i := range definitions.Items {
		policies.AddDefinition(&definitions.Items[i])
	}
	for i := range bindings.Items {
		policies.AddBinding(&bindings.Items[i])
	}
	if policies.ProtectsStoredVersion() {
		return nil
	}
	return errors.New("no policy protects the CRD from deletion, so nothing was changed\n" +
		"With v2alpha1 stored, a forced apply of the operator's own CRD would delete the CRD and every cluster.\n" +
		"Install or upgrade the webhook with its deletion protection on, and run this again: set the chart's deletionProtection=true, " +
		"drop the kustomize component no-deletion-protection, or drop --deletion-protection=false")
}

func (m *Migration) checkPermissions(ctx context.Context, definition *conversion.CRD) error {
	const remedy = "nothing was changed"
	read := kube.Permission{Group: definition.Spec.Group, Resource: definition.Spec.Names.Plural, Verbs: []string{"get", "list"}}
	if m.DryRun {
		return m.Client.Require(ctx, remedy, read)
	}
	rewrite := read
	rewrite.Subresource = strings.Join(rewriteVia(definition, m.To), "")
	rewrite.Verbs = []string{"patch"}
	trim := kube.OnCRD(definition.Name, "update")
	trim.Subresource = "status"
	return m.Client.Require(ctx, remedy, kube.OnCRD(definition.Name, "update"), trim, read, rewrite)
}

// checkConversion reads an object in every served version, since a list may come from a cache.
func (m *Migration) checkConversion(ctx context.Context, definition *conversion.CRD) error {
	if m.CRDName == api.CRDName && len(definition.Spec.Versions) > 1 &&
		crd.Strategy(definition) != apiextensionsv1.WebhookConverter {
		return errors.New("the CRD has two versions and no conversion webhook, so renamed fields would be lost")
	}
	ctx, cancel := context.WithTimeout(ctx, conversionTimeout)
	defer cancel()
	for {
		sample, err := m.Client.Metadata.Resource(resourceOf(definition, listableVersion(definition))).List(ctx, metav1.ListOptions{
			Limit: 1,
		})
		if err != nil {
			return err
		}
		if len(sample.Items) == 0 {
			return m.probeEveryVersion(ctx, definition)
		}
		object := &sample.Items[0]
		err = m.readInEveryVersion(ctx, definition, object)
		if !isGone(err, object.Name) {
			return err
		}
	}
}

func (m *Migration) readInEveryVersion(
	ctx context.Context, definition *conversion.CRD, object *metav1.PartialObjectMetadata,
) error {
	for _, version := range crd.ServedVersions(definition) {
		objects := m.Client.Metadata.Resource(resourceOf(definition, version)).Namespace(object.Namespace)
		if _, err := objects.Get(ctx, object.Name, metav1.GetOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// probeEveryVersion checks the conversion with a dry run, for when there is no object to read.
func (m *Migration) probeEveryVersion(ctx context.Context, definition *conversion.CRD) error {
	probe := kube.Probe{Kind: definition.Spec.Names.Kind}
	if definition.Spec.Scope != apiextensionsv1.ClusterScoped {
		probe.Namespace = m.Client.Namespace
	}
	for _, version := range crd.ServedVersions(definition) {
		probe.Resource = resourceOf(definition, version)
		if err := kube.IgnoreRefusal(m.Client.Send(ctx, probe)); err != nil {
			return err
		}
	}
	return nil
}

// The storage version can be listed without conversion, so a failure comes quickly.
func listableVersion(definition *conversion.CRD) string {
	served := crd.ServedVersions(definition)
	storage := crd.StorageVersion(definition)
	if slices.Contains(served, storage) {
		return storage
	}
	return served[0]
}
