package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// inEveryEncoding runs an edit in place, and compares the exit status and the file's bytes.
func inEveryEncoding(t *testing.T, before, after string, status int, args ...string) {
	for name, saved := range map[string]func(string) string{
		"plain":         func(s string) string { return s },
		"CRLF":          crlf,
		"no final line": func(s string) string { return "\uFEFF" + strings.TrimSuffix(s, "\n") },
		"UTF-16":        func(s string) string { return utf16(t, crlf(s), unicode.LittleEndian) },
	} {
		path := writeFile(t, t.TempDir(), "zk.yaml", saved(before))
		said := webhook(t, "", append(args, path)...).expect(t, status)
		if diff := cmp.Diff(saved(after), contentOf(t, path)); diff != "" {
			t.Errorf("%s (-want +got):\n%s\n%s%s", name, diff, said.stdout, said.stderr)
		}
	}
}

func TestConvertChangesOnlyTheKeys(t *testing.T) {
	const template = `# é labels: stay
kind: ConfigMap
spec: {labels: 1}
---
apiVersion: "zookeeper.pravega.io/<v1beta1|v2alpha1>"   # labels
kind: ZookeeperCluster
metadata: {name: é, labels: &labels {labels: x}}
spec:
    '<labels|commonLabels>': *labels
    pod: {labels: *labels}
    persistence: {annotations: {é: é}, <spec|volumeClaimSpec>: {resources: {requests: {storage: 1.50Gi}}}}

    probes:
      <<: {<readinessProbe|readiness>: &probe {}}
      <livenessProbe|liveness>: *probe
---
{"kind": "List", "items": [{"apiVersion": "zookeeper.pravega.io/<v1beta1|v2alpha1>", "kind": "ZookeeperCluster",
	"spec": {"<containers|extraContainers>": []}}]}
`
	v1beta1, v2alpha1 := alternatives.ReplaceAllString(template, "$1"), alternatives.ReplaceAllString(template, "$2")
	inEveryEncoding(t, v1beta1, v2alpha1, 0, "convert", "--to=v2alpha1", "-w")
	inEveryEncoding(t, v2alpha1, v1beta1, 0, "convert", "--to=v1beta1", "-w")
	printed := webhook(t, v1beta1, "convert", "--to=v2alpha1", "-").expect(t, 0).stdout
	if printed != v2alpha1 {
		t.Error(printed)
	}
}

var alternatives = regexp.MustCompile(`<(\w+)\|(\w+)>`)

func TestConvertRefusesWhatItWouldChange(t *testing.T) {
	const shared = head + "spec:\n  <<: &both {labels: {a: b}}\n  pod: *both\n"
	path := writeFile(t, t.TempDir(), "zk.yaml", shared)
	webhook(t, "", "convert", "--to=v2alpha1", "-w", path).expect(t, 2).stderrHas(t, "anchor is shared")
	if contentOf(t, path) != shared {
		t.Error("the file was changed")
	}
}

func TestFix(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"size": {"  size:   5 # five\n", "  replicas:   5 # five\n"},
		"a PVC's fields": {
			"  persistence:\n    # fast\n    storageClassName: 'ssd'\n    reclaimPolicy: Delete\n" +
				"    accessModes:\n    - ReadWriteOnce\n  replicas: 3\n",
			"  persistence:\n    spec:\n      # fast\n      storageClassName: 'ssd'\n      accessModes:\n      - ReadWriteOnce\n" +
				"    reclaimPolicy: Delete\n  replicas: 3\n",
		},
		"volumeSize": {
			"    persistence:\n        volumeSize: 5Gi\n        spec:\n            storageClassName: a\n",
			"    persistence:\n        spec:\n            storageClassName: a\n" +
				"            resources:\n                requests:\n                    storage: 5Gi\n",
		},
		"the last line moves up": {
			"  pod:\n    labels: {}\n  replicas: 3\n  env:\n    - name: A\n      value: |-\n        b\n",
			"  pod:\n    labels: {}\n    env:\n      - name: A\n        value: |-\n          b\n  replicas: 3\n",
		},
		"an empty parent": {"  pod:\n  env: []\n", "  pod:\n    env: []\n"},
		"zoo.cfg":         {"  config:\n    forceSync: no\n", "  config:\n    additionalConfig:\n      forceSync: \"no\"\n"},
		"letter case":     {"  containers: [{name: a, Image: b}]\n", "  containers: [{name: a, image: b}]\n"},
		"into a flow":     {"  pod: {}\n  env: []\n  replicas: 3\n", "  pod: {\"env\":[]}\n  replicas: 3\n"},
		"within a flow": {
			"  persistence: {storageClassName: a, volumeMode: Filesystem}\n",
			"  persistence: {spec: {volumeMode: Filesystem, storageClassName: a}}\n",
		},
		"a key with dots": {
			"  config:\n    jute.maxbuffer: 4194304\n",
			"  config:\n    additionalConfig:\n      jute.maxbuffer: \"4194304\"\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryEncoding(t, head+"spec:\n"+c.before, head+"spec:\n"+c.after, 0, "check", "--fix")
		})
	}
	const opening = `{"apiVersion": "zookeeper.pravega.io/v1beta1", "kind": "ZookeeperCluster", "metadata": {"name": "zk"}, "spec": {`
	inEveryEncoding(t, opening+"\n \"pod\": {\n  \"labels\": {}\n },\n \"env\": [{\"name\": \"},\"}]\n}}\n",
		opening+"\n \"pod\": {\n  \"env\": [{\"name\": \"},\"}],\n  \"labels\": {}\n }\n}}\n", 0, "check", "--fix")
}

func TestFixNeitherOverwritesNorGuesses(t *testing.T) {
	for _, spec := range []string{"  size: 5\n  replicas: 3\n", "  replica: 5\n  resources: {}\n  selector: {}\n"} {
		inEveryEncoding(t, head+"spec:\n"+spec, head+"spec:\n"+spec, exitDenied, "check", "--fix")
	}
}

func TestEditsKeepLinksAndModes(t *testing.T) {
	dir := t.TempDir()
	target, link := writeFile(t, dir, "target", head+"spec: {size: 3}"), filepath.Join(dir, "link.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	webhook(t, "", "check", "--fix", link).expect(t, 0).stderrHas(t, "moved spec.size to spec.replicas")
	info, err := os.Stat(target)
	if err != nil {
		t.Fatal(err)
	}
	if info.Mode() != 0o640 || !strings.Contains(contentOf(t, target), "replicas") {
		t.Errorf("%v: %s", info.Mode(), contentOf(t, target))
	}
}

func TestDefaultKeepsAllThatItWasGiven(t *testing.T) {
	input := "kind: Other # stays\n---\n" + strings.Replace(head, "v1beta1", "v2alpha1", 1) + "spec: {fork: 9007199254740993}"
	once := webhook(t, input, "default", "--default-image-tag=9", "-").
		expect(t, 0).stdoutHas(t, "kind: Other # stays\n---\n", "fork: 9007199254740993", "volumeClaimSpec:", `tag: "9"`).
		stderrHas(t, "[unknown-field]").stdout
	twice := webhook(t, once, "default", "-").expect(t, 0).stdout
	if twice != once {
		t.Error(cmp.Diff(once, twice))
	}
	webhook(t, head+"spec: {config: {initLimit: -1}}", "default", "-o=json", "-").
		expect(t, 1).stdoutHas(t, `"maxUnavailableReplicas": 1`).stderrHas(t, "[config-range]")
}
