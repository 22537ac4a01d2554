package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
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
		return p.add(maxTextInFlight, func() { t.Error("the large task started beside another") }, func() error { return nil })
	})
	if !errors.Is(err, failure) {
		t.Error(err)
	}
}

func TestResultsComeInTheOrderOfTheDocuments(t *testing.T) {
	var text strings.Builder
	var want, got []string
	for i := range 2 * maxTasksInFlight {
		fmt.Fprintf(&text, "k: %d\n---\n{broken\n---\n", i)
		want = append(want, fmt.Sprint("map[k:", i, "]"), "unreadable")
	}
	files := func(yield func(*File, error) bool) {
		_ = yield(Read("a.yaml", strings.NewReader(text.String()+"k: last"), false)) && yield(&File{}, errors.New("lost"))
	}
	read := func(d *Document, err error) ([]string, error) {
		if err != nil {
			return []string{"unreadable"}, nil
		}
		return []string{fmt.Sprint(d.Value())}, nil
	}
	err := EachDocument(files, 4, (*Document).ParseTemplate, read, func(result string) { got = append(got, result) })
	if err != nil || !slices.Equal(got, append(want, "map[k:last]", "unreadable")) {
		t.Errorf("%v, %q", err, got)
	}
}
