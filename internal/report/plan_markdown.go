package report

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// GitHub refuses a comment of more than 65,536 characters.
const maxComment = 60_000

// printMarkdown prints the most serious plans first. If the text is too long for a comment, it drops the diffs, then
// routine plans, then findings.
func (all Plans) printMarkdown(out *bufio.Writer) {
	var serious, routine, diffs, findings []string
	for _, plan := range slices.SortedStableFunc(slices.Values(all.Plans.Plans), func(a, b check.Plan) int { return rankOf(a) - rankOf(b) }) {
		switch {
		case rankOf(plan) < slices.Index(operator.EffectTypes(), operator.AddMembers):
			serious = append(serious, planInMarkdown(plan))
		case isWorthShowing(plan):
			routine = append(routine, planInMarkdown(plan))
		}
		if plan.Diff != "" {
			diffs = append(diffs, diffInMarkdown(plan))
		}
	}
	for _, severity := range []validation.Severity{validation.Deny, validation.Warn} {
		for _, f := range all.Findings {
			if f.Severity == severity {
				findings = append(findings, findingInMarkdown(f))
			}
		}
	}
	if len(findings) > 0 {
		findings[0] = "\n### Findings\n\n| Severity | Where | Field | Finding | Rule |\n|---|---|---|---|---|\n" + findings[0]
	}
	head := []string{fmt.Sprintf("## ZooKeeper\n\n**%s.** %s.\n%s", markdownText(all.summary()), markdownText(all.Checked), all.markdownLosses())}
	for _, note := range append([]string{all.AcceptHint}, all.Caveats...) {
		if note != "" {
			head = append(head, "\nNote: "+markdownText(note)+".\n")
		}
	}
	for _, line := range describeUnrendered(all.Unknown()) {
		serious = append(serious, "\n**Missing:** "+markdownText(line)+".\n")
	}
	sections := slices.Concat(head, serious, findings, routine, diffs)
	size := 0
	for i, section := range sections {
		size += len(section)
		if size > maxComment {
			_, _ = fmt.Fprintf(out, "\n%s did not fit: `-o text` prints everything.\n", plaintext.Count(len(sections)-i, "more part"))
			return
		}
		_, _ = out.WriteString(section)
	}
}

// rankOf orders plans by their most serious effect. A deletion comes first, since it may lose ephemeral data.
func rankOf(p check.Plan) int {
	if p.Action == check.Delete {
		return 0
	}
	types := operator.EffectTypes()
	rank := len(types)
	for _, e := range p.Effects {
		rank = min(rank, slices.Index(types, e.Type))
	}
	return rank
}

// markdownLosses counts the clusters that lose disks, so that the number shows even if their plans are cut.
func (all Plans) markdownLosses() string {
	losers := 0
	for _, plan := range all.Plans.Plans {
		if plan.Has(operator.DeleteDisks) {
			losers++
		}
	}
	if losers == 0 {
		return ""
	}
	return fmt.Sprintf("\n**This deletes disks of %s.**\n", plaintext.Count(losers, "cluster"))
}

func planInMarkdown(p check.Plan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n### %s: %s\n\nIn %s.\n", markdownCode(subjectOf(p)), markdownText(verdictOf(p)), markdownCode(p.File))
	if len(p.Effects) > 0 {
		text.WriteString("\n| Effect | Field | What happens |\n|---|---|---|\n")
	}
	for _, e := range p.Effects {
		name := string(e.Type)
		if _, isSerious := effectStyles[e.Type]; isSerious {
			name = "**" + name + "**"
		}
		text.WriteString(markdownRow(name, markdownCode(e.Field), markdownText(e.Message)))
	}
	for _, note := range p.Notes {
		text.WriteString("\nNote: " + markdownText(note) + ".\n")
	}
	return text.String()
}

func diffInMarkdown(p check.Plan) string {
	fence := "``" + fenceFor(p.Diff)
	return fmt.Sprintf("\n<details><summary>\n\nThe children of %s\n\n</summary>\n\n%sdiff\n%s%[2]s\n\n</details>\n",
		markdownCode(subjectOf(p)), fence, p.Diff)
}

func findingInMarkdown(f check.Finding) string {
	place := f.File
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return markdownRow(string(f.Severity), markdownCode(place), markdownCode(f.Field), markdownText(f.Message), markdownCode(f.Rule))
}

// A bar ends a cell even within code.
func markdownRow(cells ...string) string {
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// An empty HTML comment inside a word keeps GitHub from turning it into a mention or a link.
var markdownEscapes = strings.NewReplacer(
	`\`, "&#92;", "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`,
	"$", `\$`, "&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@<!-- -->", "#", "#<!-- -->", "://", ":<!-- -->//", "www.", "www<!-- -->.",
)

func markdownText(text string) string { return markdownEscapes.Replace(plaintext.LogLine(text)) }

func markdownCode(text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + plaintext.LogLine(text) + fence
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string) string {
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
