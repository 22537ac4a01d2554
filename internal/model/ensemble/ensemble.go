// Package ensemble holds what the members of a running ensemble report about themselves, as plain data, and derives the
// ensemble's health. Package members collects the reports.
package ensemble

import (
	"context"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// Source queries the members of a cluster. Ask returns nil if the pods cannot be listed. Goroutines may share a Source.
type Source interface {
	Ask(context.Context, Target) *Ensemble
}

// Target is the cluster to ask.
type Target struct {
	Namespace, Name string
	// PodsAreUnreadable is set if listing the pods has failed already.
	PodsAreUnreadable bool
	// ClientPort is used for a pod that declares no client port.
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
	// ID is ZooKeeper's server ID, and is set by New.
	ID  int
	Pod Pod
	Report
	// WhyUnknown is set exactly if the role is Unknown.
	WhyUnknown string
}

// Serves reports whether the member is known to accept client sessions, which requires a quorum.
func (m *Member) Serves() bool { return m.Role != NotServing && m.Role != Unknown }

// HasAnswered reports whether the member said anything that could be read.
func (m *Member) HasAnswered() bool { return m.Pod.Runs && m.Role != Unknown }

// Ensemble is one sample of all members' answers. It is read-only.
type Ensemble struct {
	// Name is the cluster's name.
	Name string
	Time time.Time
	// Members has the pods that exist, by ordinal.
	Members []*Member
	// OtherSamples were taken some seconds before or after this sample. A problem is lasting only if every sample shows it.
	OtherSamples []*Ensemble

	// firstID is the ID of the pod with ordinal 0. It is 1, unless the variable OFFSET of Adobe's images shifts it.
	firstID int
}

// New sorts the members and sets their IDs. A member that has not reported its ID is numbered like the others.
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

// Best returns the healthiest sample, or the latest of several equally healthy ones, with the others attached. This way an
// election during one sample does not make the ensemble appear broken.
func Best(samples []*Ensemble) *Ensemble {
	rank := func(e *Ensemble) int {
		switch {
		case e.IsSplit():
			return 0
		case e.Works():
			return 2
		}
		return 1
	}
	best := *samples[0]
	for _, sample := range samples[1:] {
		if rank(sample) >= rank(&best) {
			best = *sample
		}
	}
	best.OtherSamples = slices.DeleteFunc(slices.Clone(samples), func(sample *Ensemble) bool { return sample.Time.Equal(best.Time) })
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

// HasAnswered reports whether any member has answered.
func (e *Ensemble) HasAnswered() bool { return slices.ContainsFunc(e.Members, (*Member).HasAnswered) }

// Works reports whether clients are served, and all from the same ensemble.
func (e *Ensemble) Works() bool { return len(e.Sides()) == 1 }

// IsSplit reports whether the members form more than one ensemble.
func (e *Ensemble) IsSplit() bool { return len(e.Sides()) > 1 }

// ServesNobody reports whether it is certain that no client is served: no known member serves, and the members that could
// not be queried are too few for a quorum.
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

// SettlingTime is longer than the normal disruption from a start or a rolling restart. Adobe's JVM keeps trying a peer's old
// address for a minute.
const SettlingTime = 90 * time.Second

// IsSettled reports whether no pod has changed within SettlingTime.
func (e *Ensemble) IsSettled() bool { return e.Time.Sub(e.LastChange()) > SettlingTime }

// IsStable reports whether one sample is enough. It is not if the sample shows something that could be either a fault or a
// short phase of an election or of a membership change.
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
