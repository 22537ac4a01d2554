// Package ensemble holds what the members of a running ensemble say about themselves, as plain data, and what follows
// from it. Package members asks them.
package ensemble

import (
	"context"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// Source asks the members of a cluster. It returns nil if it cannot even list them. Goroutines may share it.
type Source interface {
	Ask(context.Context, Target) *Ensemble
}

// Target is the cluster to ask.
type Target struct {
	Namespace, Name string
	// PodsAreUnreadable is set if listing them has failed already.
	PodsAreUnreadable bool
	// ClientPort is for a pod that names none.
	ClientPort int32
	// MaxClientCnxns is how many connections a member takes from one address.
	MaxClientCnxns int
	// IsSilentWithoutQuorum is set if a member that has no quorum closes every connection without an answer.
	IsSilentWithoutQuorum bool
}

// Member is one pod.
type Member struct {
	Name    string
	Ordinal int
	// ID is ZooKeeper's. New sets it.
	ID  int
	Pod Pod
	Report
	// WhyUnknown is set exactly if the role is Unknown.
	WhyUnknown string
}

// Serves reports whether the member is known to give sessions, which it does only as part of a quorum.
func (m *Member) Serves() bool { return m.Role != NotServing && m.Role != Unknown }

// HasAnswered reports whether the member said anything that could be read.
func (m *Member) HasAnswered() bool { return m.Pod.Runs && m.Role != Unknown }

// Ensemble is one look at every member. Nobody may change it.
type Ensemble struct {
	// Name is the cluster's.
	Name string
	Time time.Time
	// Members has the pods that exist, by ordinal.
	Members []*Member
	// OtherSamples were taken some seconds apart from this one. Only what every look shows is more than passing.
	OtherSamples []*Ensemble

	// firstID is that of the pod with ordinal 0. It is 1, unless the variable OFFSET of Adobe's images shifts it.
	firstID int
}

// New sorts the members and gives each its ID. One that has not told its own is numbered like those that have.
func New(name string, at time.Time, members []*Member) *Ensemble {
	slices.SortFunc(members, func(a, b *Member) int { return a.Ordinal - b.Ordinal })
	e := &Ensemble{Name: name, Time: at, Members: members, firstID: 1}
	if i := slices.IndexFunc(members, func(m *Member) bool { return m.serverID != nil }); i >= 0 {
		e.firstID = *members[i].serverID - members[i].Ordinal
	}
	for _, m := range members {
		m.ID = ptr.Deref(m.serverID, e.firstID+m.Ordinal)
	}
	return e
}

// Best returns the look that shows the ensemble at its best, or the latest of several such, with the others attached.
// An election that one look catches then makes no ensemble look broken.
func Best(looks []*Ensemble) *Ensemble {
	rank := func(e *Ensemble) int {
		switch {
		case e.IsSplit():
			return 0
		case e.Works():
			return 2
		}
		return 1
	}
	best := *looks[0]
	for _, look := range looks[1:] {
		if rank(look) >= rank(&best) {
			best = *look
		}
	}
	best.OtherSamples = slices.DeleteFunc(slices.Clone(looks), func(look *Ensemble) bool { return look.Time.Equal(best.Time) })
	return &best
}

// IDOf returns the ID that the pod with an ordinal has, or would have.
func (e *Ensemble) IDOf(ordinal int) int {
	if at := slices.IndexFunc(e.Members, func(m *Member) bool { return m.Ordinal == ordinal }); at >= 0 {
		return e.Members[at].ID
	}
	return e.firstID + ordinal
}

// OrdinalOf is the inverse of IDOf. It is negative for an ID below the first pod's.
func (e *Ensemble) OrdinalOf(id int) int {
	if m := e.Member(id); m != nil {
		return m.Ordinal
	}
	return id - e.firstID
}

// NameOf returns the name of the pod that has, or would have, an ID.
func (e *Ensemble) NameOf(id int) string { return e.Name + "-" + strconv.Itoa(e.OrdinalOf(id)) }

// Member returns nil if there is no pod with that ID.
func (e *Ensemble) Member(id int) *Member {
	if at := slices.IndexFunc(e.Members, func(m *Member) bool { return m.ID == id }); at >= 0 {
		return e.Members[at]
	}
	return nil
}

// Filter returns the members that a function picks.
func (e *Ensemble) Filter(picks func(*Member) bool) []*Member {
	return slices.DeleteFunc(slices.Clone(e.Members), func(m *Member) bool { return !picks(m) })
}

// HasAnswered reports whether any member did.
func (e *Ensemble) HasAnswered() bool { return slices.ContainsFunc(e.Members, (*Member).HasAnswered) }

// Works reports whether clients are served, and all from the same ensemble.
func (e *Ensemble) Works() bool { return len(e.Sides()) == 1 }

// IsSplit reports whether there are members that serve apart from each other.
func (e *Ensemble) IsSplit() bool { return len(e.Sides()) > 1 }

// ServesNobody reports whether it is known that no client is served: no member does, and those that could not be
// asked are too few for a quorum.
func (e *Ensemble) ServesNobody() bool {
	unknown := e.Filter(func(m *Member) bool { return m.Role == Unknown })
	return len(e.Sides()) == 0 && !zookeeper.HasQuorum(len(unknown), len(e.Members))
}

// LastChange returns when a pod last turned Ready or not Ready, or was due to be gone.
func (e *Ensemble) LastChange() (last time.Time) {
	for _, m := range e.Members {
		last = slices.MaxFunc([]time.Time{last, m.Pod.Since, m.Pod.Deadline}, time.Time.Compare)
	}
	return last
}

// SettlingTime outlasts what is ordinary in a start or a roll. Adobe's JVM looks for a peer at its old address for a minute.
const SettlingTime = 90 * time.Second

// IsSettled reports whether no pod has changed within SettlingTime.
func (e *Ensemble) IsSettled() bool { return e.Time.Sub(e.LastChange()) > SettlingTime }

// IsStable reports whether one look is enough: nothing in it could be either a fault or a moment in an election or in a
// change of the membership.
func (e *Ensemble) IsStable() bool {
	if e.IsSplit() || slices.ContainsFunc(e.Members, func(m *Member) bool { return m.HasAnswered() && !m.Serves() }) {
		return false
	}
	voters := e.Voters()
	votersArePods := slices.EqualFunc(voters, e.Members, func(id int, m *Member) bool { return id == m.ID })
	return (voters == nil || votersArePods) && len(e.Divergences()) == 0 && len(e.Lagging()) == 0
}

// Names returns the members' names.
func Names(members []*Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}
