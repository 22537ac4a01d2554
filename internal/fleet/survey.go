package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/live"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/members"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Survey is the status of a fleet's ensembles at one time.
type Survey struct {
	Statuses []*Status
	// Unseen says what could not be read. Each note completes "could not see".
	Unseen []string
	// Err is set if not all clusters were checked.
	Err error
	// IsFinal is set if a retry cannot help, as when a right is missing.
	IsFinal bool
	// unread is a kind of child that could not be read for the moment, or nil. An edit may then be pending unnoticed.
	unread *state.Kind
}

// Survey asks the members of the named cluster, or of every cluster if name is empty.
func (f *Fleet) Survey(ctx context.Context, name string) (s Survey) {
	reader, err := live.NewLister(f.Client, f.Namespace)
	if name != "" {
		reader, err = live.NewReader(f.Client)
	}
	asker, askerErr := members.NewAsker(f.Client.Config)
	if err := cmp.Or(err, askerErr); err != nil {
		return Survey{Err: err, IsFinal: true}
	}
	reviewer := f.Reviewer
	reviewer.State, reviewer.Members = reader, asker
	s.Statuses, s.Err = f.statuses(ctx, name, func(ctx context.Context, encoded []byte) (*Status, error) {
		return statusOf(ctx, &reviewer, encoded, f.crdIsUnprotected)
	})

	failures := reader.Failures()
	s.Unseen = slices.Concat(reader.Unseen(), asker.Unseen())
	s.IsFinal = kube.LacksRight(s.Err) || kube.LacksRight(failures[state.Pods.Resource.Resource]) || asker.IsForbidden()
	for _, kind := range state.ChildKinds() {
		if failure := failures[kind.Resource.Resource]; failure != nil && !kube.LacksRight(failure) {
			s.unread = cmp.Or(s.unread, kind)
		}
	}
	return s
}

func (f *Fleet) statuses(ctx context.Context, name string, ask func(context.Context, []byte) (*Status, error)) ([]*Status, error) {
	if name == "" {
		return eachCluster(ctx, f, ask)
	}
	encoded, err := f.Client.Cluster(ctx, f.Namespace, name)
	if err != nil {
		return nil, err
	}
	only, err := ask(ctx, encoded)
	if err != nil {
		return nil, err
	}
	return []*Status{only}, nil
}

// Awaited says why not every ensemble is known to work as its spec says, or returns "".
func (s Survey) Awaited() string {
	if s.Err != nil {
		return s.Err.Error()
	}
	for _, status := range s.Statuses {
		if !status.IsAsSpecified() {
			return status.Headline()
		}
	}
	if len(s.Statuses) == 0 {
		return "there is no cluster"
	}
	if s.unread != nil {
		return "the " + s.unread.Name + "s cannot be read"
	}
	return ""
}

// HasFoundTrouble reports whether an ensemble is in trouble, by its members' answers or by a finding.
func (s Survey) HasFoundTrouble() bool {
	return slices.ContainsFunc(s.Statuses, func(s *Status) bool { return s.IsInTrouble() && s.HasAnswered || s.HasTroubleFinding() })
}

// IsInconclusive reports whether there is no cluster, or one of which too few members have answered.
func (s Survey) IsInconclusive() bool {
	return len(s.Statuses) == 0 || slices.ContainsFunc(s.Statuses, func(s *Status) bool { return !s.HasAnswered || s.Works == nil })
}
