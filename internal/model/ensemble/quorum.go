package ensemble

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// Representative returns the member whose list of voters is used: the leader, or else another member that serves. It returns
// nil unless the ensemble works and some member has reported the voters.
func (e *Ensemble) Representative() *Member {
	if sides := e.Sides(); len(sides) == 1 {
		if at := slices.IndexFunc(sides[0], func(m *Member) bool { return m.Voters != nil }); at >= 0 {
			return sides[0][at]
		}
	}
	return nil
}

// Voters returns the IDs of the servers that count towards a quorum, or nil if the IDs are unknown.
func (e *Ensemble) Voters() []int {
	if representative := e.Representative(); representative != nil {
		return representative.Voters
	}
	return nil
}

// Quorum sorts the voters of a working ensemble by whether they take part. Each list has IDs.
type Quorum struct{ Up, Down, Unknown []int }

// Quorum is zero if the voters are unknown.
func (e *Ensemble) Quorum() (q Quorum) {
	representative := e.Representative()
	if representative == nil {
		return q
	}
	for _, id := range representative.Voters {
		switch m := e.Member(id); {
		case m != nil && m.Serves():
			q.Up = append(q.Up, id)
		case m != nil && m.Role == Unknown, m == nil && representative.hosts[id] != e.NameOf(id):
			// A voter with another address runs elsewhere, as while an ensemble moves.
			q.Unknown = append(q.Unknown, id)
		default:
			q.Down = append(q.Down, id)
		}
	}

	// The leader's count of its followers decides the unknown voters, if the count includes all or none of them.
	unseen := -1
	if representative.followingVoters != nil {
		unseen = *representative.followingVoters + 1 - len(q.Up)
	}
	switch {
	case unseen >= len(q.Unknown), !zookeeper.HasQuorum(len(q.Up)+len(q.Unknown)-1, q.Size()):
		q.Up, q.Unknown = append(q.Up, q.Unknown...), nil
	case unseen == 0:
		q.Down, q.Unknown = append(q.Down, q.Unknown...), nil
	}
	return q
}

// Size counts the voters.
func (q Quorum) Size() int { return len(q.Up) + len(q.Down) + len(q.Unknown) }

// SurvivesLosses returns how many more voters can certainly stop while the rest keep a quorum.
func (q Quorum) SurvivesLosses() int {
	return max(zookeeper.ToleratedLosses(q.Size())-len(q.Down)-len(q.Unknown), 0)
}

// IsLostWithout reports whether the quorum is certainly lost if this many more voters stop.
func (q Quorum) IsLostWithout(stopped int) bool {
	return q.Size() > 0 && !zookeeper.HasQuorum(len(q.Up)+len(q.Unknown)-stopped, q.Size())
}

// QuorumAfter returns the quorum after scaling from one number of pods to another. staysVoter reports whether the removed
// member with an ordinal fails to leave the voters. A member that is down always fails to leave.
func (e *Ensemble) QuorumAfter(from, to int, staysVoter func(ordinal int) bool) (after Quorum) {
	q := e.Quorum()
	sort := func(ids []int, staying *[]int) {
		for _, id := range ids {
			switch ordinal := e.OrdinalOf(id); {
			case ordinal < to || ordinal >= from:
				*staying = append(*staying, id)
			case staysVoter(ordinal):
				after.Down = append(after.Down, id)
			}
		}
	}
	after.Down = slices.Clone(q.Down)
	sort(q.Up, &after.Up)
	sort(q.Unknown, &after.Unknown)
	for ordinal := from; ordinal < min(to, maxServerID) && q.Size() > 0; ordinal++ {
		after.expect(e.IDOf(ordinal))
	}
	return after
}

// QuorumInRoll is like QuorumAfter, for the rolling restart that follows. The restart waits until every pod exists and is
// Ready, so a member whose pod is missing or not Ready now is no longer down by then.
func (e *Ensemble) QuorumInRoll(from, to int, staysVoter func(ordinal int) bool) Quorum {
	q := e.QuorumAfter(from, to, staysVoter)
	for ordinal := 0; ordinal < min(to, maxServerID) && q.Size() > 0; ordinal++ {
		if m := e.Member(e.IDOf(ordinal)); m == nil || !m.Pod.IsReady || m.Pod.IsTerminating() || !e.IsSettled() {
			q.expect(e.IDOf(ordinal))
		}
	}
	return q
}

// expect counts a member as a voter that may well be up.
func (q *Quorum) expect(id int) {
	q.Down = slices.DeleteFunc(q.Down, func(down int) bool { return down == id })
	if !slices.Contains(q.Up, id) && !slices.Contains(q.Unknown, id) {
		q.Unknown = append(q.Unknown, id)
	}
}
