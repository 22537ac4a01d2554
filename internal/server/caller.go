package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"
)

// errStopping ends every request's context when the server stops, though its callers still wait.
var errStopping = errors.New("the server is stopping")

const longestCall = 30 * time.Second

// caller is a context that ends when the caller has hung up, or the timeout that it names has passed.
// A hang-up shows only once the body has been read, so the timeout covers the queue before that.
// Most requests neither wait nor meet a rule, so the watch starts only when something asks.
type caller struct {
	request *http.Request
	arrived time.Time

	start        sync.Once
	watched      context.Context
	cancel       context.CancelFunc
	stopWatching func() bool
}

func newCaller(r *http.Request) *caller { return &caller{request: r, arrived: time.Now()} }

func (c *caller) Deadline() (time.Time, bool) { return c.context().Deadline() }
func (c *caller) Done() <-chan struct{}       { return c.context().Done() }
func (c *caller) Err() error                  { return c.context().Err() }
func (c *caller) Value(key any) any           { return c.context().Value(key) }

func (c *caller) context() context.Context {
	c.start.Do(c.watch)
	return c.watched
}

func (c *caller) watch() {
	timeout, err := time.ParseDuration(c.request.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = longestCall
	}
	c.watched, c.cancel = context.WithDeadline(context.Background(), c.arrived.Add(timeout))
	// AfterFunc would tell of an earlier hang-up only from another goroutine.
	c.endIfHungUp()
	c.stopWatching = context.AfterFunc(c.request.Context(), c.endIfHungUp)
}

func (c *caller) endIfHungUp() {
	if cause := context.Cause(c.request.Context()); cause != nil && !errors.Is(cause, errStopping) {
		c.cancel()
	}
}

// end is for when the request has been answered.
func (c *caller) end() {
	c.start.Do(func() { c.watched = ended })
	if c.cancel != nil {
		c.stopWatching()
		c.cancel()
	}
}

var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func callerGone() *refusal {
	return refuse(http.StatusServiceUnavailable, "the caller left, or its timeout passed, before there was a verdict")
}
