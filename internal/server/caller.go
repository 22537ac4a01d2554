package server

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// errStopping ends every request's context when the server stops, though its callers still wait.
var errStopping = errors.New("the server is stopping")

const longestCall = 30 * time.Second

// callerContext ends when the caller has hung up, or the timeout that it names has passed.
// A hang-up shows only once the body has been read, so the timeout covers the queue before that.
func callerContext(r *http.Request) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = longestCall
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	stopWatching := context.AfterFunc(r.Context(), func() {
		if !errors.Is(context.Cause(r.Context()), errStopping) {
			cancel()
		}
	})
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

func callerGone() *refusal {
	return refuse(http.StatusServiceUnavailable, "the caller left, or its timeout passed, before there was a verdict")
}
