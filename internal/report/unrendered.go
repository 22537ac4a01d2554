package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

func labelOf(u source.Unrendered) string {
	label := u.File
	if u.Line > 0 {
		label += fmt.Sprint(":", u.Line)
	}
	if u.IsAccepted {
		label += " (accepted)"
	}
	return strings.TrimPrefix(u.Name+" in "+label, " in ")
}

// maxNamed is how many sources or clusters one message names.
const maxNamed = 20

// describeUnrendered names each source once, and gives each reason once.
func describeUnrendered(all []source.Unrendered) (lines []string) {
	var reasons []string
	labels := map[string][]string{}
	for _, u := range all {
		if labels[u.Reason] == nil {
			reasons = append(reasons, u.Reason)
		}
		if !slices.Contains(labels[u.Reason], labelOf(u)) {
			labels[u.Reason] = append(labels[u.Reason], labelOf(u))
		}
	}
	for _, reason := range reasons {
		named := strings.Join(labels[reason][:min(len(labels[reason]), maxNamed)], ", ")
		if more := len(labels[reason]) - maxNamed; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, "cannot render "+named+": "+reason)
	}
	return lines
}

// Notes say what the output leaves out, and how to get it. They belong on standard error, whatever the format.
func (r *Report) Notes() []string {
	notes := describeUnrendered(r.Unrendered)
	if r.sarif != nil && r.sarif.leftOut() > 0 {
		notes = append(notes, r.sarif.overflowNote())
	}
	return notes
}
