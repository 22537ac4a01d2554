package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
)

// Departure describes what happens to the members that a scale-down removes. Each must take itself out of the voters as its pod
// stops. Its teardown script waits for its clients, has the helper print the cluster's size, and then has the helper
// remove it. A member that fails at any of these stays a voter that never answers.
type Departure struct {
	From, To  int
	Obstacles []Obstacle
}

// Cause is why a member stays a voter.
type Cause int

// The causes.
const (
	// NotRunning means that there is no container in which the teardown script could run.
	NotRunning Cause = iota
	// HelperLogs and HelperPrints mean that the script takes other output for the size. One is the image's fault, and
	// the other that of a JVM option.
	HelperLogs
	HelperPrints
	// ShortGrace means that the member is killed while the script waits for its clients.
	ShortGrace
)

// Obstacle is one cause, with the members that it keeps from leaving.
type Obstacle struct {
	Cause    Cause
	Ordinals []int
	// Variable holds the option, for HelperPrints.
	Variable string
	// IsDoubtful is set if the members may leave after all, or may never have joined.
	IsDoubtful bool
}

// The teardown script waits up to 30 s for clients, and only then starts the helper twice.
const graceToLeave = 45

// Departure has no obstacles unless the update removes members.
func (u Update) Departure() Departure {
	d := Departure{From: int(u.Old.Spec.Replicas), To: int(u.Spec.Replicas)}
	if d.From == d.To || operator.HasNeverFormed(&u.Old.ZookeeperCluster) {
		return d
	}
	grace := u.Old.Spec.Pod.TerminationGracePeriodSeconds
	if sts, _ := u.LiveStatefulSet(); sts != nil {
		d.From, grace = int(*sts.Spec.Replicas), ptr.Deref(sts.Spec.Template.Spec.TerminationGracePeriodSeconds, grace)
	}
	if d.To >= d.From || u.NoMemberRan() {
		return d
	}
	first := max(d.To, 0)
	for ordinal := first; ordinal < min(d.From, first+2*state.MaxMembers); ordinal++ {
		for _, obstacle := range u.obstaclesOf(ordinal, grace) {
			d.add(obstacle, ordinal)
		}
	}
	slices.SortStableFunc(d.Obstacles, func(a, b Obstacle) int { return int(a.Cause - b.Cause) })
	return d
}

func (d *Departure) add(obstacle Obstacle, ordinal int) {
	at := slices.IndexFunc(d.Obstacles, func(o Obstacle) bool { return o.Cause == obstacle.Cause && o.IsDoubtful == obstacle.IsDoubtful })
	if at < 0 {
		at, d.Obstacles = len(d.Obstacles), append(d.Obstacles, obstacle)
	}
	d.Obstacles[at].Ordinals = append(d.Obstacles[at].Ordinals, ordinal)
}

// StaysVoter reports whether anything may keep a member from leaving.
func (d Departure) StaysVoter(ordinal int) bool {
	return slices.ContainsFunc(d.Obstacles, func(o Obstacle) bool { return slices.Contains(o.Ordinals, ordinal) })
}

// Voters counts the voters after the scale-down.
func (d Departure) Voters() int {
	var staying []int
	for _, obstacle := range d.Obstacles {
		staying = append(staying, obstacle.Ordinals...)
	}
	slices.Sort(staying)
	return d.To + len(slices.Compact(staying))
}

// LosesQuorum reports whether the remaining members are too few for those voters. That is permanent, since it takes a
// quorum to change the voters.
func (d Departure) LosesQuorum() bool {
	return len(d.Obstacles) > 0 && !zookeeper.HasQuorum(d.To, d.Voters())
}

// WithoutDoubts drops the doubtful obstacles.
func (d Departure) WithoutDoubts() Departure {
	d.Obstacles = slices.DeleteFunc(slices.Clone(d.Obstacles), func(o Obstacle) bool { return o.IsDoubtful })
	return d
}

