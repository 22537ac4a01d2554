package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const concurrency = 16

type call struct {
	hook   string
	review []byte
}

// work is what one write or one conversion asks of a webhook.
type work struct {
	name  string
	calls []call
	// each is how often every client does it in a round.
	each int
}

// admission sends the validating hook the object with its defaults, as the API server does.
func admission(review []byte) ([]call, error) {
	object := rawjson.Members(review).Get("request", "object")
	parsed, err := rawjson.ParseResource(object)
	if err != nil {
		return nil, err
	}
	defaulted, err := defaulting.Apply(object, defaulting.Default(parsed, nil, defaulting.OperatorImage).Patch)
	return []call{{"mutate", review}, {"validate", bytes.Replace(review, object, defaulted, 1)}}, err
}

func allWork() ([]work, error) {
	update := fixtures.Payload("admission-typical-update")
	typical, err := admission(fixtures.Payload("admission-typical-create"))
	if err != nil {
		return nil, err
	}
	large, err := admission(fixtures.Payload("admission-large-create"))
	if err != nil {
		return nil, err
	}
	return []work{
		{"Default a typical create", typical[:1], 250},
		{"Whole typical create", typical, 100},
		{"Whole spec update", []call{{"mutate", update}, {"validate", update}}, 100},
		{"Convert 1", []call{{"convert", fixtures.ConversionReview(1)}}, 250},
		{"Convert 500", []call{{"convert", fixtures.ConversionReview(500)}}, 2},
		{"Whole large create", large, 5},
	}, nil
}

type cost struct {
	cpuSeconds, allocations float64
	times                   []time.Duration
}

func (c *cost) cpuMicroseconds() float64 { return c.cpuSeconds * 1e6 / float64(len(c.times)) }

func compareDirectly(contenders []contender, caller controlplane.Caller) error {
	all, err := allWork()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nCALLED DIRECTLY, NO CLUSTER CHECKS\tSERVER\tCPU µs\tALLOCATIONS\tP50\tP99\tSTOCK / OURS")
	for _, w := range slices.DeleteFunc(all, func(w work) bool { return !strings.Contains(w.name, *only) }) {
		fmt.Fprintln(os.Stderr, "measuring:", w.name)
		costs := map[string]*cost{}
		for round := range *rounds + 1 {
			for _, c := range contenders {
				// The first round only warms up.
				if round <= 1 {
					costs[c.name] = &cost{}
				}
				if err := costs[c.name].measure(c, caller, w); err != nil {
					return fmt.Errorf("%s, %s: %w", w.name, c.name, err)
				}
			}
		}
		for _, c := range contenders {
			spent, ratio := costs[c.name], ""
			if c.name == "ours" {
				ratio = fmt.Sprintf("%.1f×", costs["stock"].cpuMicroseconds()/spent.cpuMicroseconds())
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%.0f\t%.0f\t%v\t%v\t%s\n", w.name, c.name, spent.cpuMicroseconds(),
				spent.allocations/float64(len(spent.times)), percentile(spent.times, 50), percentile(spent.times, 99), ratio)
		}
	}
	return table.Flush()
}

func (c *cost) measure(server contender, caller controlplane.Caller, w work) error {
	before, err := server.Metrics()
	if err != nil {
		return err
	}
	var clients errgroup.Group
	times := make([][]time.Duration, concurrency)
	for i := range times {
		clients.Go(func() error {
			var answer bytes.Buffer
			for range w.each {
				began := time.Now()
				if err := w.do(server, caller, &answer); err != nil {
					return err
				}
				times[i] = append(times[i], time.Since(began))
			}
			return nil
		})
	}
	if err := clients.Wait(); err != nil {
		return err
	}
	after, err := server.Metrics()
	c.cpuSeconds += after["process_cpu_seconds_total"] - before["process_cpu_seconds_total"]
	c.allocations += after["go_memstats_mallocs_total"] - before["go_memstats_mallocs_total"]
	c.times = append(c.times, slices.Concat(times...)...)
	return err
}

// A refusal is cheap, and must not pass for work.
func (w work) do(server contender, caller controlplane.Caller, answer *bytes.Buffer) error {
	for _, c := range w.calls {
		answer.Reset()
		status, err := caller.Call(server.Server, c.hook, c.review, answer)
		if err != nil {
			return err
		}
		if status != http.StatusOK || !succeeded(answer.Bytes()) {
			return fmt.Errorf("HTTP %d: %.300s", status, answer)
		}
	}
	return nil
}

// The verdict stands at one end or the other, and searching megabytes would load the machine.
func succeeded(answer []byte) bool {
	const end = 300
	ends := slices.Concat(answer[:min(end, len(answer))], answer[max(len(answer)-end, 0):])
	return bytes.Contains(ends, []byte(`"allowed":true`)) || bytes.Contains(ends, []byte(`"status":"Success"`))
}
