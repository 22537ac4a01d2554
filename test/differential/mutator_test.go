package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

// mutator makes few changes to a valid spec, so that one fault does not hide another.
type mutator struct {
	*rand.Rand
	spec  specSchema
	valid map[string]any
	count int
}

func newMutator(t *testing.T, random *rand.Rand, spec specSchema) *mutator {
	m := &mutator{Rand: random, spec: spec}
	if err := utilyaml.Unmarshal(must(os.ReadFile("testdata/spec.yaml")), &m.valid); err != nil {
		t.Fatal(err)
	}
	return m
}

func pick[T any](m *mutator, options []T) T { return options[m.IntN(len(options))] }

// Sections are listed by how much of the schema they hold.
var weighted = strings.Fields(`pod pod pod pod pod pod containers containers containers volumes volumes volumes
	persistence persistence initContainers ports volumeMounts image`)

func (m *mutator) next() *unstructured.Unstructured {
	spec := runtime.DeepCopyJSON(m.valid)
	sections := slices.Sorted(maps.Keys(m.spec.Properties))
	for _, section := range sections {
		if m.IntN(2) == 0 {
			delete(spec, section)
		}
	}
	if m.IntN(4) == 0 {
		spec["storageType"] = "ephemeral"
	}
	for range 1 + m.IntN(2) {
		path := fieldpath.Path{{Name: pick(m, slices.Concat(sections, weighted, weighted))}}
		if m.spec.added != nil && m.IntN(3) > 0 {
			path = pick(m, m.spec.added)
		}
		section := path[0].Name
		if spec[section] == nil {
			spec[section] = runtime.DeepCopyJSONValue(m.valid[section])
		}
		spec[section] = m.mutateAt(spec[section], m.spec.Properties[section], section, path[1:])
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": api.V1beta1.APIVersion(), "kind": api.Kind,
		"metadata": map[string]any{"name": m.name(), "namespace": "default"}, "spec": spec,
	}}
}

func (m *mutator) name() string {
	m.count++
	name := fmt.Sprintf("zk%dx", m.count)
	switch m.IntN(40) {
	case 0:
		return "0" + name
	case 1:
		return name + ".prod"
	case 2, 3:
		return name + strings.Repeat("a", 48+m.IntN(8)-len(name))
	}
	return name
}

// mutateAt mutates what lies at path below value. Where the path has an index, any item will do.
func (m *mutator) mutateAt(value any, s schema, name string, path fieldpath.Path) any {
	if len(path) == 0 {
		return m.mutate(value, s, name)
	}
	if value == nil {
		value = m.plausible(s, name)
	}
	items, isList := value.([]any)
	if !isList {
		fields, field := value.(map[string]any), path[0].Name
		fields[field] = m.mutateAt(fields[field], s.Properties[field], field, path[1:])
		return fields
	}
	// A new item has no field yet that would clash with the one to come.
	if len(items) == 0 || m.IntN(3) == 0 {
		items = []any{m.plausible(*s.Items.Schema, name)}
	}
	at := m.IntN(len(items))
	items[at] = m.mutateAt(items[at], *s.Items.Schema, name, path[1:])
	return items
}

func (m *mutator) mutate(value any, s schema, name string) any {
	switch s.Type {
	case "array":
		items, _ := value.([]any)
		if len(items) == 0 {
			return append(items, m.mutate(m.plausible(*s.Items.Schema, name), *s.Items.Schema, name))
		}
		at := m.IntN(len(items))
		switch m.IntN(12) {
		case 0:
			return append(items, runtime.DeepCopyJSONValue(items[at]))
		case 1:
			return slices.Delete(items, at, at+1)
		case 2:
			return append(items, m.mutate(m.plausible(*s.Items.Schema, name), *s.Items.Schema, name))
		default:
			items[at] = m.mutate(items[at], *s.Items.Schema, name)
			return items
		}
	case "object":
		return m.mutateObject(value, s, name)
	}
	return m.scalar(s, name)
}

