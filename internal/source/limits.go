package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"
)

// The limits of one rendering. Real ones take under a second, and some tens of megabytes.
const (
	maxRenderTime, maxPullTime = 20 * time.Second, 2 * time.Minute
	maxOutput, maxMemory       = 32 << 20, 1 << 30
	// No API server stores a larger object.
	maxObject = 2 << 20
)

// The limits of a whole run.
const (
	maxRunTime   = 10 * time.Minute
	maxProcesses = 8
	// maxHeld counts the files that stay in memory, and maxRendered the rendered objects that do.
	maxHeld, maxRendered = 256 << 20, 48 << 20
	maxUnpacked          = 512 << 20
	maxDeployers         = 20_000
)

// Parsing and checking cost more for each object, and for each value in it, than so few bytes would suggest.
const minObjectSize, minValueSize = 1 << 10, 8

// sizeOf is what a rendered object counts as. It estimates the number of values by what starts or separates them.
func sizeOf(text string) int {
	values := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- "} {
		values += strings.Count(text, mark)
	}
	return max(len(text), minObjectSize, values*minValueSize)
}

// spend ends the run once a counter passes its limit, which is in bytes.
func (r *run) spend(counter *atomic.Int64, amount, limit int, what string) error {
	if counter.Add(int64(amount)) > int64(limit) {
		r.stop(fmt.Errorf("%s more than %d MiB in all: name a smaller PATH, or pass --exclude", what, limit>>20))
	}
	return context.Cause(r.ctx)
}

func (r *run) limitTime(limit time.Duration, what string) (release func() bool) {
	return time.AfterFunc(limit, func() { r.stop(fmt.Errorf("%s takes more than %s", what, limit)) }).Stop
}

// watch ends the run if a process takes too long or too much memory before release is called. Only Linux shows its
// size like this. A resource limit would not do, since it lets a Go program make one allocation of any size.
func (r *run) watch(process *os.Process, limit time.Duration, what string) (release func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	stopTimer := r.limitTime(limit, what)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			var reserved, resident int
			pages, _ := os.ReadFile(fmt.Sprint("/proc/", process.Pid, "/statm"))
			if _, _ = fmt.Sscan(string(pages), &reserved, &resident); resident > maxMemory/os.Getpagesize() {
				r.stop(fmt.Errorf("%s needs more than %d MiB", what, maxMemory>>20))
			}
		}
	}()
	return func() { cancel(); stopTimer() }
}

// limitedBuffer ends the run if a process writes too much.
type limitedBuffer struct {
	text bytes.Buffer
	run  *run
	what string
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > maxOutput {
		b.run.stop(fmt.Errorf("%s renders more than %d MiB", b.what, maxOutput>>20))
		return 0, os.ErrClosed
	}
	return b.text.Write(data)
}

// helm returns what Helm prints. It finds neither the user's plugins nor a cluster. subject is for messages.
func (r *run) helm(folder, subject string, limit time.Duration, stdin []byte, args ...string) (string, error) {
	path, err := exec.LookPath("helm")
	if err != nil {
		return "", unsupported("there is no helm on the PATH: install Helm 3 or 4")
	}
	slot := <-r.workers
	defer func() { r.workers <- slot }()
	what, nowhere := subject+": helm", folder+"/nowhere"
	stdout, stderr := &limitedBuffer{run: r, what: what}, &limitedBuffer{run: r, what: what}
	command := exec.CommandContext(r.ctx, path, args...)
	command.Env = append(os.Environ(), "HELM_PLUGINS="+nowhere, "HELM_NO_PLUGINS=1", "KUBECONFIG="+nowhere, "HELM_DEBUG=false",
		// A usual run is over before it needs to collect garbage, which would take a quarter of its time.
		"GOGC=off", "GOMEMLIMIT=256MiB")
	command.Dir, command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = folder, bytes.NewReader(stdin), stdout, stderr, time.Second
	if err := command.Start(); err != nil {
		return "", unsupported("helm does not start: %v", err)
	}
	defer r.watch(command.Process, limit, what)()
	if err := command.Wait(); err != nil {
		return "", &toolError{"helm", cmp.Or(stderr.text.String(), err.Error())}
	}
	return stdout.text.String(), nil
}
