package solr

import (
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// restorer puts values of the provided block back into the generated spec.
type restorer struct{ provided, spec rawjson.Object }

// restore copies the field at these names from the provided block.
func (r *restorer) restore(name string, below ...string) {
	r.spec = r.spec.With(r.provided.Get(name, below...), clusterName(name), below...)
}

// asWritten undoes the defaults that would hide a fault from the rules, and puts back the values that could not be
// decoded, so that the review reports them.
func (d *Cluster) asWritten(generated jsontext.Value) jsontext.Value {
	c := d.cloud
	if !isObjectOrAbsent(c.provided) {
		return c.provided
	}
	r := &restorer{provided: rawjson.Members(c.provided), spec: rawjson.Members(generated)}
	r.restoreZeros()
	if persistence := c.zookeeper().Persistence; persistence != nil {
		r.restorePVC(&persistence.PersistentVolumeClaimSpec)
		d.WithholdsPVCEdit = r.restoreWithheld(&persistence.PersistentVolumeClaimSpec,
			&d.after.Spec.Persistence.PersistentVolumeClaimSpec)
		if string(persistence.VolumeReclaimPolicy) != string(d.after.Spec.Persistence.VolumeReclaimPolicy) {
			r.restore("persistence", "reclaimPolicy")
		}
		// Solr ignores this field when persistence is set too, and a rule reports that.
		r.restore("ephemeral")
	}
	if d.before != nil {
		r.restoreRemovals(&d.before.Spec, &d.after.Spec)
	}
	if len(c.labelGaps) > 0 {
		r.spec = r.spec.With(c.metadata.Get("labels"), "labels")
	}
	restored := sets.New[string]()
	for _, gap := range c.gaps {
		part := outermostPart(gap.Field[1:])
		switch {
		case len(part) == 0 || restored.Has(part.String()):
		case part.Equal(pullSecretField):
			secret := rawjson.Object{}.With(r.provided.Get("image", "imagePullSecret"), "name").JSON()
			r.spec = r.spec.With(slices.Concat([]byte("["), secret, []byte("]")), "pod", "imagePullSecrets")
		default:
			r.restore(part[0].Name, namesOf(part[1:])...)
		}
		restored.Insert(part.String())
	}
	return r.spec.JSON()
}

func (r *restorer) restoreZeros() {
	for _, name := range []string{"replicas", "maxUnavailableReplicas"} {
		if number, ok := rawjson.Int(r.provided.Get(name)); ok && number < 1 {
			r.restore(name)
		}
	}
	if string(r.provided.Get(podPolicy, "terminationGracePeriodSeconds")) == "0" {
		r.restore(podPolicy, "terminationGracePeriodSeconds")
	}
	written, generated := rawjson.Members(r.provided.Get("config")), rawjson.Members(r.spec.Get("config"))
	for _, setting := range fieldpath.Fields(reflect.TypeFor[v1beta1.ZookeeperConfig]()) {
		if value := written.Get(setting.Name); string(value) == "0" {
			generated = generated.With(value, setting.Name)
		}
	}
	r.spec = r.spec.With(generated.JSON(), "config")
}

func (r *restorer) restorePVC(pvc *corev1.PersistentVolumeClaimSpec) {
	if !slices.Equal(pvc.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
		r.restore("persistence", "spec", "accessModes")
	}
	if size, set := pvc.Resources.Requests[corev1.ResourceStorage]; set && size.IsZero() {
		r.restore("persistence", "spec", "resources", "requests", "storage")
	}
}

// restoreWithheld puts back the PVC fields that Solr sets only on a create, and reports whether any differs.
func (r *restorer) restoreWithheld(written, sent *corev1.PersistentVolumeClaimSpec) (differs bool) {
	wanted, kept := reflect.ValueOf(*written), reflect.ValueOf(*sent)
	for _, field := range fieldpath.Fields(wanted.Type()) {
		value := wanted.FieldByIndex(field.Index)
		isCopied := field.Name == "accessModes" || field.Name == "resources"
		if !isCopied && !value.IsZero() &&
			!equality.Semantic.DeepEqual(value.Interface(), kept.FieldByIndex(field.Index).Interface()) {
			r.restore("persistence", "spec", field.Name)
			differs = true
		}
	}
	return differs
}

// restoreRemovals removes each field that the update dropped from the SolrCloud, so that rules see the removal.
func (r *restorer) restoreRemovals(before, after *v1beta1.ZookeeperClusterSpec) {
	if before.Replicas != after.Replicas && r.provided.Get("replicas") == nil {
		r.restore("replicas")
	}
	// In a cluster, an absent repository or tag keeps its old value. Solr always replaces the value.
	if before.Image.Repository != after.Image.Repository && rawjson.String(r.provided.Get("image", "repository")) == "" {
		r.spec = r.spec.With(quoted(""), "image", "repository")
	}
	if before.Image.Tag != after.Image.Tag && rawjson.String(r.provided.Get("image", "tag")) == "" {
		r.spec = r.spec.With(quoted(""), "image", "tag")
	}
}

// outermostPart ends a path at its first list or map.
func outermostPart(path fieldpath.Path) fieldpath.Path {
	if at := slices.IndexFunc(path, func(step fieldpath.Step) bool { return step.Bracketed }); at >= 0 {
		return path[:at]
	}
	return path
}

func namesOf(path fieldpath.Path) (names []string) {
	for _, step := range path {
		names = append(names, step.Name)
	}
	return names
}
