package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// BenchmarkCheck has the real commands take turns, so that start-up counts, and a noisy machine slows both alike.
func BenchmarkCheck(b *testing.B) {
	schemas := b.TempDir()
	must(webhook("schema", schemas).Output())
	for _, format := range []string{"yaml", "json"} {
		for _, count := range []int{1, 2000} {
			b.Run(fmt.Sprint(format, "-", count), func(b *testing.B) {
				folder := writeFiles(b, format, count)
				var ours, theirs runs
				for b.Loop() {
					ours.add(b, webhook("check", folder), checked(count))
					// With a location of its own, it looks for no schema on the network.
					kubeconform := exec.Command(controlplane.Tool("kubeconform"), "-strict", "-summary", "-schema-location", schemas, folder)
					theirs.add(b, kubeconform, fmt.Sprintf("Valid: %d,", count))
				}
				compare(b, "check", ours, "kubeconform", theirs)
			})
		}
	}
}

// BenchmarkRepository has what real repositories hold: a few clusters among many other manifests.
func BenchmarkRepository(b *testing.B) {
	const clusters, others = 20, 10_000
	schemas, folder := b.TempDir(), writeFiles(b, "yaml", clusters)
	must(webhook("schema", schemas).Output())
	deployment := must(exec.Command(controlplane.Tool("helm"), "template", filepath.Join(controlplane.Root(), "config/webhook/chart"),
		"--show-only=templates/deployment.yaml").Output())
	for i := range others {
		text := bytes.ReplaceAll(deployment, []byte("zookeeper"), fmt.Append(nil, "app-", i))
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("other-", i, ".yaml")), text, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	var ours, theirs runs
	for b.Loop() {
		ours.add(b, webhook("check", folder), checked(clusters))
		theirs.add(b, exec.Command(controlplane.Tool("kubeconform"), "-strict", "-summary", "-ignore-missing-schemas",
			"-schema-location", schemas, folder), fmt.Sprintf("Valid: %d,", clusters))
	}
	compare(b, "check", ours, "kubeconform", theirs)
}

// BenchmarkOneFile checks one file of a git work tree, as an editor or pre-commit does.
func BenchmarkOneFile(b *testing.B) {
	fileAmong := func(overlays int) string {
		files := fstest.MapFS{".git/HEAD": {}, "zookeeper/zk.yaml": {Data: typicalManifests("yaml", 1)[0]}}
		for i := range overlays {
			files[fmt.Sprint("apps/", i, "/kustomization.yaml")] = &fstest.MapFile{Data: []byte("patches: [{path: patch.yaml}]")}
		}
		folder := b.TempDir()
		if err := os.CopyFS(folder, files); err != nil {
			b.Fatal(err)
		}
		return filepath.Join(folder, "zookeeper/zk.yaml")
	}
	inSmall, inLarge := fileAmong(1), fileAmong(10_000)
	var small, large runs
	for b.Loop() {
		small.add(b, webhook("check", inSmall), checked(1))
		large.add(b, webhook("check", inLarge), checked(1))
	}
	compare(b, "large", large, "small", small)
}

func BenchmarkCheckGrowth(b *testing.B) {
	const few, many = 2000, 20_000
	for _, layout := range []struct {
		name string
		args func(b *testing.B, count int) []string
	}{
		{"files", func(b *testing.B, count int) []string { return []string{"check", writeFiles(b, "yaml", count)} }},
		{"one-file", func(b *testing.B, count int) []string { return []string{"check", writeOneFile(b, count)} }},
		{"files-with-old", func(b *testing.B, count int) []string {
			folder := writeFiles(b, "yaml", count)
			return []string{"check", "--old", folder, folder}
		}},
	} {
		b.Run(layout.name, func(b *testing.B) {
			fewArgs, manyArgs := layout.args(b, few), layout.args(b, many)
			var small, large runs
			for b.Loop() {
				small.add(b, webhook(fewArgs...), checked(few))
				large.add(b, webhook(manyArgs...), checked(many))
			}
			compare(b, fmt.Sprint(many), large, fmt.Sprint(few), small)
		})
	}
}

func webhook(args ...string) *exec.Cmd { return exec.Command(controlplane.Tool("webhook"), args...) }

func checked(count int) string {
	if count == 1 {
		return "1 cluster checked: 0 denied"
	}
	return fmt.Sprint(count, " clusters checked: 0 denied")
}

// typicalManifests are the object of the server's typical create: some 100 lines, with a sidecar, and one warning to locate.
func typicalManifests(format string, count int) (manifests [][]byte) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(rawjson.Lookup(fixtures.Payload("admission-typical-create"), "request", "object")); err != nil {
		panic(err)
	}
	for _, serversOwn := range []string{"managedFields", "creationTimestamp", "generation", "uid"} {
		unstructured.RemoveNestedField(object.Object, "metadata", serversOwn)
	}
	text := must(yaml.Marshal(object.Object))
	if format == "json" {
		text = must(json.Marshal(object.Object, json.Deterministic(true), jsontext.WithIndent("  ")))
	}
	for i := range count {
		manifests = append(manifests, bytes.ReplaceAll(text, []byte(object.GetName()), fmt.Append(nil, "orders-", i)))
	}
	return manifests
}

func writeFiles(b *testing.B, format string, count int) (folder string) {
	folder = b.TempDir()
	for i, text := range typicalManifests(format, count) {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".", format)), text, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return folder
}

func writeOneFile(b *testing.B, count int) (path string) {
	path = filepath.Join(b.TempDir(), "clusters.yaml")
	if err := os.WriteFile(path, bytes.Join(typicalManifests("yaml", count), []byte("---\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}
