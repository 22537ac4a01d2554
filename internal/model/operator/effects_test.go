package operator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func stageOf(t *testing.T, fragment string) *Stage {
	t.Helper()
	z := &v1beta1.ZookeeperCluster{}
	if err := yaml.UnmarshalStrict([]byte(fragment), z); err != nil {
		t.Fatal(err)
	}
	z.Name, z.Namespace, z.UID = "zk", "default", "ours"
	written := z.Spec.DeepCopy()
	z.WithDefaults()
	children := Render(z)
	return &Stage{ZookeeperCluster: z, Written: written, Children: children, StatefulSet: children.StoredStatefulSet()}
}

// pvcsOf takes the uid label of each member's PVC. Those of the next few members are known to be absent.
func pvcsOf(owners string) map[int]*corev1.PersistentVolumeClaim {
	pvcs := map[int]*corev1.PersistentVolumeClaim{}
	for ordinal := range 8 {
		pvcs[ordinal] = nil
	}
	for ordinal, owner := range strings.Fields(owners) {
		pvcs[ordinal] = &corev1.PersistentVolumeClaim{}
		pvcs[ordinal].Name, pvcs[ordinal].Labels = fmt.Sprint("data-zk-", ordinal), map[string]string{"uid": owner}
	}
	return pvcs
}

func sized(replicas int, policy string) string {
	return fmt.Sprintf("spec: {replicas: %d, persistence: {reclaimPolicy: %s}}", replicas, policy)
}

func TestWhichClaimsAreDeleted(t *testing.T) {
	for name, c := range map[string]struct{ old, now, owners, want string }{
		"a scale-down":                  {sized(5, "Delete"), sized(3, "Delete"), "ours ours ours ours ours", "3 4"},
		"retained":                      {sized(5, "Retain"), sized(3, "Retain"), "ours ours ours ours ours", ""},
		"left by an earlier scale-down": {sized(3, "Retain"), sized(3, "Delete"), "ours ours ours ours ours", "3 4"},
		"left, and a scale-up":          {sized(1, "Retain"), sized(2, "Delete"), "ours ours ours", "2"},
		"an earlier cluster's":          {sized(3, "Delete"), sized(1, "Delete"), "ours theirs ours", "2"},
		"too few of its own to count":   {sized(5, "Delete"), sized(3, "Delete"), "theirs theirs theirs ours ours", ""},
		"a deletion":                    {sized(3, "Delete"), "", "theirs ours ours ours", "1 2 3"},
		"a deletion without finalizers": {sized(3, "Delete") + "\nstatus: {metaRootCreated: true}", "", "ours ours ours", ""},
	} {
		t.Run(name, func(t *testing.T) {
			edit := Edit{Old: stageOf(t, c.old), Live: Live{PVCs: pvcsOf(c.owners), KnowsEveryPVC: true}}
			if c.now != "" {
				edit.New = stageOf(t, c.now)
			}
			got := ""
			for _, effect := range edit.Effects() {
				if effect.Type == DeleteDisks {
					got = strings.ReplaceAll(strings.Join(effect.Objects, " "), "PersistentVolumeClaim/data-zk-", "")
				}
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEffectsFollowTheLiveStatefulSet(t *testing.T) {
	const unformed = "\nstatus: {replicas: 1}"
	for name, c := range map[string]struct{ live, old, now, want string }{
		"an edit taken back":  {"spec: {}", "spec: {image: {tag: x}}", "spec: {}", "ignored spec.image.tag"},
		"a held edit arrives": {"spec: {}", "spec: {replicas: 5, image: {tag: x}}" + unformed, "spec: {image: {tag: x}}", "restart spec.replicas, ignored spec.replicas"},
		"disks it cannot gain": {"spec: {storageType: ephemeral}", "spec: {}", "spec: {clientService: {annotations: {a: b}}}",
			"ignored spec.clientService.annotations[a]"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, effect := range (Edit{Old: stageOf(t, c.old), New: stageOf(t, c.now), Live: Live{StatefulSet: stageOf(t, c.live).StatefulSet}}).Effects() {
				got = append(got, fmt.Sprint(effect.Type, " ", effect.Field))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestHeldEditsReachTheServices(t *testing.T) {
	const (
		formed   = "spec: {}"
		unformed = "\nstatus: {replicas: 1}"
		external = "adminServerService: {external: true}"
		labelled = "clientService: {annotations: {a: b}}"
		port     = "ports: [{name: metrics, containerPort: 7001}]"
	)
	for name, c := range map[string]struct{ live, old, now, want string }{
		"annotations": {formed, "spec: {replicas: 5, " + labelled + "}" + unformed, "spec: {" + labelled + "}", "spec.replicas [Service/zk-client]"},
		"a port":      {formed, "spec: {replicas: 5, " + port + "}" + unformed, "spec: {" + port + "}", "spec.replicas [Service/zk-headless]"},
		"a type": {"spec: {storageType: ephemeral}", "spec: {" + external + "}", "spec: {storageType: ephemeral, " + external + "}",
			"spec.storageType [Service/zk-admin-server]"},
		"taken back": {formed, "spec: {replicas: 5, " + labelled + "}" + unformed, formed, ""},
		"edited again": {formed, "spec: {replicas: 5, " + labelled + "}" + unformed, "spec: {clientService: {annotations: {a: c}}}",
			"spec.clientService.annotations[a] [Service/zk-client]"},
		"still held": {formed, "spec: {replicas: 5, " + labelled + "}" + unformed, "spec: {replicas: 7, " + labelled + "}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			running := stageOf(t, c.live)
			live := Live{StatefulSet: running.StatefulSet, Services: map[string]*corev1.Service{}}
			for _, service := range running.Children.Services() {
				live.Services[service.Name] = service
			}
			var got []string
			for _, effect := range (Edit{Old: stageOf(t, c.old), New: stageOf(t, c.now), Live: live}).Effects() {
				if effect.Type == Update && strings.HasPrefix(effect.Objects[0], "Service/") {
					got = append(got, fmt.Sprint(effect.Field, " ", effect.Objects))
				}
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
