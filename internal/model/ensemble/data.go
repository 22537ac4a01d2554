package ensemble

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// differ reports whether two members have different data. Members are not queried at the same instant, so transactions that
// only one has seen may explain a difference: a single transaction can create or delete many znodes.
func differ(a, b *Member) bool {
	const znodesPerTransaction = 100
	between := int64(max(a.Zxid, b.Zxid) - min(a.Zxid, b.Zxid))
	difference := int64(max(a.Znodes-b.Znodes, b.Znodes-a.Znodes))
	return a.Zxid.epoch() == b.Zxid.epoch() && difference > znodesPerTransaction*between
}

// Divergence is a member whose data differs from that of another, which has more znodes.
type Divergence struct {
	*Member
	Fuller *Member
}

// Divergences returns the members of a working ensemble that lack znodes which another has.
func (e *Ensemble) Divergences() (diverged []Divergence) {
	if !e.Works() {
		return nil
	}
	serving := e.Filter((*Member).Serves)
	for _, m := range serving {
		if at := slices.IndexFunc(serving, func(other *Member) bool { return other.Znodes > m.Znodes && differ(m, other) }); at >= 0 {
			diverged = append(diverged, Divergence{m, serving[at]})
		}
	}
	return diverged
}

// Lagging returns the members of a working ensemble that are far behind the leader. Under load this can be temporary.
func (e *Ensemble) Lagging() []*Member {
	const far = 1000
	sides := e.Sides()
	if len(sides) != 1 || sides[0][0].Role != Leader {
		return nil
	}
	latest := sides[0][0].Zxid
	// After an election a member keeps its last zxid until the next write.
	epochStart := Zxid(latest.epoch()) << 32
	return e.Filter(func(m *Member) bool { return m.Serves() && max(m.Zxid, epochStart)+far < latest })
}

// OthersHoldData reports whether a member's disk can be deleted: without that member, a majority of the voters are Ready and
// serve, and none of them lacks data that any member has.
func (e *Ensemble) OthersHoldData(member *Member) bool {
	voters, diverged, lagging := e.Voters(), e.Divergences(), e.Lagging()
	holders := e.Filter(func(m *Member) bool {
		hasDiverged := slices.ContainsFunc(diverged, func(d Divergence) bool { return d.Member == m })
		return m != member && m.Serves() && m.Pod.IsReady && !m.Pod.IsTerminating() && slices.Contains(voters, m.ID) &&
			!hasDiverged && !slices.Contains(lagging, m)
	})
	// A member that has not reported its data may hold the only copy, if the others have started with empty disks. The
	// others would then not count that member as a voter.
	mayHaveMore := !member.Serves() && !slices.Contains(voters, member.ID) && member.Pod.Log.Cause != NotInPeerList
	return zookeeper.HasQuorum(len(holders), len(voters)) && !mayHaveMore
}
