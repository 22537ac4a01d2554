//go:build node

package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/samuel/go-zookeeper/zk"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
)

const sessionTimeout = 20 * time.Second

var errNoSession = errors.New("no session")

// dial reaches a member through socat in its own container. To the teardown script that is a client from outside, as a
// forwarded port is not.
func dial(ctx context.Context, pod corev1.Pod, address string) (net.Conn, error) {
	request := clientset.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod.Name).SubResource("exec")
	request.VersionedParams(&corev1.PodExecOptions{
		Container: "zookeeper", Command: []string{"/usr/bin/socat", "-t0", "stdio", "tcp:" + address}, Stdin: true, Stdout: true,
	}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(kubeConfig, http.MethodPost, request.URL())
	if err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	go func() {
		// The client learns of any failure when the pipe closes.
		_ = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: theirs, Stdout: theirs})
		_ = theirs.Close()
	}()
	return ours, nil
}

// openSession gives a session on this member alone, which never reconnects.
func openSession(ctx context.Context, pod corev1.Pod, port int32) (*zk.Conn, error) {
	address := net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(port)))
	var dialled atomic.Bool
	dialOnce := func(string, string, time.Duration) (net.Conn, error) {
		if dialled.Swap(true) {
			return nil, errNoSession
		}
		return dial(ctx, pod, address)
	}
	session, events, err := zk.Connect([]string{address}, sessionTimeout, zk.WithDialer(dialOnce),
		zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxConnBufferSize(8<<20))
	if err != nil {
		return nil, err
	}
	if !awaitSession(events) {
		session.Close()
		return nil, errNoSession
	}
	return session, nil
}

func awaitSession(events <-chan zk.Event) bool {
	timeout := time.After(sessionTimeout)
	for {
		select {
		case event := <-events:
			if event.State != zk.StateConnecting && event.State != zk.StateConnected {
				return event.State == zk.StateHasSession
			}
		case <-timeout:
			return false
		}
	}
}

// holdClients keeps a client connected to each of these members, until the member or the test ends.
func (e *ensemble) holdClients(ordinals ...int) {
	e.t.Helper()
	for _, ordinal := range ordinals {
		e.session(ordinal)
	}
}

func (e *ensemble) session(ordinal int) *zk.Conn {
	e.t.Helper()
	session, err := openSession(e.t.Context(), e.pods()[ordinal], e.cluster().ZookeeperPorts().Client)
	if err != nil {
		e.t.Fatal(fmt.Errorf("%s: %w", e.member(ordinal), err))
	}
	e.t.Cleanup(session.Close)
	return session
}
