package serve

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// errStopping ends every request's context when the server stops, though its callers still wait.
var errStopping = errors.New("the server is stopping")

const longestCall = 30 * time.Second

// caller is whoever sent a request.
type caller struct {
	request *http.Request
	arrived time.Time
}

// context ends when the caller hangs up, or when the timeout that it names has passed.
// Unlike the request's own context, it outlasts the server's shutdown, so requests in flight still get a verdict.
func (c caller) context() (context.Context, context.CancelFunc) {
	r := c.request
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = longestCall
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.arrived.Add(timeout))
	endIfHungUp := func() {
		if cause := context.Cause(r.Context()); cause != nil && !errors.Is(cause, errStopping) {
			cancel()
		}
	}
	// AfterFunc runs on another goroutine, which is too late for a caller that has left already.
	endIfHungUp()
	context.AfterFunc(r.Context(), endIfHungUp)
	return ctx, cancel
}

func callerGone() *refusal {
	return refuse(http.StatusServiceUnavailable, "the caller left, or its timeout passed, before there was a verdict")
}
