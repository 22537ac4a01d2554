package differential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	solrv1beta1 "github.com/apache/solr-operator/api/v1beta1"
	solrcontrollers "github.com/apache/solr-operator/controllers"
	"github.com/google/go-cmp/cmp"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	decoded "github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	crdschema "github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

func solrCRDPath() string {
	return must(controlplane.ModuleFile("github.com/apache/solr-operator", "config/crd/bases/solr.apache.org_solrclouds.yaml"))
}

func solrSchema(t *testing.T) schema {
	var crd conversion.CRD
	if err := yaml.Unmarshal(must(os.ReadFile(solrCRDPath())), &crd); err != nil {
		t.Fatal(err)
	}
	return *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// schemaAt follows a path. A CRD leaves metadata to the API server, so the fields of it that a finding may name are listed here.
func schemaAt(s schema, path fieldpath.Path) (schema, bool) {
	if len(path) > 1 && path[0].Name == "metadata" {
		return schema{}, slices.Contains([]string{"name", "generateName", "namespace", "labels", "annotations"}, path[1].Name)
	}
	for _, step := range path {
		next, isField := s.Properties[step.Name]
		_, isIndex := step.Index()
		switch {
		case isField && !step.Bracketed:
			s = next
		case s.Items != nil && isIndex:
			s = *s.Items.Schema
		case s.AdditionalProperties != nil:
			s = *s.AdditionalProperties.Schema
		default:
			return schema{}, false
		}
	}
	return s, true
}

func TestEveryFieldOfAClusterIsOneOfASolrCloud(t *testing.T) {
	cloud := solrSchema(t)
	cluster := must(solr.Read(admissiontest.Resource(t, []byte(`{"metadata":{"name":"a"}}`))).Cluster(nil))
	var walk func(schema, fieldpath.Path)
	walk = func(s schema, at fieldpath.Path) {
		if _, ok := schemaAt(cloud, cluster.Field(at)); !ok {
			t.Errorf("%s becomes %s, which a SolrCloud lacks", at, cluster.Field(at))
		}
		for name, field := range s.Properties {
			walk(field, at.Child(name))
		}
		if s.Items != nil {
			walk(*s.Items.Schema, at.Index(0))
		}
		if s.AdditionalProperties != nil {
			walk(*s.AdditionalProperties.Schema, at.Key("key"))
		}
	}
	walk(*must(conversion.OwnSchema(must(crdschema.BuiltinCRD()))), nil)
}

// solrSystem is a real API server with Solr's reconciler, and no webhook.
type solrSystem struct {
	client.Client
	reconciler solrcontrollers.SolrCloudReconciler
	schema     schema
	clusters   *crdschema.Schema
	reviewer   *admission.Reviewer
	counts     map[string]int
}

var errPastZooKeeper = errors.New("the reconciler has dealt with its ZooKeeper")

func startSolr(t *testing.T) *solrSystem {
	plane := must(controlplane.Start(""))
	t.Cleanup(func() { _ = plane.Stop() })
	if err := plane.InstallCRDs(solrCRDPath()); err != nil {
		t.Fatal(err)
	}
	direct := must(operators.NewClient(plane.Config))
	// A Service is the next thing that it reads. What follows is slow, and may dial Solr's pods.
	stopAtService := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
		if _, isService := into.(*corev1.Service); isService {
			return errPastZooKeeper
		}
		return c.Get(ctx, key, into)
	}
	solrcontrollers.UseZkCRD(true)
	stopping := interceptor.NewClient(direct, interceptor.Funcs{Get: stopAtService})
	return &solrSystem{
		Client: direct, reconciler: solrcontrollers.SolrCloudReconciler{Client: stopping, Scheme: direct.Scheme()},
		schema: solrSchema(t), clusters: must(crdschema.New(must(crdschema.BuiltinCRD()))),
		reviewer: admissiontest.Reviewer(t, rules.All()), counts: map[string]int{},
	}
}

func TestOurClusterIsTheOneThatSolrMakes(t *testing.T) {
	s := startSolr(t)
	provided, _ := schemaAt(s.schema, solr.Provided)
	clouds := newCloudMutator(t, rand.New(rand.NewPCG(*seed, 0)), provided)
	for s.counts["creates"] < *cases/2 && !t.Failed() {
		cloud := clouds.next()
		for edit := 0; edit < 3 && s.apply(t, cloud, edit > 0); edit++ {
			clouds.edit(cloud)
		}
	}
	t.Log(s.counts)
	if s.counts["updates"] < s.counts["creates"]/2 || s.counts["findings"] < s.counts["creates"] || s.counts["dropped fields"] == 0 {
		t.Error("the SolrClouds are too one-sided to show anything")
	}
}

