package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func TestTasksFinishInTheirOrderThoughTheFirstIsDoneLast(t *testing.T) {
	var finished []int
	lastWorked := make(chan struct{})
	err := inPipeline(2, func(p *pipeline) error {
		for i, work := range []func(){func() { <-lastWorked }, func() {}, func() { close(lastWorked) }} {
			if err := p.add(1, work, func() error { finished = append(finished, i); return nil }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !slices.Equal(finished, []int{0, 1, 2}) {
		t.Errorf("%v, %v", finished, err)
	}
}

func TestALargeTaskIsAloneAndAFailureEndsThePipeline(t *testing.T) {
	failure := errors.New("the first task failed")
	err := inPipeline(2, func(p *pipeline) error {
		if err := p.add(1, func() {}, func() error { return failure }); err != nil {
			t.Errorf("too early: %v", err)
		}
		return p.add(mostTextInFlight, func() { t.Error("the large task started beside another") }, func() error { return nil })
	})
	if !errors.Is(err, failure) {
		t.Error(err)
	}
}

func TestABatchReportsAsOneDocumentAfterTheOtherWould(t *testing.T) {
	var text strings.Builder
	for i := range mostTasksInFlight / 2 {
		fmt.Fprintf(&text, "%sspec: {replicas: %d, unknown%d: 1}\n---\n{broken\n---\nzookeeper: {}\n---\n", head, i%5, i)
		fmt.Fprintf(&text, "{apiVersion: example.com/v1, kind: Release, metadata: {name: zookeeper-%d}}\n---\n", i)
	}
	file := read(t, text.String())
	between := func(to *output.Report) {
		to.AddUnreadable(Unreadable("between.yaml", errors.New("lost")))
		to.AddPatches("patch.yaml", "overlay", 2)
	}
	outcome := func(check func(*Checker, *output.Report) error) string {
		checker, planner := newChecker(t, validation.Warn), &Planner{}
		checker.PlanWith(planner)
		var printed strings.Builder
		report := output.NewReport(&printed, output.Text, nil, false)
		if err := errors.Join(check(checker, report), report.Finish()); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(printed.String(), report.Notes(), planner.Plans)
	}
	want := outcome(func(checker *Checker, to *output.Report) (err error) {
		for range 2 {
			for d, parseErr := range file.Documents() {
				if parseErr != nil {
					to.AddUnreadable(Unreadable(file.Path, parseErr))
				} else {
					err = errors.Join(err, checker.CheckDocument(t.Context(), d, to))
				}
			}
			between(to)
		}
		return err
	})
	got := outcome(func(checker *Checker, to *output.Report) error {
		return checker.CheckAll(to, func(batch *Batch) (err error) {
			for range 2 {
				err = errors.Join(err, batch.Check(t.Context(), file))
				between(batch.Report)
			}
			return err
		})
	})
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
