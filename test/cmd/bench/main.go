// Command bench compares the webhook with a null and a stock one. Each is its own
// process, and they take turns, so that a noisy machine slows all alike.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var (
	rounds = flag.Int("rounds", 5, "turns that each server gets at each piece of work")
	only   = flag.String("only", "", "measure just the work whose name holds this, and leave out the API server")
)

// contender is one of the servers that are compared.
type contender struct {
	name string
	*controlplane.Server
}

func start(name string, command *exec.Cmd, certDir string) (contender, error) {
	command.Args = append(command.Args, "--cert-dir="+certDir)
	server, err := controlplane.StartServer(command)
	return contender{name, server}, err
}

var programs = []struct{ name, tool, argument string }{
	{"null", "peer", "--kind=null"},
	{"stock", "peer", "--kind=stock"},
	{"ours", "webhook", "serve"},
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	bundle, err := controlplane.WriteCertificate(dir)
	if err != nil {
		return err
	}
	var contenders []contender
	for _, program := range programs {
		command := exec.Command(controlplane.Tool(program.tool), program.argument)
		// With no kubeconfig, none of them contacts a cluster.
		command.Env = []string{}
		started, err := start(program.name, command, dir)
		if err != nil {
			return err
		}
		defer started.Kill()
		contenders = append(contenders, started)
	}

	fmt.Printf("%s, %s/%s, %d cores, concurrency %d, %d rounds\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), concurrency, *rounds)
	if err := printMemory("Idle", contenders); err != nil {
		return err
	}
	if *only == "" {
		if err := compareThroughAPIServer(contenders, dir, bundle); err != nil {
			return err
		}
	}
	if err := compareDirectly(contenders, controlplane.NewCaller(bundle)); err != nil {
		return err
	}
	return printMemory("Peak", contenders)
}

func printMemory(when string, contenders []contender) error {
	fmt.Printf("\n%s memory:", when)
	for _, c := range contenders {
		peak, err := c.PeakMemory()
		if err != nil {
			return err
		}
		fmt.Printf("  %s %.0f MiB", c.name, peak)
	}
	fmt.Println()
	return nil
}

func percentile(times []time.Duration, percent int) time.Duration {
	slices.Sort(times)
	return times[len(times)*percent/100].Round(10 * time.Microsecond)
}
