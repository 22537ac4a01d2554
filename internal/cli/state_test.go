package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

const (
	foreignService = "{apiVersion: v1, kind: Service, metadata: {name: zk-client%s}, spec: {selector: {app: web}}}\n"
	otherSecret    = "{apiVersion: v1, kind: Secret, metadata: {name: other%s}, stringData: {key: hunter2}}\n"
	needsSecret    = "spec: {pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: tokens, key: key}}}]}}\n"
)

func in(namespace, object string) string {
	if namespace == "" {
		return fmt.Sprintf(object, "")
	}
	return fmt.Sprintf(object, ", namespace: "+namespace)
}

func checkIn(t *testing.T, around, text string, flags ...string) result {
	t.Helper()
	args := []string{"check", "-", "--state", writeFile(t, t.TempDir(), "state.yaml", around)}
	return webhook(t, text, append(args, flags...)...)
}

func TestStateAsPeopleSaveIt(t *testing.T) {
	service := in("", foreignService)
	for name, around := range map[string]string{
		"a manifest":   service,
		"among others": "kind: Widget\nspec: 1\n---\nvalues: true\n---\n# nothing\n---\n" + service,
		"a list":       "apiVersion: v1\nkind: List\nitems:\n- " + service,
		"a typed list": `{"apiVersion": "v1", "kind": "ServiceList", "items": [{"metadata": {"name": "zk-client"}}]}`,
		"PowerShell":   utf16(t, crlf(service), unicode.LittleEndian),
	} {
		t.Run(name, func(t *testing.T) { checkIn(t, around, head).expect(t, exitDenied).stdoutHas(t, "[name-taken]") })
	}
	dir := t.TempDir()
	path := writeFile(t, dir, "zk.yaml", head)
	webhook(t, service, "check", "--state", dir, "--state=-", path).expect(t, exitDenied).stdoutHas(t, "[name-taken]")
}

func TestStateAndManifestMeetInOneNamespace(t *testing.T) {
	inKafka, inTwo := head+"  namespace: kafka\n", in("kafka", foreignService)+"---\n"+in("solr", otherSecret)
	checkIn(t, in("kafka", foreignService), head).expect(t, exitDenied)
	checkIn(t, in("", foreignService), inKafka, "-n=kafka").expect(t, exitDenied)
	checkIn(t, inTwo, head, "-n=kafka").expect(t, exitDenied)
	checkIn(t, inTwo, inKafka, "-n=solr").expect(t, exitDenied)
	checkIn(t, inTwo, head, "-n=solr").expect(t, 0)
	checkIn(t, inTwo, head).expect(t, 0).stderrHas(t, `could not see the namespace "default"`)
}

func TestADumpOfAnotherNamespaceRaisesNoAlarm(t *testing.T) {
	text := head + "  namespace: kafka\n" + needsSecret
	checkIn(t, in("kafka", otherSecret), text).expect(t, 0).stdoutHas(t, "[reference-missing]")
	checkIn(t, in("solr", otherSecret), text).expect(t, 0).stdoutHas(t, "0 warnings").stderrHas(t, `could not see the namespace "kafka"`)
}

func TestWhatWasNotSeenGoesToStandardError(t *testing.T) {
	checked := checkIn(t, in("", otherSecret), head, "-o=json").expect(t, 0)
	if len(checked.findings(t)) > 0 || !regexp.MustCompile(`note: could not see .*nodes`).MatchString(checked.stderr) {
		t.Errorf("%+v", checked)
	}
}

func TestBadStateIsNamed(t *testing.T) {
	for around, want := range map[string]string{
		"":                       "state.yaml: it holds no Kubernetes object",
		"NAME  READY\nzk-0  1/1": "state.yaml: it holds no Kubernetes object",
		"kind: Pod\n---\na: [":   "state.yaml:3: this is neither YAML nor JSON",
		"kind: \xff":             "state.yaml:1: this is not UTF-8",

		"kind: List\nitems:\n- {}\n- {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: 3}": `state.yaml:4: Pod "p"`,
	} {
		if checked := checkIn(t, around, head).expect(t, exitFailed).stderrHas(t, "--state: ", want); checked.stdout != "" {
			t.Errorf("there is a verdict without the state: %s", checked.stdout)
		}
	}
	webhook(t, head, "check", "--state=absent.yaml", "-").expect(t, exitFailed).
		stderrHas(t, "--state: absent.yaml: cannot read it")
}

func TestNoSecretIsQuoted(t *testing.T) {
	const opening = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  key: "
	texts := []string{
		opening + "*hunter2", opening + "!!int hunter2", opening + "{{ hunter2 }}", opening + "a: hunter2", opening + "{[hunter2]: a}",
		"apiVersion: v1\nkind: Secret\ndata: hunter2",
		`{"kind":"List","items":[` + string(fixtures.Cluster("spec: {size: 1}")) + `,{"data":{"a":"hunter2"},"kind":"Secret"}]}`,
	}
	for _, text := range texts {
		for _, checked := range []result{checkIn(t, text, head+"spec: {size: 1}"), webhook(t, text, "check", "-")} {
			if checked.status == 0 || strings.Contains(checked.stdout+checked.stderr, "hunter2") {
				t.Errorf("%s\n%+v", text, checked)
			}
		}
	}
}

func TestStateFlagsThatWouldDoNothing(t *testing.T) {
	t.Setenv("KUBECONFIG", writeFile(t, t.TempDir(), "empty", ""))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for args, want := range map[string]string{
		"--context=prod":    "--context needs --live",
		"-n kafka":          "needs --state or --live",
		"--live --state=a":  "none of the others",
		"--live":            "no cluster is configured",
		"--state=- --old=-": "only once",
	} {
		webhook(t, "", append(strings.Fields("check "+args), "zk.yaml")...).expect(t, exitFailed).stderrHas(t, want)
	}
}
