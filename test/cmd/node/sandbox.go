//go:build node && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// sandbox is the node as the host sees it: one process, some cgroups, a folder and a port on loopback.
type sandbox struct {
	// dir is the node's /var/lib.
	dir          string
	cgroups      []string
	init         *exec.Cmd
	pidNamespace string
	exited       chan struct{}
}

var errNodeExited = errors.New("the node has exited")

func (s *sandbox) kubeconfig() string { return filepath.Join(s.dir, hostKubeconfigName) }

// start returns once the operator runs. Call stop even if it fails.
func (s *sandbox) start(ctx context.Context) (err error) {
	if err := os.MkdirAll(cached("logs"), 0o755); err != nil {
		return err
	}
	s.dir, err = os.MkdirTemp(cached(""), "state-")
	if err != nil {
		return err
	}
	s.cgroups, err = makeCgroups()
	if err != nil {
		return err
	}
	if err := s.startInit(); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) {
		select {
		case <-s.exited:
			return false, errNodeExited
		default:
			return isPresent(s.kubeconfig()), nil
		}
	})
}

func (s *sandbox) startInit() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A socket stays in the network where it was made. This one is the only way in, and it cannot dial out.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	door, err := listener.File()
	if err != nil {
		return err
	}
	defer func() { _ = door.Close() }()

	command := exec.Command("bash", source("init.sh"), self, insideFlag)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "KUBEBUILDER_ASSETS=" + os.Getenv("KUBEBUILDER_ASSETS"),
		"CGROUPS=" + strings.Join(s.cgroups, "\n"), "STATE=" + s.dir, "LOGS=" + cached("logs"), "NODE_IP=" + nodeIP,
	}
	command.Stdout, command.Stderr, command.ExtraFiles = os.Stdout, os.Stderr, []*os.File{door}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
		Setpgid:    true,
	}
	if err := command.Start(); err != nil {
		return err
	}
	s.init, s.exited = command, make(chan struct{})
	s.pidNamespace, err = os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", command.Process.Pid))
	go func() {
		_ = command.Wait()
		close(s.exited)
	}()
	return err
}

func (s *sandbox) wait(ctx context.Context) error {
	select {
	case <-s.exited:
		return errNodeExited
	case <-ctx.Done():
		return nil
	}
}

// stop kills process 1, which takes every pod, mount and firewall rule with it.
func (s *sandbox) stop() error {
	if s.init != nil {
		_ = s.init.Process.Kill()
		<-s.exited
	}
	var failures []error
	for _, cgroup := range s.cgroups {
		failures = append(failures, removeCgroup(cgroup))
	}
	failures = append(failures, os.RemoveAll(s.dir))
	return errors.Join(failures...)
}
