package fairshare

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestANamespaceWaitsForOnlyOneTaskOfAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, entered := NewGate(1, 1), make(chan string, 101)
		for _, namespace := range append(slices.Repeat([]string{"flood"}, 100), "quiet") {
			go func() {
				leave, err := gate.Enter(t.Context(), namespace)
				if err != nil {
					t.Error(err)
					return
				}
				entered <- namespace
				time.Sleep(time.Second)
				leave()
			}()
			synctest.Wait()
		}
		if first, second := <-entered, <-entered; first != "flood" || second != "quiet" {
			t.Errorf("%s entered, and then %s", first, second)
		}
		time.Sleep(time.Hour)
		synctest.Wait()
		if len(entered) != 99 || len(gate.queues) > 0 {
			t.Errorf("%d more entered, and %d queues are left", len(entered), len(gate.queues))
		}
	})
}

func TestATaskThatGivesUpHoldsNothing(t *testing.T) {
	gate := NewGate(1, 1)
	leave, _ := gate.Enter(t.Context(), "a")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, namespace := range []string{"a", "b"} {
		if _, err := gate.Enter(ended, namespace); err == nil {
			t.Errorf("%s entered a full gate", namespace)
		}
	}
	leave()
	if len(gate.queues) > 0 || !gate.shared.TryAcquire(1) {
		t.Errorf("the gate is not empty: %v", gate.queues)
	}
}

func TestABudgetKeepsRoomForANewcomer(t *testing.T) {
	budget := NewBudget(1024)
	var (
		shares   []int
		releases []func()
	)
	for i := range 4 {
		shares = append(shares, 0)
		for {
			release, ok := budget.Reserve(fmt.Sprint("greedy-", i), 1)
			if !ok {
				break
			}
			shares[i]++
			releases = append(releases, release)
		}
	}
	if !slices.Equal(shares, []int{512, 256, 128, 64}) {
		t.Errorf("the shares are %v", shares)
	}
	for _, release := range releases {
		release()
	}
	if budget.free != 1024 || len(budget.held) > 0 {
		t.Errorf("%d is free, and %v held", budget.free, budget.held)
	}
}

func TestAQueueServesNamespacesInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue[string]()
		for _, item := range []string{"a1", "a2", "a3", "b1", "b2"} {
			queue.Push(item[:1], item)
		}
		var got []string
		go queue.Consume(t.Context(), func(item string) { got = append(got, item) })
		synctest.Wait()
		queue.Push("b", "b3")
		synctest.Wait()
		if want := []string{"a1", "b1", "a2", "b2", "a3", "b3"}; !slices.Equal(got, want) || len(queue.items) > 0 {
			t.Errorf("got %v, and %v is left", got, queue.items)
		}
	})
}
