//go:build unix

package cli

import (
	"io/fs"
	"os"
	"sync"
	"syscall"
	"testing"
)

func TestLockLinksAndPipesInAFolder(t *testing.T) {
	enterRepository(t, map[string]string{"zk.yaml": head, "._zk.yaml": "\x00\x05"})
	for _, err := range []error{
		os.Symlink("someone@host.1234", ".#zk.yaml"),
		syscall.Mkfifo("pipe.yaml", 0o600), os.Symlink("pipe.yaml", "link.yaml"), syscall.Mkfifo("kustomization.yaml", 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	webhook(t, "", "check", "--fix", "--old=.", "--state=.", ".").expect(t, 0).
		stdoutHas(t, "1 cluster checked: 0 denied, 0 warnings\n")
	webhook(t, "", "convert", "--to=v2alpha1", "-w", ".").expect(t, 0)

	if err := os.Symlink("moved.yaml", "lost.yaml"); err != nil {
		t.Fatal(err)
	}
	webhook(t, "", "check", ".").expect(t, exitFailed).stdoutHas(t, "lost.yaml: deny: cannot read it")
}

func TestANamedPipeIsReadAndNeverReplaced(t *testing.T) {
	enterRepository(t, nil)
	const pipe = "pipe.yaml"
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	through := func(args ...string) result {
		var writer sync.WaitGroup
		defer writer.Wait()
		writer.Go(func() {
			if err := os.WriteFile(pipe, []byte(head+"spec:\n  size: 5\n"), 0o600); err != nil {
				t.Error(err)
			}
		})
		return webhook(t, "", append(args, pipe)...)
	}
	through("check").expect(t, exitDenied).stdoutHas(t, "pipe.yaml:6:3")
	through("check", "--fix").expect(t, exitFailed).stdoutHas(t, "it is a pipe")
	through("convert", "--to=v2alpha1", "-w").expect(t, exitFailed).stderrHas(t, "it is a pipe")
	if info, err := os.Lstat(pipe); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe is gone: %v, %v", info, err)
	}
}

func TestALinkOutOfTheRepositoryIsNotFollowed(t *testing.T) {
	outside := writeFile(t, t.TempDir(), "outside.yaml", patchToFour)
	enterRepository(t, map[string]string{".git/HEAD": "", "zk.yaml": head, "o/kustomization.yaml": "resources: [../zk.yaml]\npatches: [{path: ../link.yaml}]"})
	if err := os.Symlink(outside, "link.yaml"); err != nil {
		t.Fatal(err)
	}
	webhook(t, "", "check", "--ignore-unrelated", ".").expect(t, 0).
		stderrHas(t, "link.yaml: it is a link", "o/kustomization.yaml").neitherStreamHas(t, "even-ensemble")
	webhook(t, "", "check", "link.yaml").expect(t, 0).stdoutHas(t, "even-ensemble")
}
