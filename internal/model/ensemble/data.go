package ensemble

import (
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// differ reports whether two members have different data. They are not asked at one instant, so the transactions that
// only one has seen may explain a difference: one can create or delete many znodes.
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
func (e *Ensemble) Divergences() (strays []Divergence) {
	if !e.Works() {
		return nil
	}
	serving := e.Filter((*Member).Serves)
	for _, m := range serving {
		if at := slices.IndexFunc(serving, func(other *Member) bool { return other.Znodes > m.Znodes && differ(m, other) }); at >= 0 {
			strays = append(strays, Divergence{m, serving[at]})
		}
	}
	return strays
}

// Lagging returns the members of a working ensemble that are far behind its leader. In a busy ensemble that passes.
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

// OthersHoldData reports whether a member's disk can go: without it a majority of the voters are Ready and serve, and
// none of them lacks what any member has.
func (e *Ensemble) OthersHoldData(member *Member) bool {
	voters, strays, laggards := e.Voters(), e.Divergences(), e.Lagging()
	holders := e.Filter(func(m *Member) bool {
		isStray := slices.ContainsFunc(strays, func(stray Divergence) bool { return stray.Member == m })
		return m != member && m.Serves() && m.Pod.IsReady && !m.Pod.IsTerminating() && slices.Contains(voters, m.ID) &&
			!isStray && !slices.Contains(laggards, m)
	})
	// A member that has not told what it has may be the only one with the data, if the others have started anew. They
	// would then not count it as a voter.
	mayHaveMore := !member.Serves() && !slices.Contains(voters, member.ID) && member.Pod.Log.Cause != NotInPeerList
	return zookeeper.HasQuorum(len(holders), len(voters)) && !mayHaveMore
}
