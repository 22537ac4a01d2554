package scale

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// archiveOf returns a chart that unpacks to 60 MiB, which is within the limit for one.
func archiveOf(t *testing.T, name string) string {
	files := fstest.MapFS{
		name + "/Chart.yaml":        {Data: []byte("{apiVersion: v2, version: 1.0.0, name: " + name + "}")},
		name + "/templates/zk.yaml": {Data: []byte(smallCluster)},
	}
	for i := range 15 {
		files[fmt.Sprint(name, "/files/", i)] = &fstest.MapFile{Data: make([]byte, 4<<20)}
	}
	var packed bytes.Buffer
	zipped := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	archive := tar.NewWriter(zipped)
	for _, err := range []error{archive.AddFS(files), archive.Close(), zipped.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return packed.String()
}

const smallCluster = "apiVersion: zookeeper.pravega.io/v1beta1\nkind: ZookeeperCluster\nmetadata: {name: orders}\n"

func TestASmallRepositoryCannotTakeMuchMemory(t *testing.T) {
	chart := func(template string) map[string]string {
		return map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "chart/templates/zk.yaml": template}
	}
	archives := map[string]string{}
	for i := range 10 {
		archives[fmt.Sprint(i, "/Chart.yaml")] = "{apiVersion: v2, name: a, version: 1.0.0}"
		archives[fmt.Sprint(i, "/charts/b-1.0.0.tgz")] = archiveOf(t, fmt.Sprint("b", i))
	}
	for name, c := range map[string]struct {
		files map[string]string
		says  string
	}{
		"one huge value": {chart(smallCluster + `spec: {a: {{ repeat 5000000 "a" }} }`), "an object of more than 2 MiB"},
		"many objects":   {chart("{{ range until 100000 }}---\n" + smallCluster + "{{ end }}"), "the rendered objects have more than 48 MiB"},
		"endless output": {chart(`{{ range until 40 }}# zookeeper {{ repeat 1000000 "a" }}` + "\n{{ end }}a: b"), "renders more than 32 MiB"},
		"many values":    {chart(smallCluster + `spec: {a: [{{ repeat 900000 "1," }}]}`), "262144 values"},
		"large objects":  {chart("{{ range until 6 }}---\n" + smallCluster + `spec: {a: [{{ repeat 200000 "1," }}]}` + "\n{{ end }}"), "6 clusters checked"},
		"ten archives":   {archives, "the charts' archives hold more than 512 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			files, folder := fstest.MapFS{}, t.TempDir()
			for name, text := range c.files {
				files[name] = &fstest.MapFile{Data: []byte(text)}
			}
			if err := os.CopyFS(folder, files); err != nil {
				t.Fatal(err)
			}
			var run runs
			said, err := run.measure(inFolder(folder, webhook("check", ".")))
			if t.Logf("%.0f MiB, %s", run.peak, run.wall[0]); err == nil || !strings.Contains(said, c.says) || run.peak > 512 {
				t.Errorf("%v: %s", err, said[max(len(said)-1000, 0):])
			}
		})
	}
}
