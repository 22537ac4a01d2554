package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func utf16(t *testing.T, text string, order unicode.Endianness) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func indented(text, by string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+by) + "\n"
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = head + "spec:\n  replicas: 4\n"
	const escapes = `{"kind":"Other","a":"\/\ud83d\ude00"}` + "\n"
	asJSON := string(fixtures.Cluster("spec: {replicas: 4}"))
	for name, c := range map[string]struct{ text, place string }{
		"clean":           {clean, "6:3"},
		"CRLF":            {crlf(clean), "6:3"},
		"no final line":   {strings.TrimSpace(clean), "6:3"},
		"byte order mark": {"\uFEFF---\n" + clean, "7:3"},
		"PowerShell":      {utf16(t, crlf(clean), unicode.LittleEndian), "6:3"},
		"big-endian":      {utf16(t, clean, unicode.BigEndian), "6:3"},
		"among others":    {"---\n# nothing\n--- # next\nkind: ConfigMap\ndata: {a: '{{ b }}'}\n---\n\uFEFF" + clean + "...\n---\n", "12:3"},
		"a list":          {"apiVersion: v1\nkind: List\nitems:\n- " + indented(clean, "  "), "9:5"},
		"a merge key":     {head + "spec:\n  <<: &size {replicas: 4}\n", "6:14"},
		"JSON":            {asJSON, "1:105"},
		"JSON with tabs":  {escapes + strings.Replace(asJSON, `"replicas"`, "\n\t\"replicas\"", 1), "3:2"},
		"kubectl get": {strings.Replace(clean, "  name", "  creationTimestamp: null\n  resourceVersion: \"7\"\n  uid: u\n  name", 1) +
			"status:\n  readyReplicas: 4\n", "9:3"},
	} {
		t.Run(name, func(t *testing.T) {
			found := webhook(t, c.text, "check", "-o=json", "-").expect(t, 0).findings(t)
			if len(found) != 1 || found[0].Rule != "even-ensemble" || fmt.Sprint(found[0].Line, ":", found[0].Column) != c.place {
				t.Errorf("want even-ensemble at %s, got %+v", c.place, found)
			}
		})
	}
}

func TestTroubleIsNamed(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct {
		text   string
		status int
		want   string
	}{
		"a template":         {head + "spec:\n  replicas: {{ .Values.size }}\n", 2, "-:6:1: deny: this is a Helm template"},
		"a quoted template":  {head + "spec:\n  image:\n    tag: '{{ .Values.tag }}'\n", 1, "if this is a Helm template"},
		"a tab":              {head + "spec:\n\treplicas: 3\n", 2, "-:6:1: deny: this line is indented with a tab"},
		"a code fence":       {"```yaml\n" + head + "```\n", 2, "-:1:1: deny: this is a Markdown code fence"},
		"a no-break space":   {strings.Replace(head, "kind: ", "kind:\u00a0", 1), 2, "-:2:1: deny: this line has a no-break space"},
		"Latin-1":            {head + "# caf\xe9\n", 2, "-:5:1: deny: this is not UTF-8"},
		"exploding aliases":  {bomb, 2, "aliases expand"},
		"a circular alias":   {"a: &a [*a]\n", 2, "aliases expand"},
		"a huge document":    {"#" + strings.Repeat("x", 17<<20), 2, "larger than 16 MiB"},
		"text after ---":     {head + "--- {}\n", 2, `only a comment after "---"`},
		"another operator's": {strings.Replace(head, "pravega.io", "stackable.tech", 1), 2, "1 other object skipped"},
		"a near kind":        {strings.Replace(head, "Zookeeper", "ZooKeeper", 1), 1, "write kind: ZookeeperCluster"},
		"a near group":       {strings.Replace(head, "pravega", "pravga", 1), 1, "write apiVersion: zookeeper.pravega.io/v1beta1"},
		"another version":    {strings.Replace(head, "v1beta1", "v1", 1), 1, "[wrong-kind]"},
		"no apiVersion":      {"kind: ZookeeperCluster", 1, "[wrong-kind]"},
		"no name":            {strings.Replace(head, "  name: zk", "", 1), 1, "name or generateName is required"},
		"3.10":               {head + "spec: {image: {tag: 3.10}}", 1, `quote it, as in "3.10"`},
		"no":                 {head + "spec: {config: {additionalConfig: {force.sync: no}}}", 1, `YAML reads no as a boolean`},
		"a label":            {head + "  labels: {enabled: yes}", 1, `-:5:12: deny: metadata.labels[enabled]: YAML reads yes`},
		"octal":              {head + "spec: {volumes: [{name: a, secret: {secretName: a, defaultMode: 0644}}]}", 0, "0 denied"},
		"a duplicate":        {head + "spec:\n  replicas: 5\n  replicas: 3\n", 1, "also on line 6"},
		"a misspelling":      {head + "spec: {replica: 3}", 1, "did you mean spec.replicas?"},
		"two meanings":       {head + "spec: {resources: {}}", 1, "spec.persistence.spec.resources or spec.pod.resources"},
		"a removed field":    {head + "spec: {volumes: [{name: a, ephemeral: {readOnly: true}}]}", 1, "v0.2.14 removed it"},
		"the other version":  {head + "spec: {commonLabels: {}}", 1, "it belongs at spec.labels"},
		"terminal controls":  {head + `spec: {"\e[2J": 1}`, 1, `spec.\x1b[2J`},
	} {
		t.Run(name, func(t *testing.T) { webhook(t, c.text, "check", "-").expect(t, c.status).stdoutHas(t, c.want) })
	}
}

