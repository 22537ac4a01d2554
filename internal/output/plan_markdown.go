package output

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// GitHub refuses a comment of more than 65,536 characters.
const longestComment = 60_000

// printMarkdown leaves out what does not fit in a comment. Diffs go first.
func (all Plans) printMarkdown(out *bufio.Writer) {
	var plans, diffs, findings []string
	for _, plan := range all.Plans {
		if plan.isWorthShowing() {
			plans = append(plans, plan.markdown())
		}
		if plan.Diff != "" {
			diffs = append(diffs, plan.markdownDiff())
		}
	}
	for _, f := range all.Findings {
		findings = append(findings, f.markdown())
	}
	if len(findings) > 0 {
		findings[0] = "\n### Findings\n\n| Severity | Where | Field | Finding | Rule |\n|---|---|---|---|---|\n" + findings[0]
	}
	head := fmt.Sprintf("## ZooKeeper\n\n**%s.** %s.\n", all.summary(), markdownText(all.Checked))
	sections := slices.Concat([]string{head}, plans, findings, diffs)
	size := 0
	for i, section := range sections {
		size += len(section)
		if size > longestComment {
			_, _ = fmt.Fprintf(out, "\n%s did not fit: `-o text` has all.\n", count(len(sections)-i, "more part"))
			return
		}
		_, _ = out.WriteString(section)
	}
}

func (p Plan) markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n### %s: %s\n\nIn %s.\n", markdownCode(p.subject()), p.verdict(), markdownCode(p.File))
	if len(p.Effects) > 0 {
		text.WriteString("\n| Effect | Field | What happens |\n|---|---|---|\n")
	}
	for _, e := range p.Effects {
		name := string(e.Type)
		if _, isGrave := effectStyles[e.Type]; isGrave {
			name = "**" + name + "**"
		}
		text.WriteString(markdownRow(name, markdownCode(e.Field), markdownText(e.Message)))
	}
	for _, note := range p.Notes {
		text.WriteString("\nNote: " + markdownText(note) + ".\n")
	}
	return text.String()
}

func (p Plan) markdownDiff() string {
	fence := "``" + fenceFor(p.Diff)
	return fmt.Sprintf("\n<details><summary>\n\nThe children of %s\n\n</summary>\n\n%sdiff\n%s%[2]s\n\n</details>\n",
		markdownCode(p.subject()), fence, p.Diff)
}

func (f Finding) markdown() string {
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

// An empty comment keeps GitHub from making a mention or a link of what is around it.
var markdownEscapes = strings.NewReplacer(
	`\`, "&#92;", "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`, "&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@<!-- -->", "#", "#<!-- -->", "://", ":<!-- -->//", "www.", "www<!-- -->.",
)

func markdownText(text string) string { return markdownEscapes.Replace(plaintext.Line(text)) }

func markdownCode(text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + plaintext.Line(text) + fence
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
