package zookeeper

import "testing"

func TestQuorum(t *testing.T) {
	for voters, losses := range map[int]int{1: 0, 2: 0, 3: 1, 4: 1, 5: 2, 6: 2, 7: 3} {
		if got := ToleratedLosses(voters); got != losses {
			t.Errorf("%d voters tolerate %d losses, want %d", voters, got, losses)
		}
		if !HasQuorum(voters-losses, voters) || HasQuorum(voters-losses-1, voters) {
			t.Errorf("the quorum of %d voters is not %d", voters, voters-losses)
		}
	}
}
