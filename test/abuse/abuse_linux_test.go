package abuse

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// The chart's memory limit, in MiB.
const memoryLimit = 256

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type target struct {
	*controlplane.Server
	controlplane.Caller
}

// start gives the server no cluster to talk to.
func start(t *testing.T, args ...string) target { return startWith(t, []string{}, args...) }

func startWith(t *testing.T, environment []string, args ...string) target {
	dir := t.TempDir()
	caller := controlplane.NewCaller(must(controlplane.WriteCertificate(dir)))
	// This is the API server's patience with admission.
	caller.Timeout = 30 * time.Second
	command := exec.Command(controlplane.Tool("webhook"), append([]string{"serve", "--cert-dir", dir}, args...)...)
	command.Dir, command.Env = dir, environment
	server := must(controlplane.StartServer(command))
	t.Cleanup(server.Kill)
	return target{server, caller}
}

func (s target) expect(t *testing.T, hook string, review []byte, status int, phrase string) {
	t.Helper()
	var answer bytes.Buffer
	if got, err := s.Call(s.Server, hook, review, &answer); err != nil || got != status || !bytes.Contains(answer.Bytes(), []byte(phrase)) {
		t.Errorf("%s: got HTTP %d, %v: %.300s\nwant %d with %q", hook, got, err, &answer, status, phrase)
	}
}

func (s target) ordinaryRound(t *testing.T) {
	t.Helper()
	s.expect(t, "mutate", fixtures.Payload("admission-typical-create"), http.StatusOK, `"patch"`)
	s.expect(t, "validate", fixtures.Payload("admission-typical-update"), http.StatusOK, `"allowed":true`)
	s.expect(t, "convert", fixtures.ConversionReview(1), http.StatusOK, "Success")
}

func createReview(spec string) []byte {
	const review = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"abuse","operation":"CREATE","object":%s}}`
	return fmt.Appendf(nil, review, fixtures.WithSpec([]byte(spec)))
}

func repeat(item string, count int) string { return strings.Repeat(item+",", count-1) + item }

func atOnce(count int, do func()) {
	var group sync.WaitGroup
	for range count {
		group.Go(do)
	}
	group.Wait()
}

const rawRequest = "POST /validate HTTP/1.1\r\nHost: webhook\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"

// stall announces a body, sends a part of it, and returns once the server has hung up.
func (s target) stall(t *testing.T, announced, sent int) {
	connection := must(tls.Dial("tcp", s.Address, s.TLS))
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = fmt.Fprintf(connection, rawRequest, announced, strings.Repeat(" ", sent))
	if _, err := io.Copy(io.Discard, connection); os.IsTimeout(err) {
		t.Errorf("still connected after 30 seconds, with %d of %d bytes sent", sent, announced)
	}
}

func TestOrdinaryRequestsOutlastAbuse(t *testing.T) {
	s := start(t)
	under := func(name string, abuse func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			done := make(chan struct{})
			go func() {
				defer close(done)
				abuse(t)
			}()
			for finished := false; !finished; {
				select {
				case <-done:
					finished = true
				case <-time.After(20 * time.Millisecond):
				}
				s.ordinaryRound(t)
			}
			peak := must(s.PeakMemory())
			t.Logf("peak so far: %.0f MiB", peak)
			if peak >= memoryLimit {
				t.Errorf("that is over the limit of %d MiB", memoryLimit)
			}
		})
	}
	under("a 20 MiB admission", func(t *testing.T) {
		s.expect(t, "validate", createReview(`"`+strings.Repeat("x", 20<<20)+`"`), http.StatusRequestEntityTooLarge, "limit of 7 MiB")
	})
	under("a 200 MiB conversion", func(t *testing.T) {
		s.expect(t, "convert", fixtures.ConversionReview(32_000), http.StatusRequestEntityTooLarge, "limit of 64 MiB")
	})
	under("nesting 100,000 deep", func(t *testing.T) {
		s.expect(t, "validate", createReview(strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)), http.StatusOK, "max depth")
	})
	under("a quantity that would never parse", func(t *testing.T) {
		s.expect(t, "validate", createReview(`{"pod":{"resources":{"limits":{"cpu":"1e-999999999"}}}}`), http.StatusOK, "[too-large]")
	})
	under("200 stalled clients", func(t *testing.T) {
		var clients sync.WaitGroup
		for _, sizes := range [][2]int{{5000, 100}, {6 << 20, 100}, {900 << 10, 50 << 10}, {6 << 20, 50 << 10}} {
			clients.Go(func() { atOnce(50, func() { s.stall(t, sizes[0], sizes[1]) }) })
		}
		clients.Wait()
	})
	under("sixteen conversions of 5,000", func(t *testing.T) {
		review := fixtures.ConversionReview(5000)
		atOnce(16, func() {
			if status, err := s.Call(s.Server, "convert", review, io.Discard); err != nil || status != http.StatusOK {
				t.Errorf("HTTP %d, %v", status, err)
			}
		})
	})
	under("the costliest requests, from many callers", func(t *testing.T) {
		for _, request := range fixtures.Costly() {
			old := request
			old.Spec += `,"replicas":1`
			for _, review := range [][]byte{request.Review(""), request.Review(old.Object())} {
				atOnce(3, func() {
					s.expect(t, "mutate", review, http.StatusOK, `"allowed":true`)
					s.expect(t, "validate", review, http.StatusOK, `"uid":"costly"`)
				})
			}
			s.expect(t, "validate", fixtures.Payload("admission-large-create"), http.StatusOK, `"allowed":true`)
		}
	})
	under("the most faults that the limits allow", func(t *testing.T) {
		var labels []string
		for i := range 1990 {
			labels = append(labels, fmt.Sprintf(`"-%d":"-"`, i))
		}
		for _, spec := range []string{
			`{"containers":[` + repeat(`{"volumeMounts":[`+repeat("{}", 1990)+`]}`, 6) + `]}`,
			`{"pod":{"topologySpreadConstraints":[` + repeat(`{"labelSelector":{"matchLabels":{`+strings.Join(labels, ",")+`}}}`, 4) + `]}}`,
			`{"ports":[` + repeat(`{"containerPort":1,"hostPort":1}`, 490) + `]}`,
		} {
			s.expect(t, "validate", createReview(spec), http.StatusOK, "[child-refused]")
		}
	})
	under("a million containers", func(t *testing.T) {
		s.expect(t, "validate", fixtures.Costly()["a million containers"].Review(""), http.StatusOK, "[too-large]")
	})
}

func TestSIGTERMDrains(t *testing.T) {
	s := start(t, "--shutdown-delay=2s", "--log-level=debug")
	review := fixtures.Payload("admission-typical-create")
	inFlight := must(tls.Dial("tcp", s.Address, s.TLS))
	defer func() { _ = inFlight.Close() }()
	must(fmt.Fprintf(inFlight, rawRequest, len(review), review[:10]))

	status := make(chan int)
	go func() { status <- s.Stop() }()
	for s.IsReady() {
		time.Sleep(10 * time.Millisecond)
	}
	s.ordinaryRound(t)
	for !strings.Contains(s.Log(), "Shutting down") {
		time.Sleep(10 * time.Millisecond)
	}
	must(inFlight.Write(review[10:]))
	if answer, _ := io.ReadAll(inFlight); !bytes.Contains(answer, []byte(`"allowed":true`)) {
		t.Errorf("the request in flight got %s", answer)
	}
	if got := <-status; got != 0 {
		t.Errorf("exit status %d:\n%s", got, s.Log())
	}
}
