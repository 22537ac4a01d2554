package render

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// The limits of one rendering. Real ones take under a second, and some tens of megabytes.
var timeLimit = 20 * time.Second

const maxOutput, maxMemory = 32 << 20, 1 << 30

// limitedBuffer ends the process that writes too much.
type limitedBuffer struct {
	text   strings.Builder
	cancel context.CancelCauseFunc
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > maxOutput {
		b.cancel(broken("it renders more than %d MiB", maxOutput>>20))
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}

// process is a program that renders.
type process struct {
	// name is for messages.
	name, path string
	args, env  []string
	dir, stdin string
}

// run returns what the program prints.
func (p process) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx, stop := context.WithTimeoutCause(ctx, timeLimit, broken("%s takes more than %s on it", p.name, timeLimit))
	defer stop()

	stdout, stderr := &limitedBuffer{cancel: cancel}, &limitedBuffer{cancel: cancel}
	command := exec.CommandContext(ctx, p.path, p.args...)
	command.Env, command.Dir, command.WaitDelay = append(os.Environ(), p.env...), p.dir, time.Second
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(p.stdin), stdout, stderr
	if err := command.Start(); err != nil {
		return "", cmp.Or(context.Cause(ctx), cannot("%s does not start: %v", p.name, err))
	}
	go func() {
		if outgrowsMemory(ctx, command.Process.Pid) {
			cancel(broken("%s needs more than %d MiB for it", p.name, maxMemory>>20))
		}
	}()
	err := command.Wait()
	switch {
	case err == nil:
		return stdout.text.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	return "", &refusal{p.name, cmp.Or(stderr.text.String(), err.Error())}
}

// outgrowsMemory watches a process until ctx ends. Only Linux shows its size like this. A resource limit would not do,
// since it lets a Go program make one allocation of any size.
func outgrowsMemory(ctx context.Context, pid int) bool {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var reserved, resident int
		pages, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/statm"))
		if _, err := fmt.Sscan(string(pages), &reserved, &resident); err != nil {
			return false
		}
		if resident > maxMemory/os.Getpagesize() {
			return true
		}
	}
	return false
}
