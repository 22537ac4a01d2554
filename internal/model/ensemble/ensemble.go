// Package ensemble holds what the members of a running ensemble say about themselves, as plain data, and what follows
// from it. Package members asks them.
package ensemble

import (
	"context"
	"slices"
	"strconv"
	"time"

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
}

// Member is one pod.
type Member struct {
	Name string
	// ID is ZooKeeper's, which is the pod's ordinal plus one.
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
	// Members has the pods that exist, by ID.
	Members []*Member
	// OtherLooks were taken some seconds apart from this one. Only what every look shows is more than passing.
	OtherLooks []*Ensemble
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
	best.OtherLooks = slices.DeleteFunc(slices.Clone(looks), func(look *Ensemble) bool { return look.Time.Equal(best.Time) })
	return &best
}

// NameOf returns the name of the pod that has, or would have, an ID.
func (e *Ensemble) NameOf(id int) string { return e.Name + "-" + strconv.Itoa(id-1) }

// Member returns nil if there is no pod with that ID.
func (e *Ensemble) Member(id int) *Member {
	if at := slices.IndexFunc(e.Members, func(m *Member) bool { return m.ID == id }); at >= 0 {
		return e.Members[at]
	}
	return nil
}

// Those returns the members that a function picks.
func (e *Ensemble) Those(picks func(*Member) bool) []*Member {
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
	unknown := e.Those(func(m *Member) bool { return m.Role == Unknown })
	return len(e.Sides()) == 0 && !zookeeper.HasQuorum(len(unknown), len(e.Members))
}

// LastChange returns when a pod last turned Ready or not Ready, or was due to be gone.
func (e *Ensemble) LastChange() (last time.Time) {
	for _, m := range e.Members {
		last = slices.MaxFunc([]time.Time{last, m.Pod.Since, m.Pod.Deadline}, time.Time.Compare)
	}
	return last
}

// IsCalm reports whether one look is enough: nothing in it could be either a fault or a moment in an election or in a
// change of the membership.
func (e *Ensemble) IsCalm() bool {
	if e.IsSplit() || slices.ContainsFunc(e.Members, func(m *Member) bool { return m.HasAnswered() && !m.Serves() }) {
		return false
	}
	voters := e.Voters()
	votersArePods := slices.EqualFunc(voters, e.Members, func(id int, m *Member) bool { return id == m.ID })
	return (voters == nil || votersArePods) && len(e.Strays()) == 0 && len(e.Laggards()) == 0
}

// Names returns the members' names.
func Names(members []*Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}
