package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// commandForTheError returns the one that a report ends with.
func commandForTheError(t *testing.T, report string) string {
	t.Helper()
	const lead = "To see it, run: "
	expectPhrases(t, report, lead)
	command, _, _ := strings.Cut(report[strings.LastIndex(report, lead)+len(lead):], "\n")
	return command
}

func TestNoErrorOfHelmShowsAPassword(t *testing.T) {
	const values = "password: Zq7hunter2\nalias: '*Zq7hunter2'\ntemplate: '{{ Zq7hunter2 }}'\n"
	withEachHelm(t, func(t *testing.T, r gitRepository) {
		r.write(t, ownChart)
		r.write(t, map[string]string{"values.yaml": values})
		r.write(t, map[string]string{"a.yaml": helmRelease("own", "  values:\n"+under("    ", values))})
		r.run(t, "git add -A && git commit -qm first").expect(t, 0)
		for template, says := range map[string]string{
			"{{ range .Values.password }}{{ end }}":              "at templates/bad.yaml:2 (it ranges over",
			"{{ tpl .Values.template . }}":                       "at templates/bad.yaml:2 (tpl fails",
			"a: {{ .Values.alias }}":                             "at templates/bad.yaml (a value starts with *",
			`{{ fail (printf "bad %s" .Values.password) }}`:      "(the template refuses the values)",
			`{{ required "size is needed" .Values.absent }}`:     "(size is needed)",
			"{{ include .Values.password . }}":                   "at templates/bad.yaml:2",
			"{{ .Values.password | mustToDate \"2006-01-02\" }}": "at templates/bad.yaml:2",
		} {
			r.write(t, map[string]string{"chart/templates/bad.yaml": "# first\n" + template})
			for _, args := range []string{".", "chart --values values.yaml"} {
				report := r.run(t, "webhook plan --base HEAD -o markdown "+args).expect(t, 2, "**Missing:**")
				if fixtures.ShowsAPassword(report) || !strings.Contains(report, says) {
					t.Fatalf("%s:\n%s", template, report)
				}
				whole := r.run(t, commandForTheError(t, report))
				if !strings.Contains(whole.output, "Error: ") || fixtures.ShowsAPassword(whole.output) == strings.Contains(template, "required") {
					t.Errorf("%s: the command prints:\n%s", template, whole.output)
				}
			}
		}
	})
}

func TestTheCommandForAnErrorOfKustomizeShowsIt(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	r.write(t, map[string]string{
		"zk.yaml": ordersHead, "it's/kustomization.yaml": "resources: [../zk.yaml]\nsecretGenerator: [{name: a, literals: [a=hunter2, b]}]",
	})
	report := r.run(t, "webhook check .").expect(t, 2)
	r.run(t, commandForTheError(t, report)).expectStderr(t, 1, "hunter2")
}

func TestACancelledCommandLeavesNoFile(t *testing.T) {
	t.Parallel()
	r := newGitRepository(t)
	r.write(t, ownChart)
	r.run(t, "git add -A && git commit -qm first").expect(t, 0)
	r.write(t, map[string]string{"chart/templates/slow.yaml": "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"})
	for args, signal := range map[string]os.Signal{
		"check .": os.Interrupt, "plan --base HEAD": syscall.SIGTERM, "plan --old chart chart": syscall.SIGHUP,
	} {
		temporary := t.TempDir()
		var said strings.Builder
		command := exec.Command(controlplane.Tool("webhook"), strings.Fields(args)...)
		command.Dir, command.Env, command.Stdout = r.dir, slices.Concat(r.env, []string{"TMPDIR=" + temporary}), &said
		check(t, command.Start())
		eventually(t, "Helm has its chart", func() error {
			found, _ := exec.Command("find", temporary, "-path", "*/zookeeper-webhook-*/chart/templates/slow.yaml").Output()
			return unless(len(found) > 0, "it has none")
		})
		check(t, command.Process.Signal(signal))
		err := command.Wait()
		if left := must(filepath.Glob(filepath.Join(temporary, "*"))); len(left) > 0 || err == nil || said.Len() > 0 {
			t.Errorf("%s ends with %v, prints %q, and leaves %v", args, err, said.String(), left)
		}
	}

	t.Run("even if it waits for its input", func(t *testing.T) {
		command := exec.Command(controlplane.Tool("webhook"), "check", "-")
		input := must(command.StdinPipe())
		check(t, command.Start())
		// This returns only once the command reads.
		must(input.Write(make([]byte, 1<<20)))
		check(t, command.Process.Signal(os.Interrupt))
		if command.Wait() == nil {
			t.Error("it succeeds")
		}
	})
}
