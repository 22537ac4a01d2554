package serve

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20

	// The API server takes objects of up to 3 MiB, and an update carries two.
	maxAdmissionBody  = 7 * mebibyte
	maxConversionBody = 64 * mebibyte

	headSize = 32 * kibibyte

	readTimeout  = 8 * time.Second
	writeTimeout = 10 * time.Second
	maxQueueWait = 12 * time.Second
)

// capacity limits the memory of all requests in flight. Each size has its own lane, so that huge or stalled requests do not
// delay ordinary ones.
type capacity struct{ heads, medium, large lane }

type lane struct {
	*semaphore.Weighted
	largest int64
}

func newCapacity() *capacity {
	return &capacity{
		heads:  lane{semaphore.NewWeighted(32 * mebibyte), headSize},
		medium: lane{semaphore.NewWeighted(16 * mebibyte), mebibyte},
		large:  lane{semaphore.NewWeighted(maxConversionBody + 1), maxConversionBody + 1},
	}
}

// enter waits for free memory in a lane, but no longer than the caller waits.
func enter(from caller, room *semaphore.Weighted, weight int64, deadline time.Time) *refusal {
	if room.TryAcquire(weight) {
		return nil
	}
	ctx, done := from.context()
	defer done()
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if room.Acquire(waiting, weight) != nil {
		return noRoom(ctx)
	}
	return nil
}

// noRoom refuses a request whose wait has ended, because its caller left or its time in the queue is over.
func noRoom(ctx context.Context) *refusal {
	if ctx.Err() != nil {
		return callerGone()
	}
	return refuse(http.StatusServiceUnavailable, "too many requests of this size are in flight: try again")
}

var heads = sync.Pool{New: func() any { return new([headSize]byte) }}

// body is a request's bytes, and the memory that is reserved for them in a lane.
type body struct {
	data   []byte
	head   *[headSize]byte
	lane   lane
	weight int64
}

func (b *body) release() {
	if b.head != nil {
		heads.Put(b.head)
	}
	if b.weight > 0 {
		b.lane.Release(b.weight)
	}
}

// read reads a request's body. A client must send its first bytes before memory is reserved for the rest, so that an
// idle connection cannot hold any.
func (c *capacity) read(from caller, control *http.ResponseController, limit int64) (b body, why *refusal) {
	r := from.request
	tooLarge := func() *refusal {
		return refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MiB", limit/mebibyte)
	}
	queueDeadline := time.Now().Add(maxQueueWait)
	for _, next := range [...]lane{c.heads, c.medium, c.large} {
		// One byte more than expected shows the end of the body.
		size := min(next.largest, limit+1)
		switch {
		case b.head == nil || r.ContentLength < 0:
		case r.ContentLength > limit:
			return b, tooLarge()
		case r.ContentLength >= next.largest:
			continue
		default:
			size = r.ContentLength + 1
		}
		if why := b.moveTo(from, next, size, queueDeadline); why != nil {
			// net/http would wait for the rest of a small body before it answers.
			_ = control.SetReadDeadline(time.Now())
			return b, why
		}
		_ = control.SetReadDeadline(time.Now().Add(readTimeout))
		complete, why := b.fill(r.Body)
		if complete && int64(len(b.data)) <= limit || why != nil {
			return b, why
		}
	}
	return b, tooLarge()
}

func (b *body) moveTo(from caller, next lane, size int64, deadline time.Time) *refusal {
	if why := enter(from, next.Weighted, size, deadline); why != nil {
		return why
	}
	if b.head == nil {
		b.head = heads.Get().(*[headSize]byte)
		b.data = b.head[:0]
	} else {
		b.data = append(make([]byte, 0, size), b.data...)
		b.lane.Release(b.weight)
	}
	b.lane, b.weight = next, size
	return nil
}

func (b *body) fill(from io.Reader) (complete bool, why *refusal) {
	for len(b.data) < cap(b.data) {
		n, err := from.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return false, refuse(http.StatusRequestTimeout, "the body did not arrive within %s", readTimeout)
		case err != nil:
			return false, refuse(http.StatusBadRequest, "cannot read the body: %v", err)
		}
	}
	return false, nil
}

// errStopping is the cause with which the server's shutdown cancels requests whose callers are still waiting.
var errStopping = errors.New("the server is stopping")

const defaultCallTimeout = 30 * time.Second

// caller is the client that sent a request.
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
		timeout = defaultCallTimeout
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.arrived.Add(timeout))
	endIfHungUp := func() {
		if cause := context.Cause(r.Context()); cause != nil && !errors.Is(cause, errStopping) {
			cancel()
		}
	}
	// AfterFunc runs on another goroutine, which is too late for a caller that has left already.
	endIfHungUp()
	stop := context.AfterFunc(r.Context(), endIfHungUp)
	return ctx, func() { stop(); cancel() }
}

func callerGone() *refusal {
	return refuse(http.StatusServiceUnavailable, "the caller left, or its timeout passed, before there was a verdict")
}