// apply compares one create or update, and reports whether Solr's cluster followed it.
func (s *solrSystem) apply(t *testing.T, cloud *unstructured.Unstructured, isUpdate bool) bool {
	manifest := must(cloud.MarshalJSON())
	ours := solr.Read(admissiontest.Resource(t, manifest))
	key := client.ObjectKey{Namespace: cloud.GetNamespace(), Name: ours.ClusterName()}
	var stored []byte
	if isUpdate {
		stored = s.read(t, api.V1beta1.APIVersion(), api.Kind, key)
	}
	if err := s.write(t, cloud.DeepCopy(), isUpdate); apierrors.IsInvalid(err) {
		s.counts["refused by Solr's schema"]++
		return false
	} else if err != nil {
		t.Fatalf("%v\n%s", err, manifest)
	}
	cluster := must(ours.Cluster(stored))
	findings := s.judge(t, cluster, manifest)
	if utiljson.Unmarshal(manifest, &solrv1beta1.SolrCloud{}) != nil {
		s.counts["undecodable"]++
		if !findings.StopsOperator() {
			t.Errorf("Solr cannot decode this, and we say: %s\n%s", admissiontest.Brief(findings), manifest)
		}
		return false
	}
	if err := s.reconcile(t, cloud); err != nil {
		s.counts["clusters refused"]++
		if !apierrors.IsInvalid(err) || !findings.Denied() {
			t.Errorf("Solr fails with %v, and we say: %s\n%s", err, admissiontest.Brief(findings), manifest)
		}
		return false
	}
	s.counts[map[bool]string{false: "creates", true: "updates"}[isUpdate]]++
	rewritten := s.read(t, solr.APIVersion, solr.Kind, client.ObjectKeyFromObject(cloud))
	if !solr.Read(admissiontest.Resource(t, rewritten)).MakesSameCluster(ours) {
		t.Errorf("Solr's own defaults count as a change\n%s\n%s", manifest, rewritten)
	}
	s.compare(t, cluster, key, manifest)
	return true
}

func (s *solrSystem) read(t *testing.T, apiVersion, kind string, key client.ObjectKey) []byte {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	if err := s.Get(t.Context(), key, object); err != nil {
		t.Fatal(err)
	}
	return must(object.MarshalJSON())
}

func (s *solrSystem) write(t *testing.T, cloud *unstructured.Unstructured, isUpdate bool) error {
	if !isUpdate {
		return s.Create(t.Context(), cloud, strictly)
	}
	current := cloud.DeepCopy()
	if err := s.Get(t.Context(), client.ObjectKeyFromObject(cloud), current); err != nil {
		return err
	}
	cloud.SetResourceVersion(current.GetResourceVersion())
	return s.Update(t.Context(), cloud, strictly)
}

func (s *solrSystem) reconcile(t *testing.T, cloud client.Object) error {
	// The first pass only writes Solr's defaults.
	for range 2 {
		_, err := s.reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(cloud)})
		if errors.Is(err, errPastZooKeeper) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the reconciler never came to its ZooKeeper")
}