func TestAnEmptyInputIsAnError(t *testing.T) {
	webhook(t, "", "check", "-").expect(t, exitFailed).stderrHas(t, "holds no ZookeeperCluster")
}

func TestOneBadFileHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "a.yaml", "a: [\n---\n"+head+"spec: {size: 3}")
	writeFile(t, dir, "b.YML", head+"spec: {replicas: 2}")
	writeFile(t, dir, "notes.txt", "\x00")
	webhook(t, "", "check", filepath.Join(dir, "absent.yaml"), dir).
		expect(t, 2).stdoutHas(t, "no such file", "[unknown-field]", "[even-ensemble]", "2 clusters checked: 1 denied, 1 warning; 2 documents unreadable")
}

func TestCheckSettings(t *testing.T) {
	const unknown = head + "spec: {fork: true}"
	webhook(t, unknown, "check", "--validate=warn", "-").expect(t, 0).stdoutHas(t, "warn: spec.fork")
	webhook(t, unknown, "check", "--validate=warn", "--fail-on=warn", "-").expect(t, 1)
	webhook(t, unknown, "check", "--validate=ignore", "-").expect(t, 0).stdoutHas(t, "0 warnings")
	webhook(t, unknown, "check", "--rule=unknown-field=warn", "-").expect(t, 0).stdoutHas(t, "warn: spec.fork")
	webhook(t, unknown, "check", "--warn-only", "-").expect(t, 1).stdoutHas(t, "deny: spec.fork")
	webhook(t, unknown, "default", "--rule=unknown-field=deny", "-").expect(t, 1).stderrHas(t, "deny: spec.fork")
	webhook(t, unknown, "check", "--rule=schema=off", "-").expect(t, 2).stderrHas(t, "--rule: schema cannot be lowered")
	webhook(t, "a: {{ b }}", "check", "--ignore-unrelated", "-").expect(t, 0)
	webhook(t, "", "check", "--fail-on=warn", "../../examples").expect(t, 0).stdoutHas(t, "3 clusters")

	const sibling = "              domainName:"
	builtin := contentOf(t, "../../internal/schema/builtin-crd.yaml")
	fork := strings.Replace(builtin, sibling, "              fork: {type: boolean}\n"+sibling, 1)
	webhook(t, unknown, "check", "--crd", writeFile(t, t.TempDir(), "crd.yaml", fork), "-").expect(t, 0).
		stdoutHas(t, "0 warnings")

	numbered := strings.Replace(head, "name: zk", "name: 1zk", 1)
	webhook(t, numbered, "check", "--kubernetes-version=v1.28.3-eks", "-").
		expect(t, 1).stdoutHas(t, "metadata.name").stderrHas(t, "validating with the rules of Kubernetes 1.34")
	webhook(t, numbered, "check", "-").expect(t, 0)
}

func TestAnAnnotationCannotAllowARuleAboutFiles(t *testing.T) {
	const manifest = head + "  annotations: {" + api.AllowAnnotation + ": unknown-field}\nspec: {fork: true}"
	webhook(t, manifest, "check", "-").expect(t, 1).
		stdoutHas(t, "deny: spec.fork", "unknown-field is about files", "[unknown-rule]")
}

func TestOutputFormats(t *testing.T) {
	const manifest = head + "spec:\n  replicas: 2\n  kubernetesClusterDomain: 100% local\n"
	for _, format := range []string{"text", "json", "github"} {
		fixtures.Golden(t, "testdata/check."+format, webhook(t, manifest, "check", "-o", format, "-").expect(t, 1).stdout)
	}
	var sarif struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct{ Region struct{ StartLine int } }
				}
			}
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
		}
	}
	if err := json.Unmarshal([]byte(webhook(t, manifest, "check", "-o=sarif", "-").stdout), &sarif); err != nil {
		t.Fatal(err)
	}
	run := sarif.Runs[0]
	if fmt.Sprint(run.Results) != "[{even-ensemble warning [{{{6}}}]} {cluster-domain error [{{{7}}}]}]" {
		t.Errorf("%+v", run.Results)
	}
	if len(run.Tool.Driver.Rules) != len(registry.Rules()) {
		t.Errorf("only these rules are described: %v", run.Tool.Driver.Rules)
	}
}
