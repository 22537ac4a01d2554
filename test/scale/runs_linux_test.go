package scale

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// runs is what a command took, each time that it ran.
type runs struct {
	wall, cpu []time.Duration
	// peak is the most resident memory, in MiB.
	peak float64
}

// measure returns what the command prints.
func (r *runs) measure(command *exec.Cmd) (string, error) {
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	began := time.Now()
	if err := command.Start(); err != nil {
		return "", err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	err := r.watchMemory(command.Process.Pid, ended)
	r.wall = append(r.wall, time.Since(began))
	r.cpu = append(r.cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	return output.String(), err
}

// add fails unless the command succeeds, prints want, and sees all that it asks for.
func (r *runs) add(b *testing.B, command *exec.Cmd, want string) {
	if text, err := r.measure(command); err != nil || !strings.Contains(text, want) || strings.Contains(text, "could not see") {
		b.Fatalf("%s: %v: %s", command, err, text[max(len(text)-2000, 0):])
	}
}

// watchMemory samples the high-water mark. The one that a process leaves behind is never below that of its parent.
func (r *runs) watchMemory(pid int, ended <-chan error) error {
	ticks := time.Tick(10 * time.Millisecond)
	for {
		select {
		case err := <-ended:
			return err
		case <-ticks:
			if peak, err := controlplane.PeakMemory(pid); err == nil {
				r.peak = max(r.peak, peak)
			}
		}
	}
}

// compare reports medians, the first's over the second's, and the first's memory.
func compare(b *testing.B, firstName string, first runs, secondName string, second runs) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(first.wall), "ms-"+firstName)
	b.ReportMetric(median(second.wall), "ms-"+secondName)
	b.ReportMetric(median(first.wall)/median(second.wall), "ratio")
	b.ReportMetric(median(first.cpu)/median(second.cpu), "CPU-ratio")
	b.ReportMetric(first.peak, "peak-MiB")
}