var (
	quotedOrPath = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?:^| )spec(?:\.\w+)+`)
	clusterWords = regexp.MustCompile(`triggerRollingRestart|storageType|in spec\.zookeeperRef\.provided(?:$| )|new cluster`)
)

// judge returns our findings, and holds their paths to the SolrCloud's schema.
func (s *solrSystem) judge(t *testing.T, cluster *solr.Cluster, manifest []byte) validation.Findings {
	var paths []fieldpath.Path
	for _, dropped := range must(cluster.Prune(must(s.clusters.Of(api.V1beta1)).Structural)) {
		s.counts["dropped fields"]++
		paths = append(paths, cluster.Field(dropped))
	}
	findings := admissiontest.Review(t, s.reviewer, manifest, cluster.Old)
	for _, f := range findings {
		s.counts["findings"]++
		paths = append(paths, f.Field)
		for _, text := range quotedOrPath.FindAllString(f.Message(), -1) {
			if text[0] != '"' {
				paths = append(paths, fieldpath.Parse(strings.TrimSpace(text)))
			}
		}
		if clusterWords.MatchString(f.Message()) {
			t.Errorf("no SolrCloud can follow this: %s\n%s", f.Message(), manifest)
		}
	}
	for _, path := range paths {
		if _, ok := schemaAt(s.schema, path); !ok {
			t.Errorf("a SolrCloud has no %s: %s\n%s", path, admissiontest.Brief(findings), manifest)
		}
	}
	return findings
}

func (s *solrSystem) compare(t *testing.T, cluster *solr.Cluster, key client.ObjectKey, manifest []byte) {
	var actual v1beta1.ZookeeperCluster
	if err := s.Get(t.Context(), key, &actual); err != nil {
		t.Fatal(err)
	}
	// A dry run gives ours the pruning and the schema's defaults that Solr's got.
	sent := cluster.Sent()
	sent.ResourceVersion, sent.UID = actual.ResourceVersion, actual.UID
	if err := s.Update(t.Context(), sent, client.DryRunAll); err != nil {
		t.Fatalf("%v\n%s", err, manifest)
	}
	if !equality.Semantic.DeepEqual(sent.Spec, actual.Spec) || !maps.Equal(sent.Labels, actual.Labels) {
		t.Errorf("Solr made another cluster (-ours +Solr's):\n%s%s\n%s",
			cmp.Diff(sent.Spec, actual.Spec), cmp.Diff(sent.Labels, actual.Labels), manifest)
	}
	judged := decoded.New(admissiontest.Resource(t, must(s.reviewer.Default(cluster.JSON)))).Spec
	if judged.Persistence != nil {
		// What Solr ignores is left in for the rules to warn about.
		judged.Ephemeral = nil
		claim := &judged.Persistence.PersistentVolumeClaimSpec
		if cluster.Old != nil {
			kept := actual.Spec.Persistence.PersistentVolumeClaimSpec
			kept.AccessModes, kept.Resources, kept.StorageClassName = claim.AccessModes, claim.Resources, claim.StorageClassName
			*claim = kept
		}
	}
	if !equality.Semantic.DeepEqual(judged, actual.Spec) {
		t.Errorf("another cluster was judged (-ours +Solr's):\n%s\n%s", cmp.Diff(judged, actual.Spec), manifest)
	}
}

// cloudMutator draws SolrClouds. Its spec is the provided block.
type cloudMutator struct{ *mutator }

func newCloudMutator(t *testing.T, random *rand.Rand, provided schema) cloudMutator {
	m := newMutator(t, random, specSchema{schema: provided})
	m.valid["zookeeperPodPolicy"] = m.valid["pod"]
	m.valid["image"].(map[string]any)["imagePullSecret"] = "mirror"
	maps.DeleteFunc(m.valid, func(name string, _ any) bool { return provided.Properties[name].Type == "" })
	return cloudMutator{m}
}

func (m cloudMutator) next() *unstructured.Unstructured {
	provided := runtime.DeepCopyJSON(m.valid)
	for _, section := range slices.Sorted(maps.Keys(provided)) {
		if m.IntN(2) == 0 {
			delete(provided, section)
		}
	}
	m.count++
	cloud := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": solr.APIVersion, "kind": solr.Kind, "spec": map[string]any{"zookeeperRef": map[string]any{"provided": provided}},
		"metadata": map[string]any{"name": fmt.Sprintf("s%d%s", m.count, strings.Repeat("x", m.IntN(30))), "namespace": "default"},
	}}
	if m.IntN(20) == 0 {
		delete(cloud.Object, "spec")
		return cloud
	}
	for range 1 + m.IntN(4) {
		m.edit(cloud)
	}
	return cloud
}

func (m cloudMutator) edit(cloud *unstructured.Unstructured) {
	set := func(value any, names ...string) {
		if err := unstructured.SetNestedField(cloud.Object, value, names...); err != nil {
			panic(err)
		}
	}
	weighted := strings.Fields("zookeeperPodPolicy zookeeperPodPolicy containers initContainers volumes persistence persistence config")
	section := pick(m.mutator, slices.Concat(slices.Sorted(maps.Keys(m.spec.Properties)), weighted, weighted))
	at := []string{"spec", "zookeeperRef", "provided", section}
	switch m.IntN(12) {
	case 0:
		cloud.SetLabels(map[string]string{pick(m.mutator, strings.Fields("team app kind technology solr-cloud")): fmt.Sprint(m.IntN(3))})
	case 1:
		set(pick(m.mutator, []string{"", "corp.example", "a b"}), "spec", "solrAddressability", "kubeDomain")
	case 2:
		set(map[string]any{pick(m.mutator, []string{"persistent", "ephemeral"}): map[string]any{}}, "spec", "dataStorage")
	case 3:
		unstructured.RemoveNestedField(cloud.Object, at...)
	default:
		value, _, _ := unstructured.NestedFieldCopy(cloud.Object, at...)
		set(m.mutate(value, m.spec.Properties[section], section), at...)
	}
}
