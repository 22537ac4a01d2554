package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// PrintStatuses prints text or JSON.
func PrintStatuses(to io.Writer, statuses []*fleet.Status, format Format, colour bool) error {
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

func (p textPrinter) printStatus(s *fleet.Status) {
	style := bold
	if s.IsInTrouble() {
		style = red
	}
	_, _ = fmt.Fprintln(p.out, p.paint(style, s.Headline()))
	if len(s.Members) > 0 {
		table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "\nMEMBER\tROLE\tZXID\tZNODES\tVOTERS\tCLIENTS\tDATA\tZOOKEEPER\tJAVA\tNODE\tZONE")
		for _, m := range s.Members {
			_, _ = fmt.Fprintln(table, strings.Join(cellsOf(m), "\t"))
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

func cellsOf(m fleet.Member) []string {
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
