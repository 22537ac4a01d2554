package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"k8s.io/utils/ptr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Status is how one ensemble is doing.
type Status struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Works and SurvivesLosses are nil where the answers do not tell.
	Works          *bool `json:"works"`
	SurvivesLosses *int  `json:"survivesLosses"`
	// Summary says those two in words. Pending says what has yet to happen before the ensemble is as its spec says.
	Summary  string    `json:"summary"`
	Pending  string    `json:"pending,omitzero"`
	Members  []Member  `json:"members"`
	Findings []Finding `json:"-"`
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
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.InTrouble })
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

// PrintStatuses prints text or JSON.
func PrintStatuses(to io.Writer, statuses []*Status, format Format, colour bool) error {
	out := bufio.NewWriter(to)
	if format == JSON {
		clusters, findings := list{out: out, opening: `{"clusters":[`}, list{out: out, opening: `"findings":[`}
		for _, status := range statuses {
			clusters.add(status)
		}
		clusters.close("],\n")
		for _, status := range statuses {
			for _, f := range status.Findings {
				findings.add(f)
			}
		}
		findings.close("]}\n")
		return out.Flush()
	}
	for i, status := range statuses {
		if i > 0 {
			_, _ = fmt.Fprintln(out)
		}
		textPrinter{out, colour}.printStatus(status)
	}
	return out.Flush()
}

func (p textPrinter) printStatus(s *Status) {
	style := bold
	if s.IsInTrouble() {
		style = red
	}
	_, _ = fmt.Fprintln(p.out, p.paint(style, s.Headline()))
	if len(s.Members) > 0 {
		table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "\nMEMBER\tROLE\tZXID\tZNODES\tVOTERS\tCLIENTS\tDATA\tZOOKEEPER\tJAVA\tNODE\tZONE")
		for _, m := range s.Members {
			_, _ = fmt.Fprintln(table, strings.Join(m.cells(), "\t"))
		}
		_ = table.Flush()
	}
	for _, m := range s.Members {
		if m.Reason != "" {
			_, _ = fmt.Fprintln(p.out, plaintext.LogLine(m.Name+": "+m.Reason))
		}
	}
	if len(s.Findings) > 0 {
		_, _ = fmt.Fprintln(p.out)
	}
	for _, f := range s.Findings {
		p.print(f)
	}
}

func (m Member) cells() []string {
	number := func(n *int) string {
		if n == nil {
			return ""
		}
		return strconv.Itoa(*n)
	}
	var voters []string
	for _, id := range m.Voters {
		voters = append(voters, strconv.Itoa(id))
	}
	size := ""
	if m.DataBytes > 0 {
		size = plaintext.Bytes(m.DataBytes)
	}
	cells := []string{
		m.Name, string(m.Role), m.Zxid, number(m.Znodes), strings.Join(voters, ","), number(m.Clients), size,
		m.ZooKeeper, m.Java, m.Node, m.Zone,
	}
	for i, cell := range cells {
		cells[i] = cmp.Or(plaintext.LogLine(cell), "-")
	}
	return cells
}
