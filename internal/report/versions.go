package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// PrintVersions prints a table of the versions of CRDs, followed by their hazards.
func PrintVersions(to io.Writer, all []crd.Versions) error {
	table := tabwriter.NewWriter(to, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tSERVED\tPREFERRED\tSTORAGE\tSTORED\tCONVERSION\tHAZARDS")
	var notes strings.Builder
	for _, v := range all {
		var hazards []string
		for _, hazard := range v.Hazards {
			hazards = append(hazards, hazard.ID)
			notes.WriteString("\n" + plaintext.Line(fmt.Sprintf("%s: %s [%s]", v.Name, hazard.Message, hazard.ID)))
		}
		cells := []string{
			v.Name, strings.Join(v.Served, ","), v.Preferred, v.Storage,
			strings.Join(v.Stored, ","), string(v.Conversion), strings.Join(hazards, ","),
		}
		for i := range cells {
			cells[i] = cmp.Or(plaintext.Line(cells[i]), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if notes.Len() > 0 {
		_, _ = fmt.Fprintln(table, notes.String())
	}
	return table.Flush()
}
