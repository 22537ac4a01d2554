package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// Markdown is a format for plans only.
const Markdown Format = "markdown"

func subjectOf(p check.Plan) string { return strings.TrimSpace(p.Kind + " " + p.Subject()) }

func verdictOf(p check.Plan) string {
	verdict := string(p.Action)
	if p.Tool != "" {
		verdict += " by " + p.Tool
	}
	if p.Denied {
		verdict += ", which is denied"
	}
	if p.IsAccepted {
		verdict += " (accepted)"
	}
	return verdict
}

// isWorthShowing is false for a plan with nothing to say beyond its count in the summary.
func isWorthShowing(p check.Plan) bool { return p.Action != check.None || len(p.Notes) > 0 }

// Plans is the answer of the plan command, with the summary of its findings.
type Plans struct {
	check.Plans
	Checked string
	// AcceptHint says how to accept the effects, if the plan fails a --fail-on check.
	AcceptHint string
}

func (all Plans) summary() string {
	counts, tools := map[check.Action]int{}, sets.New[string]()
	for _, plan := range all.Plans.Plans {
		counts[plan.Action]++
		tools.Insert(plan.Tool)
	}
	var parts []string
	unknown := len(all.Unknown())
	if unknown > 0 {
		parts = append(parts, "incomplete, since "+plaintext.Count(unknown, "source")+" that may have changed could not be rendered")
	}
	for _, action := range []check.Action{check.Create, check.Update, check.Delete, check.None} {
		// A count of zero would be misleading while some changes are unknown.
		if counts[action] > 0 || unknown == 0 {
			parts = append(parts, fmt.Sprint(counts[action], " ", strings.Replace("to "+string(action), "to none", "unchanged", 1)))
		}
	}
	summary := "Plan: " + strings.Join(parts, ", ")
	if all.UnchangedTargets > 0 {
		summary += ", and " + plaintext.Count(all.UnchangedTargets, "target") + " with unchanged inputs"
	}
	if tools.Delete(""); len(tools) > 0 {
		summary += ", as applied by " + plaintext.List(sets.List(tools), len(tools))
	}
	return summary
}

// Print writes text, JSON, Markdown or workflow commands. colour applies to text.
func (all Plans) Print(to io.Writer, format Format, colour bool) error {
	out := bufio.NewWriter(to)
	switch format {
	case JSON:
		all.printJSON(out)
	case Markdown:
		all.printMarkdown(out)
	case GitHub:
		all.printGitHub(githubPrinter{out})
	default:
		all.printText(textPrinter{out, colour})
	}
	return out.Flush()
}

func (all Plans) printJSON(out *bufio.Writer) {
	plans := list{out: out, opening: `{"plans":[`}
	for _, plan := range all.Plans.Plans {
		plans.add(plan)
	}
	plans.close("],\n")
	findings := list{out: out, opening: `"findings":[`}
	for _, finding := range all.Findings {
		findings.add(finding)
	}
	findings.close("]")
	findings.closeWith(all.Unrendered)
}

// printGitHub makes a warning of each serious effect and of each change that is not known, and a notice of any other effect.
func (all Plans) printGitHub(p githubPrinter) {
	for _, plan := range all.Plans.Plans {
		for _, e := range plan.Effects {
			level := "notice"
			if _, isSerious := effectStyles[e.Type]; isSerious {
				level = "warning"
			}
			p.annotate(level, check.Finding{File: plan.File, Line: e.Line, Column: 1, Rule: string(e.Type), Field: e.Field, Message: subjectOf(plan) + ": " + e.Message})
		}
		for _, note := range plan.Notes {
			p.annotate("notice", check.Finding{File: plan.File, Rule: "plan", Message: subjectOf(plan) + ": " + note})
		}
	}
	for _, u := range all.Unknown() {
		p.annotate("warning", check.Finding{File: u.File, Line: u.Line, Column: 1, Rule: "incomplete", Field: u.Name, Message: u.Reason})
	}
	for _, finding := range all.Findings {
		p.print(finding)
	}
	p.finish(plaintext.LogLine(all.summary()) + "\n" + all.Checked)
}

var effectStyles = map[operator.EffectType]string{operator.DeleteDisks: red,
	operator.RemoveMembers: red, operator.Restart: yellow}

func (all Plans) printText(p textPrinter) {
	const widestType = len(operator.RemoveMembers)
	for _, plan := range all.Plans.Plans {
		if !isWorthShowing(plan) {
			continue
		}
		_, _ = fmt.Fprintf(p.out, "%s: %s: %s\n",
			plaintext.LogLine(plan.File), p.paint(bold, plaintext.LogLine(subjectOf(plan))), plaintext.LogLine(verdictOf(plan)))
		for _, e := range plan.Effects {
			style, isSerious := effectStyles[e.Type]
			if !isSerious {
				style = bold
			}
			_, _ = fmt.Fprintf(p.out, "  %s  %s\n",
				p.paint(style, fmt.Sprintf("%-*s", widestType, e.Type)), plaintext.LogLine(e.Field+": "+e.Message))
		}
		for _, note := range plan.Notes {
			_, _ = fmt.Fprintf(p.out, "  %-*s  %s\n", widestType, "note", plaintext.LogLine(note))
		}
		_, _ = fmt.Fprintln(p.out, plan.Diff)
	}
	for _, finding := range all.Findings {
		p.print(finding)
	}
	p.finish(plaintext.LogLine(all.summary()) + "\n" + all.Checked)
}

// AcceptHint says how to accept the named clusters and sources. hasBase adds the alternative of a commit trailer.
func AcceptHint(names []string, hasBase bool) string {
	var flags, trailers []string
	for _, name := range names[:min(len(names), maxNamed)] {
		flags = append(flags, "--accept "+plaintext.ShellWord(name))
		trailers = append(trailers, `"`+source.AcceptTrailer+": "+name+`"`)
	}
	text := "if this is intended, pass " + strings.Join(flags, " ")
	if hasBase {
		text += ", or end a commit message with " + strings.Join(trailers, " and ")
	}
	return text
}
