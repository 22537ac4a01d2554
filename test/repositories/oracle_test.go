package repositories

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	flux "github.com/fluxcd/pkg/kustomize"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// The oracle shares no code with the product. It renders every deployer in full, as Flux's controllers do, and then
// prunes as they would.

// applied is an object in a site's Kubernetes cluster, with the inventory that it has if it is a deployer.
type applied struct {
	*unstructured.Unstructured
	inventory map[string]*applied
	// release names what Helm has installed. hasFailed is set if the deployer could not render, and so changes nothing.
	release   string
	hasFailed bool
}

type site struct {
	t      *testing.T
	files  files
	client client.Client
}

func keyOf(o *unstructured.Unstructured) string {
	return o.GetKind() + "/" + o.GetNamespace() + "/" + o.GetName()
}

func (f files) writeTo(t *testing.T, folder string) string {
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(folder, tree); err != nil {
		t.Fatal(err)
	}
	return folder
}

// deploy starts from the Kustomization that bootstrapping has made.
func deploy(t *testing.T, f files, name string) *applied {
	s := site{t, f, fake.NewClientBuilder().Build()}
	root := &applied{Unstructured: parse(bootstrap(name))[0]}
	// ConfigMaps come before those who read them, since Flux retries until they exist.
	var releases []*applied
	for pending := []*applied{root}; len(pending) > 0; pending = pending[1:] {
		for _, o := range s.record(pending[0], s.build) {
			switch {
			case o.GetKind() == "ConfigMap":
				_ = s.client.Create(t.Context(), o.DeepCopy())
			case o.GetKind() == "HelmRelease":
				releases = append(releases, o)
			case o.GetKind() == "Kustomization" && o.GetName() != root.GetName():
				pending = append(pending, o)
			}
		}
	}
	for _, release := range releases {
		s.record(release, s.install)
	}
	return root
}

func (s site) record(deployer *applied, render func(*applied) ([]*unstructured.Unstructured, error)) (all []*applied) {
	objects, err := render(deployer)
	deployer.inventory, deployer.hasFailed = map[string]*applied{}, err != nil
	for _, o := range objects {
		deployer.inventory[keyOf(o)] = &applied{Unstructured: o}
		all = append(all, deployer.inventory[keyOf(o)])
	}
	return all
}

func parse(text string) (objects []*unstructured.Unstructured) {
	for document := range strings.SplitSeq("\n"+text, "\n---") {
		if o := new(unstructured.Unstructured); yaml.Unmarshal([]byte(document), o) == nil && o.GetKind() != "" {
			objects = append(objects, o)
		}
	}
	return objects
}

func (s site) build(deployer *applied) (objects []*unstructured.Unstructured, _ error) {
	root := s.files.writeTo(s.t, s.t.TempDir())
	path, _, _ := unstructured.NestedString(deployer.Object, "spec", "path")
	if _, err := flux.NewGenerator(root, *deployer.Unstructured).WriteFile(filepath.Join(root, path)); err != nil {
		return nil, err
	}
	built, err := flux.SecureBuild(root, filepath.Join(root, path), false)
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		if _, err := flux.SubstituteVariables(s.t.Context(), s.client, *deployer.Unstructured, resource); err != nil {
			return nil, err
		}
		objects = append(objects, parse(resource.MustYaml())...)
	}
	return objects, nil
}

func (s site) install(deployer *applied) ([]*unstructured.Unstructured, error) {
	var hr helmv2.HelmRelease
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(deployer.Object, &hr); err != nil || hr.Spec.Chart == nil {
		return nil, fmt.Errorf("no HelmRelease: %w", err)
	}
	var chart struct{ Name string }
	if err := yaml.Unmarshal([]byte(s.files[filepath.Join(hr.Spec.Chart.Spec.Chart, "Chart.yaml")]), &chart); err != nil {
		return nil, err
	}
	deployer.release = fmt.Sprint(hr.GetReleaseName(), " ", hr.GetReleaseNamespace(), " ", hr.GetStorageNamespace(), " ", chart.Name)
	values, err := chartutil.ChartValuesFromReferences(s.t.Context(), logr.Discard(), s.client, hr.Namespace, hr.GetValues(), hr.Spec.ValuesFrom...)
	if err != nil {
		return nil, err
	}
	encoded, _ := json.Marshal(values)
	helm := exec.Command(controlplane.Tool("helm"), "template", hr.GetReleaseName(), hr.Spec.Chart.Spec.Chart, "--values=-",
		"--namespace="+hr.GetReleaseNamespace(), "--api-versions=zookeeper.pravega.io/v1beta1")
	helm.Dir, helm.Stdin = s.files.writeTo(s.t, s.t.TempDir()), strings.NewReader(string(encoded))
	rendered, err := helm.Output()
	objects := parse(string(rendered))
	for _, o := range objects {
		o.SetNamespace(cmp.Or(o.GetNamespace(), hr.GetReleaseNamespace()))
	}
	return objects, err
}

func (a *applied) each(visit func(*applied)) {
	visit(a)
	for _, o := range a.inventory {
		o.each(visit)
	}
}

func (a *applied) keeps(o *applied) bool {
	if a.GetKind() == "HelmRelease" {
		return o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
	}
	prunes, _, _ := unstructured.NestedBool(a.Object, "spec", "prune")
	return !prunes || o.GetAnnotations()["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
}

// pruned adds what is deleted when a deployer becomes now, which is nil if the deployer goes.
func (a *applied) pruned(now *applied, deleted map[string]bool) {
	if now != nil && now.hasFailed {
		return
	}
	decides := cmp.Or(now, a)
	for key, o := range a.inventory {
		switch {
		case now != nil && now.release == a.release && now.inventory[key] != nil:
			o.pruned(now.inventory[key], deleted)
		case !decides.keeps(o):
			deleted[key] = true
			o.pruned(nil, deleted)
		}
	}
}

// losses names the clusters that lose a disk. Each has reclaimPolicy Delete, unless an edit has changed that.
func losses(old, now *applied) (lost []string) {
	deleted, sizes := map[string]bool{}, map[string]int64{}
	old.pruned(now, deleted)
	size := func(o *applied) int64 {
		replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
		return cmp.Or(replicas, 3)
	}
	now.each(func(o *applied) {
		if policy, _, _ := unstructured.NestedString(o.Object, "spec", "persistence", "reclaimPolicy"); policy == "Delete" {
			sizes[keyOf(o.Unstructured)] = size(o)
		}
	})
	old.each(func(o *applied) {
		key := keyOf(o.Unstructured)
		if o.GetKind() == "ZookeeperCluster" && (deleted[key] || deleted["Namespace//"+o.GetNamespace()] || cmp.Or(sizes[key], size(o)) < size(o)) {
			lost = append(lost, key)
		}
	})
	return lost
}
