//go:build node && linux

// Command node runs a Kubernetes node with the ZooKeeper operator, in private namespaces that have no link out.
//
//	node COMMAND...   runs the command with NODE_KUBECONFIG set, then takes the node down
//	node              keeps the node up until it is interrupted
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// insideFlag is how this program calls itself within the namespaces.
const insideFlag = "--inside"

func main() {
	// The kernel ends the node when the thread that started it dies, so that thread must last as long as the program.
	runtime.LockOSThread()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if slices.Equal(command, []string{insideFlag}) {
		return runInside(ctx)
	}
	if err := checkPrerequisites(); err != nil {
		return err
	}
	if err := buildImages(ctx); err != nil {
		return err
	}
	before, err := observeHost()
	if err != nil {
		return err
	}
	node := &sandbox{}
	defer func() {
		stopped := node.stop()
		err = errors.Join(err, stopped, checkHostUnchanged(before, node.pidNamespace))
	}()
	if err := node.start(ctx); err != nil {
		return fmt.Errorf("%w\nThe daemons' logs are in %s", err, cached("logs"))
	}
	if len(command) == 0 {
		fmt.Printf("The node is up until you press Ctrl-C. In another terminal:\n  make test-node NODE_KUBECONFIG=%s\n", node.kubeconfig())
		return node.wait(ctx)
	}
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Env = append(os.Environ(), "NODE_KUBECONFIG="+node.kubeconfig())
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	return child.Run()
}

// source returns the path of a file beside this one.
func source(name string) string {
	return filepath.Join(controlplane.Root(), "test", "cmd", "node", name)
}

// cached returns the path of something that outlives a run: an image, or the last run's logs.
func cached(name string) string {
	return filepath.Join(controlplane.Root(), "bin", "node", name)
}
