package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

// addChoice registers a flag whose default is what value holds.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	flag := choice[T]{value: value}
	for _, option := range allowed {
		flag.allowed = append(flag.allowed, string(option))
	}
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(flag.allowed, ", "))
	completeWith(cmd, name, flag.allowed)
}

func completeWith(cmd *cobra.Command, flag string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice[T]) String() string { return string(*c.value) }

func (choice[T]) Type() string { return "string" }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(text)
	return nil
}

// namespaceList is a repeatable flag with the names of namespaces.
type namespaceList []string

const checkedFlag = "cluster-checks-in"

func (l *namespaceList) registerForChecks(cmd *cobra.Command) {
	cmd.Flags().Var(l, checkedFlag, "read the objects around a cluster only in these namespaces (default all)")
}

func (l *namespaceList) String() string { return strings.Join(*l, ",") }

func (*namespaceList) Type() string { return "namespaces" }

func (l *namespaceList) Set(text string) error {
	for name := range api.AnnotationEntries(text) {
		if problems := apivalidation.ValidateNamespaceName(name, false); len(problems) > 0 {
			return fmt.Errorf("%q is not the name of a namespace", name)
		}
		*l = append(*l, name)
	}
	return nil
}

// reportFlags say how findings are printed, and which of them fail the command.
type reportFlags struct {
	format report.Format
	failOn validation.Severity
}

func (f *reportFlags) register(cmd *cobra.Command) {
	f.format, f.failOn = report.Text, validation.Deny
	addChoice(cmd, &f.format, "output", "o", "output format", report.Text, report.JSON, report.SARIF, report.GitHub)
	addChoice(cmd, &f.failOn, "fail-on", "", "lowest severity that gives exit status 1", validation.Deny, validation.Warn)
}

func (f *reportFlags) start(to io.Writer) *report.Report {
	return report.NewReport(to, f.format, registry.Rules(), wantsColour(to))
}

func wantsColour(to io.Writer) bool {
	return isTerminal(to) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isTerminal(to io.Writer) bool {
	file, isFile := to.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func (f *reportFlags) outcome(r *report.Report) error {
	switch {
	case r.Unreadable > 0:
		return errReported
	case r.Denied > 0, r.InstallIsDenied, r.Warnings > 0 && f.failOn == validation.Warn:
		return errDenied
	}
	return nil
}

// sayNotes skips an empty note.
func sayNotes(cmd *cobra.Command, notes ...string) {
	for _, note := range notes {
		if note != "" {
			say(cmd, "note: %s", note)
		}
	}
}
