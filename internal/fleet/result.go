package fleet

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Health says whether an ensemble works.
type Health struct {
	// Works and SurvivesLosses are nil if they are unknown.
	Works          *bool `json:"works"`
	SurvivesLosses *int  `json:"survivesLosses"`
	// Summary says the same in words.
	Summary string `json:"summary"`
}

// Status is how one ensemble is doing.
type Status struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Health
	// Pending says what has yet to happen before the ensemble is as its spec says.
	Pending  string          `json:"pending,omitzero"`
	Members  []Member        `json:"members"`
	Findings []check.Finding `json:"-"`
	// HasAnswered is set if any member has.
	HasAnswered bool `json:"-"`
}

// Member is one row of a Status. What is unknown is empty.
type Member struct {
	Name string        `json:"name"`
	Role ensemble.Role `json:"role"`
	// Reason says why the role is unknown, or why the pod is not Ready.
	Reason    string `json:"reason,omitzero"`
	Ready     bool   `json:"ready"`
	Zxid      string `json:"zxid,omitzero"`
	Znodes    *int   `json:"znodes,omitzero"`
	Voters    []int  `json:"voters"`
	Clients   *int   `json:"clients,omitzero"`
	DataBytes int64  `json:"dataBytes,omitzero"`
	ZooKeeper string `json:"zookeeperVersion,omitzero"`
	Java      string `json:"javaVersion,omitzero"`
	Node      string `json:"node,omitzero"`
	Zone      string `json:"zone,omitzero"`
}

// IsInTrouble reports whether the ensemble is known not to work, or a finding says that it suffers.
func (s *Status) IsInTrouble() bool { return !ptr.Deref(s.Works, true) || s.HasTroubleFinding() }

// HasTroubleFinding is false if each finding is only a risk, whatever its severity.
func (s *Status) HasTroubleFinding() bool {
	return slices.ContainsFunc(s.Findings, func(f check.Finding) bool { return f.InTrouble })
}

// IsAsSpecified reports whether the ensemble is known to work, with nothing wrong and nothing pending.
func (s *Status) IsAsSpecified() bool { return s.Works != nil && !s.IsInTrouble() && s.Pending == "" }

// Headline is the first line of the text.
func (s *Status) Headline() string {
	headline := s.Namespace + "/" + s.Name + " " + s.Summary
	if s.Pending != "" {
		headline += "; " + s.Pending
	}
	return plaintext.LogLine(headline)
}
