package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// Loggers and feature gates belong to the process, so these tests start the test binary as the command.
const asCommand = "WEBHOOK_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" && !slices.Contains(os.Args, source.KustomizeCommand) {
		// Otherwise the first test of serve would impose the server's memory limit on all later tests.
		_ = os.Setenv("GOMEMLIMIT", "off")
		// Each command compiles the schema again, and at the default rate collecting that garbage dominates the CPU time.
		debug.SetGCPercent(400)
		os.Exit(m.Run())
	}
	status := run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	// No command can be relied on to make every library log.
	klog.Warning("library chatter")
	klog.Background().Info("library chatter")
	ctrllog.Log.WithName("part").Info("library chatter")
	klog.ErrorS(errors.New("cause"), "library failure")
	log.Print("standard log")
	slog.Info("our own log")
	klog.Flush()
	os.Exit(status)
}

func webhookProcess(t *testing.T, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.Command(os.Args[0], args...)
	command.Env = []string{asCommand + "=true", "HOME=" + t.TempDir()}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(head), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// startEmptyAPIServer is Kubernetes 1.34, whose feature gates log when they are emulated. It holds no object, and warns of that.
func startEmptyAPIServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Warning", `299 - "library chatter"`)
		if request.URL.Path == "/version" {
			_, _ = fmt.Fprint(w, `{"gitVersion":"v1.34.3"}`)
			return
		}
		if strings.Contains(request.URL.Path, ".k8s.io/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_, _ = fmt.Fprint(w, `{"apiVersion":"zookeeper.pravega.io/v1beta1","kind":"ZookeeperClusterList","items":[]}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCommandsPrintNoLog(t *testing.T) {
	for _, args := range [][]string{
		{"audit", "-A", "-o=json", "--server", startEmptyAPIServer(t)},
		{"check", "--kubernetes-version=1.34", "-o=json", "-"},
		{"default", "--kubernetes-version=1.34", "-"},
		{"version"},
	} {
		stderr := webhookProcess(t, args...).expect(t, 0).stderr
		for _, trace := range []string{"library", " log", ".go:"} {
			if strings.Contains(stderr, trace) {
				t.Errorf("%s printed:\n%s", args[0], stderr)
			}
		}
	}
	for _, command := range newRootCommand().Commands() {
		if command.Name() != "serve" && command.Name() != "audit" && (command.PersistentPreRun != nil || command.PersistentPreRunE != nil) {
			t.Errorf("%s overrides the root's PersistentPreRun, which discards the logs", command.Name())
		}
	}
}

func TestServeLogsLibrariesInItsOwnFormat(t *testing.T) {
	for level, wantChatter := range map[string]int{"info": 0, "debug": 3} {
		// It gets as far as the certificate.
		served := webhookProcess(t, "serve", "--cert-dir=absent", "--kubernetes-version=1.34", "--log-level="+level)
		served.expect(t, exitFailed).stderrHas(t, `"level":"ERROR","msg":"library failure"`, `"msg":"our own log"`)
		for line := range strings.Lines(served.stderr) {
			isOurError := strings.Contains(line, "absent")
			if !isOurError && !strings.HasPrefix(line, `{"time":`) {
				t.Errorf("a raw line at level %s: %s", level, line)
			}
		}
		if got := strings.Count(served.stderr, "library chatter"); got != wantChatter {
			t.Errorf("%d lines of chatter at level %s:\n%s", got, level, served.stderr)
		}
	}
}
