package members

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
)

var errForbidden = errors.New("pods/portforward is forbidden")

// tunnel is a port-forward to one member. It opens streams itself, since client-go's forwarder would listen on a local
// port, where anyone on this machine could reach the member.
type tunnel struct {
	connection httpstream.Connection
	port       int32
}

func openTunnel(ctx context.Context, config *rest.Config, url *url.URL, port int32) (*tunnel, error) {
	connection, err := unlessDone(ctx, func() (httpstream.Connection, error) {
		connection, err := dial(config, url)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = connection.Close() })
		}
		return connection, err
	})
	return &tunnel{connection, port}, err
}

// unlessDone stops waiting for a call of client-go that takes no context. The call runs on until it returns.
func unlessDone[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var (
		result T
		err    error
	)
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		result, err = call()
	}()
	select {
	case <-returned:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// dial connects as kubectl does: by WebSocket, and by SPDY where that is refused.
func dial(config *rest.Config, url *url.URL) (httpstream.Connection, error) {
	byWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	bySPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	// Only the WebSocket dialer keeps the API server's status in its error.
	wasForbidden := false
	connection, _, err := portforward.NewFallbackDialerForStreaming(byWebSocket, bySPDY, func(err error) bool {
		refusal, isRefused := errors.AsType[*httpstream.UpgradeFailureError](err)
		wasForbidden = isRefused && apierrors.IsForbidden(refusal.Cause)
		return isRefused || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil && wasForbidden && strings.Contains(strings.ToLower(err.Error()), "forbidden") {
		return nil, errForbidden
	}
	return connection, err
}

// askAll sends every command, over a limited number of connections at once. Only a failure of srvr is an error.
func (t *tunnel) askAll(ctx context.Context, connections int) (ensemble.Answers, error) {
	var (
		asking errgroup.Group
		mutex  sync.Mutex
	)
	answers := ensemble.Answers{}
	asking.SetLimit(connections)
	for id, command := range ensemble.Commands() {
		asking.Go(func() error {
			answer, err := unlessDone(ctx, func() (string, error) { return t.ask(id, command) })
			if ctx.Err() != nil {
				// The end of ctx closes the tunnel, which looks like the end of an answer.
				err = ctx.Err()
			}
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				answers[command] = answer
			} else if command == ensemble.Srvr {
				return err
			}
			return nil
		})
	}
	return answers, asking.Wait()
}

// A line of cons is about 250 bytes, so its limit is some 4,000 clients.
var maxAnswer = map[ensemble.Command]int64{
	ensemble.Srvr: 16 << 10, ensemble.Conf: 64 << 10, ensemble.Envi: 128 << 10, ensemble.Mntr: 1 << 20, ensemble.Cons: 1 << 20,
}

// ask leaves its own side of the stream open, since containerd truncates the answer one second after that side closes.
func (t *tunnel) ask(id int, command ensemble.Command) (string, error) {
	failure, err := t.stream(id, corev1.StreamTypeError)
	if err != nil {
		return "", err
	}
	defer func() { _ = failure.Reset() }()
	// Any stream that is left unread can hold up the others of its tunnel.
	explanation := make(chan error, 1)
	go func() { explanation <- t.explain(failure) }()
	data, err := t.stream(id, corev1.StreamTypeData)
	if err != nil {
		// The runtime may have failed to connect, and reset the stream, before its reply has been read.
		return "", cmp.Or(<-explanation, err)
	}
	// A write fails only if the stream has ended, and then the other stream says why.
	_, _ = io.WriteString(data, string(command))
	answer, err := io.ReadAll(io.LimitReader(data, maxAnswer[command]+1))
	_ = data.Reset()
	switch {
	case int64(len(answer)) > maxAnswer[command]:
		return "", fmt.Errorf("its answer to %s is over %d KiB", command, maxAnswer[command]>>10)
	case len(answer) > 0:
		return string(answer), err
	}
	return "", <-explanation
}

func (t *tunnel) stream(id int, streamType string) (httpstream.Stream, error) {
	headers := http.Header{}
	headers.Set(corev1.StreamType, streamType)
	headers.Set(corev1.PortHeader, strconv.Itoa(int(t.port)))
	headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(id))
	return t.connection.CreateStream(headers)
}

// explain returns the container runtime's reason why there was no answer, or nil if it gives none.
func (t *tunnel) explain(failure httpstream.Stream) error {
	const longest = 4 << 10
	// The only possible error is that the stream has ended.
	said, _ := io.ReadAll(io.LimitReader(failure, longest))
	_ = failure.Reset()
	switch reason := strings.TrimSpace(string(said)); {
	case reason == "", strings.Contains(reason, "connection reset"):
		return nil
	case strings.Contains(strings.ToLower(reason), "connection refused"):
		return fmt.Errorf("nothing listens on port %d", t.port)
	default:
		// The runtime's own context comes first, and the cause last.
		parts := strings.Split(reason, ": ")
		return errors.New("the port-forward failed: " + parts[len(parts)-1])
	}
}