func (m *mutator) mutateObject(value any, s schema, name string) any {
	fields, exists := value.(map[string]any)
	if !exists {
		fields = m.plausible(s, name).(map[string]any)
	}
	if s.AdditionalProperties != nil {
		fields[pick(m, mapKeys)] = m.scalar(*s.AdditionalProperties.Schema, name)
		return fields
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	if len(fields) > 0 && m.IntN(2) == 0 {
		names = slices.Sorted(maps.Keys(fields))
	}
	if len(names) == 0 {
		return fields
	}
	field := pick(m, names)
	if fields[field] != nil && m.IntN(8) == 0 {
		delete(fields, field)
	} else {
		fields[field] = m.mutate(fields[field], s.Properties[field], field)
	}
	return fields
}

// plausible makes the least that the schema requires.
func (m *mutator) plausible(s schema, name string) any {
	switch {
	case s.Type == "object":
		fields := map[string]any{}
		for _, required := range s.Required {
			fields[required] = m.plausible(s.Properties[required], required)
		}
		return fields
	case s.Type == "array":
		return []any{m.plausible(*s.Items.Schema, name)}
	case s.Type == "integer" || s.XIntOrString:
		return int64(1)
	case s.Type == "string" && knownWords[name] != "":
		return pick(m, strings.Fields(knownWords[name]))
	}
	return "extra"
}

func (m *mutator) scalar(s schema, name string) any {
	switch {
	case len(s.Enum) > 0:
		return strings.Trim(string(pick(m, s.Enum).Raw), `"`)
	case s.Pattern != "":
		return pick(m, strings.Fields("0 1 -1 100m 500m 1500m 1Mi 1Gi 3Gi 1.5Gi 1e3 1e1.5 1e-.5 2E0.5"))
	case s.Type == "boolean":
		return m.IntN(2) == 0
	case s.Type == "integer" || s.XIntOrString && m.IntN(2) == 0:
		if name == "replicas" {
			return int64(1 + m.IntN(9))
		}
		return pick(m, []int64{-1, 0, 1, 2, 100, 101, 511, 512, 600, 2181, 8080, 9010, 65535, 65536, 1<<31 - 1})
	case knownWords[name] != "" && m.IntN(4) > 0:
		return pick(m, strings.Fields(knownWords[name]))
	}
	return pick(m, oddStrings)
}

var mapKeys = []string{
	"app", "kind", "uid", "release", "headless", "a b", "", "example.com/key", "UPPER.example/key", "a/b/c", "cpu", "memory", "storage",
	"hugepages-2Mi", "example.com/gpu", "ephemeral-storage", "controller-revision-hash",
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
	"kubernetes.io/config.mirror", "controller.kubernetes.io/pod-deletion-cost", "scheduler.alpha.kubernetes.io/tolerations",
	"container.apparmor.security.beta.kubernetes.io/zookeeper", "container.apparmor.security.beta.kubernetes.io/absent",
	"seccomp.security.alpha.kubernetes.io/pod", "service.beta.kubernetes.io/load-balancer-source-ranges",
	"service.kubernetes.io/topology-mode", "volume.beta.kubernetes.io/storage-class",
}

var oddStrings = []string{
	"", "a", "A", "1", "-1", "a.b", "a b", " a", "a ", "a_b", "-a", "a/b", "/a", "../a", "a=b", "a\nb", "é",
	"10.0.0.0/8", "1.2.3.4", "unconfined", "runtime/default", "data", "conf", "zookeeper", "client", "http", "scratch",
	strings.Repeat("a", 16), strings.Repeat("a", 63), strings.Repeat("a", 64), strings.Repeat("a", 254),
}

var knownWords = map[string]string{
	"name":                     "extra other data conf zookeeper client quorum metrics exporter scratch",
	"operator":                 "In NotIn Exists DoesNotExist Gt Lt Equal",
	"effect":                   "NoSchedule PreferNoSchedule NoExecute",
	"protocol":                 "TCP UDP SCTP",
	"scheme":                   "HTTP HTTPS",
	"whenUnsatisfiable":        "DoNotSchedule ScheduleAnyway",
	"type":                     "RuntimeDefault Unconfined Localhost Directory",
	"kind":                     "PersistentVolumeClaim VolumeSnapshot Backup Shared",
	"apiGroup":                 "snapshot.storage.k8s.io example.com",
	"accessModes":              "ReadWriteOnce ReadWriteMany ReadWriteOncePod",
	"volumeMode":               "Block Filesystem",
	"medium":                   "Memory HugePages",
	"mountPath":                "/data /conf /logs /extra /data/",
	"mountPropagation":         "None HostToContainer Bidirectional",
	"fieldPath":                "metadata.name metadata.labels spec.nodeName metadata.labels['a'] status.phase",
	"resource":                 "limits.cpu requests.memory limits.hugepages-2Mi limits.gpu",
	"imagePullPolicy":          "Always Never",
	"terminationMessagePolicy": "File FallbackToLogsOnError",
	"procMount":                "Default Unmasked",
	"fsGroupChangePolicy":      "Always OnRootMismatch",
	"storageType":              "ephemeral Ephemeral persistence",
	"image":                    "busybox:1 Busybox a:b:c example.com:5000/a a@sha256:0",
	"repository":               "example.com/zookeeper pravega/zookeeper:1 Pravega/zookeeper pravega/zookeeper@sha256",
	"tag":                      "latest v1+build -1 sha256:0",
	"restartPolicy":            "Always Never OnFailure NotRequired RestartContainer",
	"action":                   "Restart RestartAllContainers",
	"pullPolicy":               "Always Never IfNotPresent",
	"recursiveReadOnly":        "Disabled IfPossible Enabled",
	"supplementalGroupsPolicy": "Merge Strict",
	"seLinuxChangePolicy":      "Recursive MountOption",
	"matchLabelKeys":           "tier app controller-revision-hash",
	"mismatchLabelKeys":        "tier app",
	"stopSignal":               "SIGTERM SIGUSR1",
	"signerName":               "example.com/signer",
	"keyType":                  "ED25519 RSA4096",
	"volumeName":               "scratch tls",
	"add":                      "SYS_ADMIN CAP_SYS_ADMIN NET_ADMIN",
}