// obstaclesOf goes by the old spec and by the member's pod, which a rolling restart may not have replaced yet.
func (u Update) obstaclesOf(ordinal int, grace int64) (all []Obstacle) {
	name := state.MemberName(u.Name, ordinal)
	pod, isKnown := state.Pods.Get(u.State, name)
	hasJoined, isSure := u.hasJoined(ordinal, pod)
	switch {
	case isSure && !hasJoined:
		return nil
	case pod != nil && pod.Status.Phase != "" && !ensemble.PodOf(pod).Runs:
		all = append(all, Obstacle{Cause: NotRunning, IsDoubtful: !isSure})
	case pod == nil && isKnown && isSure && u.lacksPods():
		all = append(all, Obstacle{Cause: NotRunning})
	case pod != nil && pod.DeletionTimestamp != nil, !isKnown && slices.Contains(u.Old.Status.Members.Unready, name):
		all = append(all, Obstacle{Cause: NotRunning, IsDoubtful: true})
	}

	candidates, options := []images.Image{u.Old.Image}, []zookeeper.CommandLine{u.Old.Member().JVM.OfHelper()}
	if pod != nil {
		grace = min(grace, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, grace))
		for _, container := range pod.Spec.Containers {
			if container.Name == ensemble.Container {
				candidates = append(candidates, images.Identify(images.Split(container.Image)))
				options = append(options, zookeeper.HelperOptions(container.Env))
			}
		}
	}
	for _, image := range candidates {
		if image.Every(func(r *images.Release) bool { return r.Scripts.HelperLogs }) {
			all = append(all, Obstacle{Cause: HelperLogs, IsDoubtful: !image.IsStock()})
			break
		}
	}
	for _, line := range options {
		if option, prints := line.Printer(); prints {
			all = append(all, Obstacle{Cause: HelperPrints, Variable: option.Variable})
			break
		}
	}
	if grace < graceToLeave && u.Old.waitsForClients() {
		all = append(all, Obstacle{Cause: ShortGrace})
	}
	return all
}

// hasJoined reports whether a member is a voter. One that a scale-up has failed to start is not, and going back from
// that scale-up is a repair.
func (u Update) hasJoined(ordinal int, pod *corev1.Pod) (hasJoined, isSure bool) {
	if e := u.Ensemble; e != nil && e.Voters() != nil {
		return slices.Contains(e.Voters(), e.IDOf(ordinal)), true
	}
	status := &u.Old.Status
	// The StatefulSet creates a pod only once the one before it has been Ready.
	next, _ := state.Pods.Get(u.State, state.MemberName(u.Name, ordinal+1))
	if next != nil || pod != nil && ensemble.PodOf(pod).IsReady || int(status.ReadyReplicas) >= max(int(u.Old.Spec.Replicas), ordinal+1) ||
		slices.Contains(status.Members.Ready, state.MemberName(u.Name, ordinal)) {
		return true, true
	}
	pvc, _ := state.PVCs.Get(u.State, state.PVCName(u.Name, ordinal))
	switch {
	case pod == nil:
		// A pod that the StatefulSet has yet to create.
		return false, u.lacksPods() && pvc == nil
	case pvc == nil || pvc.CreationTimestamp.IsZero() || pod.CreationTimestamp.IsZero():
		return false, false
	case pod.CreationTimestamp.Sub(pvc.CreationTimestamp.Time) < 5*time.Second:
		// This is the first pod on its disk.
		return false, pod.Status.Phase == corev1.PodPending
	}
	return true, true
}

// lacksPods reports whether the StatefulSet itself counts too few, so that a missing pod is no gap in the state.
func (u Update) lacksPods() bool {
	sts, _ := u.LiveStatefulSet()
	return sts != nil && sts.Status.Replicas > 0 && sts.Status.Replicas < *sts.Spec.Replicas && state.Pods.Count(u.State) > 0
}

// waitsForClients is false where the teardown script may look for them on the wrong port, and so leave at once.
func (c *Cluster) waitsForClients() bool {
	const netcatsPort = 2181
	return c.ZookeeperPorts().Client == netcatsPort || c.Image.Every(func(r *images.Release) bool { return !r.Scripts.UseNetcat })
}
