//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// meter measures the real handlers, in this process.
type meter struct {
	hooks     http.Handler
	yardstick time.Duration
}

func newMeter() *meter {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	reviewer := &admission.Reviewer{Policy: validation.Policy{Registry: validation.NewRegistry(rules.All())}, Image: defaulting.OperatorImage}
	m := &meter{hooks: serve.NewHooks(reviewer)}
	review := fixtures.LargestValid().Review("")
	samples := make([]time.Duration, 21)
	for i := range samples {
		samples[i] = m.cpu(serve.Validate, review)
	}
	m.yardstick = median(samples)
	return m
}

func median[T cmp.Ordered](samples []T) T {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func (m *meter) cpu(hook serve.Hook, review []byte) time.Duration {
	request, answer := httptest.NewRequest(http.MethodPost, "/"+string(hook), bytes.NewReader(review)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	before := cpuSoFar()
	m.hooks.ServeHTTP(answer, request)
	took := cpuSoFar() - before
	if answer.Code != http.StatusOK || bytes.Contains(answer.Body.Bytes(), []byte("not a usable")) {
		panic(fmt.Sprintf("HTTP %d: %.300s\nfor %.1000s", answer.Code, answer.Body, review))
	}
	return took
}

func cpuSoFar() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// update is the costliest way to send a request: both objects are validated, every finding goes
// through the ratchet, and the edits of the labels and the config make the change rules compare pods.
func update(request fixtures.Request) []byte {
	old := request
	// The API server has validated what it stores.
	old.Metadata = ""
	old.Spec += `,"storageType":"ephemeral","config":{"snapCount":5},"labels":{"old":"a"}`
	request.Spec += `,"storageType":"ephemeral"`
	return request.Review(old.Object())
}

// ratio is quick, and noisy.
func (m *meter) ratio(request fixtures.Request) float64 {
	return float64(m.cpu(serve.Validate, update(request))) / float64(m.yardstick)
}

func (m *meter) confirmedRatio(request fixtures.Request) float64 {
	var worst time.Duration
	for _, review := range [][]byte{request.Review(""), update(request)} {
		for _, hook := range []serve.Hook{serve.Mutate, serve.Validate} {
			worst = max(worst, median([]time.Duration{m.cpu(hook, review), m.cpu(hook, review), m.cpu(hook, review)}))
		}
	}
	return float64(worst) / float64(m.yardstick)
}
