package output

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Markdown is a format for plans only.
const Markdown Format = "markdown"

// Action is what applying a manifest does to its cluster as an object.
type Action string

// The actions, as reports spell them.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	None   Action = "none"
)

// Plan is what would happen to one cluster. Kind and Name are those of the manifest, which may be a SolrCloud.
type Plan struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	File      string `json:"file"`
	Action    Action `json:"action"`
	// Tool is the one whose way of merging the plan follows, if it is known.
	Tool string `json:"tool,omitzero"`
	// Denied is set if the edit would be refused. The effects then say what it would do if it were admitted.
	Denied  bool     `json:"denied"`
	Effects []Effect `json:"effects"`
	Notes   []string `json:"notes,omitempty"`
	// Diff is a unified diff of the children.
	Diff string `json:"diff,omitzero"`
}

// Effect is an operator.Effect in the terms of the user's manifest.
type Effect struct {
	Type    operator.EffectType `json:"type"`
	Field   string              `json:"field"`
	Line    int                 `json:"line,omitzero"`
	Message string              `json:"message"`
	Objects []string            `json:"objects"`
}

func (p Plan) subject() string {
	return strings.TrimSpace(p.Kind + " " + strings.TrimPrefix(p.Namespace+"/"+p.Name, "/"))
}

func (p Plan) verdict() string {
	verdict := string(p.Action)
	if p.Tool != "" {
		verdict += " by " + p.Tool
	}
	if p.Denied {
		verdict += ", which is denied"
	}
	return verdict
}

// isWorthShowing is false for a plan with nothing to say beyond its count in the summary.
func (p Plan) isWorthShowing() bool { return p.Action != None || len(p.Notes) > 0 }

// Plans is the whole answer of the plan command.
type Plans struct {
	Plans    []Plan
	Findings []Finding
	// Checked is the summary of the findings.
	Checked    string
	Unrendered []Unrendered
}

// Unknown returns the sources whose changes the plans may lack.
func (all Plans) Unknown() []Unrendered {
	return slices.DeleteFunc(slices.Clone(all.Unrendered), func(u Unrendered) bool { return !u.MayHaveChanged })
}

func (all Plans) summary() string {
	counts, tools := map[Action]int{}, sets.New[string]()
	for _, plan := range all.Plans {
		counts[plan.Action]++
		tools.Insert(plan.Tool)
	}
	var parts []string
	unknown := len(all.Unknown())
	if unknown > 0 {
		parts = append(parts, "incomplete, since "+plaintext.Count(unknown, "source")+" that may have changed could not be rendered")
	}
	for _, action := range []Action{Create, Update, Delete, None} {
		// A zero would claim what is not known.
		if counts[action] > 0 || unknown == 0 {
			parts = append(parts, fmt.Sprint(counts[action], " ", strings.Replace("to "+string(action), "to none", "unchanged", 1)))
		}
	}
	summary := "Plan: " + strings.Join(parts, ", ")
	if tools.Delete(""); len(tools) > 0 {
		summary += ", as applied by " + plaintext.List(sets.List(tools), len(tools))
	}
	return summary
}

// Print writes text, JSON or Markdown. colour applies to text.
func (all Plans) Print(to io.Writer, format Format, colour bool) error {
	out := bufio.NewWriter(to)
	switch format {
	case JSON:
		all.printJSON(out)
	case Markdown:
		all.printMarkdown(out)
	default:
		all.printText(textPrinter{out, colour})
	}
	return out.Flush()
}

func (all Plans) printJSON(out *bufio.Writer) {
	plans := list{out: out, opening: `{"plans":[`}
	for _, plan := range all.Plans {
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

var effectStyles = map[operator.EffectType]string{operator.DeleteDisks: red,
	operator.RemoveMembers: red, operator.Restart: yellow}

func (all Plans) printText(p textPrinter) {
	const widestType = len(operator.RemoveMembers)
	for _, plan := range all.Plans {
		if !plan.isWorthShowing() {
			continue
		}
		_, _ = fmt.Fprintf(p.out, "%s: %s: %s\n",
			plaintext.LogLine(plan.File), p.paint(bold, plaintext.LogLine(plan.subject())), plaintext.LogLine(plan.verdict()))
		for _, e := range plan.Effects {
			style, isGrave := effectStyles[e.Type]
			if !isGrave {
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

// Diff returns a unified diff of the children's YAML, which is empty if none changes. Either side may be nil.
func Diff(before, after *operator.Children) (string, error) {
	var names []string
	texts, mask := map[string]*[2][]string{}, redact.Mask{}
	for side, children := range []*operator.Children{before, after} {
		if children == nil {
			continue
		}
		for _, child := range children.All() {
			name := child.Kind + "/" + plaintext.LogLine(child.Object.GetName())
			if !slices.Contains(names, name) {
				names, texts[name] = append(names, name), new([2][]string)
			}
			lines, err := linesOf(child, children, mask)
			if err != nil {
				return "", err
			}
			texts[name][side] = lines
		}
	}
	var diff strings.Builder
	for _, name := range names {
		const context = 3
		unified := difflib.UnifiedDiff{A: texts[name][0], B: texts[name][1], FromFile: "before/" +
			name, ToFile: "after/" + name, Context: context}
		if err := difflib.WriteUnifiedDiff(&diff, unified); err != nil {
			return "", err
		}
	}
	return diff.String(), nil
}

func linesOf(child operator.Child, all *operator.Children, mask redact.Mask) (lines []string, err error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(child.Object)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	delete(fields, "data")
	fields = mask.Object(fields)
	if child.Object == all.ConfigMap {
		// The ConfigMap's files are the operator's own text, except for these entries of the user's.
		fields["data"] = all.WithConfig(mask.Entries(fieldpath.Parse("spec.config.additionalConfig"), all.AdditionalConfig))
	}
	text, err := yaml.Marshal(fields)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, plaintext.LogLine(strings.TrimSuffix(line, "\n"))+"\n")
	}
	return lines, err
}
