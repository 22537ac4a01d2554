package report

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Rank makes the report hold back its findings, and print them at the end: by rule, worst first, with a summary. Call
// it before the first Add.
func (r *Report) Rank() {
	r.printer = &ranking{printer: r.printer, out: r.out, groups: map[groupKey]*group{}}
}

type ranking struct {
	printer
	out    *bufio.Writer
	groups map[groupKey]*group
}

// groupKey separates the findings of one rule by severity, and by whether their denial was downgraded.
type groupKey struct {
	Rule         string               `json:"rule"`
	Severity     validation.Severity  `json:"severity"`
	DowngradedBy validation.Downgrade `json:"liftedBy,omitzero"`
	InTrouble    bool                 `json:"inTrouble,omitzero"`
}

type group struct {
	groupKey
	Clusters int `json:"clusters"`
	findings []check.Finding
	examples []string
}

const maxExamples = 3

func (r *ranking) print(f check.Finding) {
	key := groupKey{f.Rule, f.Severity, f.DowngradedBy, f.InTrouble}
	if r.groups[key] == nil {
		r.groups[key] = &group{groupKey: key}
	}
	g := r.groups[key]
	// A cluster's findings come together.
	if len(g.findings) == 0 || g.findings[len(g.findings)-1].Subject() != f.Subject() {
		if g.Clusters++; g.Clusters <= maxExamples {
			g.examples = append(g.examples, f.Subject())
		}
	}
	g.findings = append(g.findings, f)
}

// rankAndLabel says how bad a group is, as a rank and in words.
func (k groupKey) rankAndLabel() (rank int, words string) {
	switch {
	case k.InTrouble && k.Severity == validation.Deny:
		return 0, "deny, in trouble now"
	case k.Severity == validation.Deny:
		return 1, "deny"
	case k.DowngradedBy != "":
		return 2, "warn, downgraded by " + string(k.DowngradedBy)
	case k.InTrouble:
		return 3, "warn, in trouble now"
	}
	return 4, "warn"
}

func worstFirst(a, b *group) int {
	rankA, wordsA := a.rankAndLabel()
	rankB, wordsB := b.rankAndLabel()
	return cmp.Or(rankA-rankB, b.Clusters-a.Clusters, strings.Compare(a.Rule, b.Rule), strings.Compare(wordsA, wordsB))
}

func (r *ranking) finish(summary string) {
	groups := slices.SortedFunc(maps.Values(r.groups), worstFirst)
	if len(groups) > 0 {
		switch printer := r.printer.(type) {
		case textPrinter:
			r.printTable(groups)
		case *jsonPrinter:
			printer.rules = groups
		}
	}
	for _, g := range groups {
		for _, f := range g.findings {
			r.printer.print(f)
		}
	}
	r.printer.finish(summary)
}

func (r *ranking) printTable(groups []*group) {
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RULE\tSEVERITY\tCLUSTERS\tSUCH AS")
	for _, g := range groups {
		_, words := g.rankAndLabel()
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\n",
			g.Rule, words, g.Clusters, plaintext.LogLine(strings.Join(g.examples, ", ")))
	}
	_, _ = fmt.Fprintln(table)
	_ = table.Flush()
}
