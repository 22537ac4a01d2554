package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Server is a running webhook or monitor.
type Server struct {
	// These are host:port on loopback.
	Address, HealthAddress, MetricsAddress string

	readiness string
	command   *exec.Cmd
	log       sharedBuffer
	exited    chan struct{}
}

type sharedBuffer struct {
	sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.buffer.Write(data)
}

// LaunchServer starts a "serve" command, with flags added that move it to free ports on loopback.
func LaunchServer(command *exec.Cmd) (*Server, error) {
	ports, err := FreePorts(3)
	if err != nil {
		return nil, err
	}
	s := &Server{Address: loopback + ports[0], HealthAddress: loopback + ports[1], MetricsAddress: loopback + ports[2]}
	s.readiness = s.HealthAddress + "/readyz"
	return s.launch(command, "--host=127.0.0.1", "--port="+ports[0], "--health-probe-bind-address="+s.HealthAddress)
}

// StartMonitor starts an "audit --interval" command on a free port on loopback, and waits until it listens.
func StartMonitor(command *exec.Cmd) (*Server, error) {
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	s := &Server{MetricsAddress: loopback + ports[0], readiness: loopback + ports[0] + "/healthz"}
	if _, err := s.launch(command); err != nil {
		return nil, err
	}
	return s, s.AwaitReady()
}

const loopback = "127.0.0.1:"

func (s *Server) launch(command *exec.Cmd, flags ...string) (*Server, error) {
	s.command, s.exited = command, make(chan struct{})
	command.Args = append(append(command.Args, flags...), "--metrics-bind-address="+s.MetricsAddress)
	command.Stdout, command.Stderr = &s.log, &s.log
	// Ctrl-C is for the parent, which then stops this before the API server.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = command.Wait()
		close(s.exited)
	}()
	return s, nil
}

// StartServer is LaunchServer, and waits for readiness.
func StartServer(command *exec.Cmd) (*Server, error) {
	s, err := LaunchServer(command)
	if err != nil {
		return nil, err
	}
	return s, s.AwaitReady()
}

// AwaitReady stops a server that does not get there.
func (s *Server) AwaitReady() error {
	err := wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		select {
		case <-s.exited:
			return false, errors.New("it exited")
		default:
			return s.IsReady(), nil
		}
	})
	if err != nil {
		s.Stop()
		return fmt.Errorf("the webhook did not become ready: %w\n%s", err, s.Log())
	}
	return nil
}

// IsReady asks as the kubelet would.
func (s *Server) IsReady() bool {
	response, err := http.Get("http://" + s.readiness)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Log returns all output so far.
func (s *Server) Log() string {
	s.log.Lock()
	defer s.log.Unlock()
	return s.log.buffer.String()
}

// Wait returns the exit status.
func (s *Server) Wait() int {
	<-s.exited
	return s.command.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and returns the exit status.
func (s *Server) Stop() int {
	_ = s.command.Process.Signal(syscall.SIGTERM)
	return s.Wait()
}

// Kill gives the process no chance to clean up.
func (s *Server) Kill() {
	_ = s.command.Process.Kill()
	s.Wait()
}
