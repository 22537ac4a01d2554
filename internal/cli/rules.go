package cli

import (
	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func newRulesCommand() *cobra.Command {
	format := dataFormat("text")
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Example: `  webhook rules
  webhook rules disk-shrunk`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(registry.IDs(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			rules := registry.Rules()
			if len(args) > 0 {
				rule, err := registry.Lookup(args[0])
				if err != nil {
					return err
				}
				rules = []*validation.Rule{rule}
			}
			out := cmd.OutOrStdout()
			switch {
			case format == jsonFormat:
				return report.RulesAsJSON(out, rules)
			case format == "markdown":
				return report.RulesAsMarkdown(out, rules)
			case len(args) > 0:
				return report.ExplainRule(out, rules[0])
			default:
				return report.ListRules(out, rules)
			}
		},
	}
	addChoice(cmd, &format, "output", "o", "output format", "text", jsonFormat, "markdown")
	return cmd
}
