//go:build node

package node

import (
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAClusterCreatedOverItsOldClaims(t *testing.T) {
	t.Parallel()
	fragments := []string{quickProbes, replicas(3), "spec: {pod: {env: [{name: JVMFLAGS, value: -Xms512m}]}}"}
	e := formed(t, fragments...)
	e.kubectl("delete", "zk", e.name)
	check(t, e.await("the pods to go", func() bool { return len(e.pods()) == 0 }))

	file := e.manifestFile(fragments...)
	said := mustRunTool(t, "webhook", "check", "--live", "--namespace="+namespace, file)
	warning := regexp.MustCompile(`.*\[claims-inherited\]`).FindString(said)
	e.kubectl("create", "-f", file)
	e.mustWork()
	// The operator looks every 30 s.
	time.Sleep(40 * time.Second)
	if e.cluster().Status.MetaRootCreated {
		t.Fatal("the status is not stuck")
	}

	if output, err := e.paste(warning); err != nil {
		t.Fatal(err, output)
	}
	// After many failed reconciles the operator backs off.
	e.patience *= 3
	check(t, e.await("the status to be complete", func() bool {
		status := e.cluster().Status
		return status.MetaRootCreated && status.IsClusterInReadyState() && status.CurrentVersion != ""
	}))
	e.mustWork()
}

func TestAStaticVolumeThatLacksTheAccessMode(t *testing.T) {
	t.Parallel()
	name := namespace + "-" + image.Name
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: name, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
		Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("20Gi")},
	}}
	volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/var/lib/disks/" + name, Type: new(corev1.HostPathDirectoryOrCreate)}
	check(t, kube.Create(t.Context(), volume))
	t.Cleanup(func() { mustRunTool(t, "kubectl", "delete", "pv", name, "--wait=false") })

	fragments := []string{quickProbes, replicas(1), "spec: {persistence: {spec: {storageClassName: " + name + "}}}"}
	unborn := &ensemble{t: t, name: "static"}
	if said := mustRunTool(t, "webhook", "check", "--live", unborn.manifestFile(fragments...)); !strings.Contains(said, "lack the access mode") {
		t.Error(said)
	}
	e := create(t, fragments...)
	e.mustFail("unbound immediate PersistentVolumeClaims")
	e.kubectl("patch", "pv", name, "--patch", `{"spec":{"accessModes":["ReadWriteMany","ReadWriteOnce"]}}`)
	e.mustWork()
}
