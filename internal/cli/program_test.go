package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestHelpUsesTheNameThatWasCalled(t *testing.T) {
	t.Cleanup(func() { program = writtenName })
	var names []string
	for _, command := range newRootCommand().Commands() {
		names = append(names, command.Name())
	}
	leftOver := regexp.MustCompile(`(?m)^.*(^|[^-e]|[^h]e)[ "]webhook (` + strings.Join(names, "|") + `)\b.*`)
	for path, want := range map[string]struct{ typed, file string }{
		"/usr/bin/zookeeper-webhook":       {"zookeeper-webhook", "zookeeper-webhook"},
		"zkw.EXE":                          {"zkw", "zkw"},
		"zk$1-0.3":                         {"zk$1-0.3", "zk$1-0.3"},
		"bin/kubectl-zk-web_hook.exe":      {"kubectl zk web-hook", "kubectl-zk-web_hook"},
		"/.krew/kubectl-zookeeper_webhook": {"kubectl zookeeper-webhook", "kubectl-zookeeper_webhook"},
	} {
		t.Run(path, func(t *testing.T) {
			program = programAt(path)
			help := webhook(t, "", "--help").expect(t, 0).
				stdoutHas(t, want.typed+" [command]", want.typed+" audit -A", "as a webhook in").stdout
			for _, name := range names {
				help += webhook(t, "", name, "--help").expect(t, 0).stdoutHas(t, "Usage:\n  "+want.typed+" "+name).stdout
			}
			if lines := leftOver.FindAllString(help, -1); lines != nil {
				t.Errorf("these keep the written name: %q", lines)
			}
			webhook(t, "", "check", "--nonsense").expect(t, exitFailed).stderrHas(t, `(see "`+want.typed+` check --help")`)
			webhook(t, "", "chek").expect(t, exitFailed).stderrHas(t, `for "`+want.typed+`"`)
			webhook(t, head+"{{ if x }}\n", "convert", "--to=v2alpha1", "-").expect(t, exitFailed).
				stderrHas(t, "| "+want.typed+" check -")
			webhook(t, "", "completion", "bash").expect(t, 0).stdoutHas(t, "-F __start_"+want.file+" "+want.file)
		})
	}
}
