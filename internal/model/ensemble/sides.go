package ensemble

import (
	"cmp"
	"slices"
)

// Side is a group of members that serve as one ensemble. The first is the leader, if the leader has answered. A healthy
// ensemble has one side.
type Side []*Member

// Sides groups the members that serve.
func (e *Ensemble) Sides() (sides []Side) {
	for _, leader := range e.Filter(func(m *Member) bool { return m.Role == Leader }) {
		sides = append(sides, Side{leader})
	}
	for _, m := range e.Filter(func(m *Member) bool { return m.Serves() && m.Role != Leader }) {
		if at := sideOf(m, sides); at >= 0 {
			sides[at] = append(sides[at], m)
		} else {
			sides = append(sides, Side{m})
		}
	}
	return sides
}

// sideOf finds the side that a member fits best, or -1 if it votes in an ensemble of which no side is a part.
func sideOf(m *Member, sides []Side) int {
	for _, fits := range []func(Side) bool{
		func(s Side) bool { return slices.Equal(s[0].Voters, m.Voters) && s[0].Zxid.epoch() == m.Zxid.epoch() },
		func(s Side) bool { return slices.Equal(s[0].Voters, m.Voters) },
		// One of the two has yet to learn of a change in the membership.
		func(s Side) bool { return slices.Contains(s[0].Voters, m.ID) && slices.Contains(m.Voters, s[0].ID) },
		func(s Side) bool { return s[0].Voters == nil || !slices.Contains(m.Voters, m.ID) },
	} {
		if at := slices.IndexFunc(sides, fits); at >= 0 {
			return at
		}
	}
	return -1
}

// An ensemble that no client has written to has up to this many znodes: five of ZooKeeper's and two of the operator's.
const builtinZnodes = 7

func (s Side) ownZnodes() int { return max(s[0].Znodes-builtinZnodes, 0) }

// SideWithData returns the side that has the ensemble's data, or nil if that is unclear. Every other side must be empty, or
// have both a lower zxid and at most a tenth as many znodes, like a side that started with empty disks.
func SideWithData(sides []Side) Side {
	fullest := slices.MaxFunc(sides, func(a, b Side) int { return cmp.Or(a.ownZnodes()-b.ownZnodes(), len(a)-len(b)) })
	for _, other := range sides {
		isNew := other.ownZnodes() == 0 || other[0].Zxid < fullest[0].Zxid && 10*other.ownZnodes() <= fullest.ownZnodes()
		if other[0] != fullest[0] && !isNew {
			return nil
		}
	}
	return fullest
}
