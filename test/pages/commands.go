package pages

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Command is one line for a shell, with its continuations.
type Command struct {
	Place
	Text string
	// Output is what a console block shows after it.
	Output string
	// Inline says that it stands in a sentence or a table.
	Inline bool

	// These come from its mark.
	Status        int
	RunBy, NotRun string
}

var (
	program = regexp.MustCompile(`^([A-Z_]+=\S+ )*((bin/|\./|zookeeper-)?webhook|kubectl|helm|kustomize|kubeconform|make|go) \S`)
	// A line goes on after a backslash or an operator.
	continued = regexp.MustCompile(`(\\|\||&&)$`)
	hereStart = regexp.MustCompile(`<<-?\s*['"]?(\w+)`)
)

func startsWithProgram(line string) bool { return program.MatchString(line) }

func (b Block) commands() (commands []Command) {
	isScript := slices.Contains([]string{"sh", "bash", "shell"}, b.Language) || b.Language == "" && startsWithProgram(b.Text)
	if !isScript && b.Language != "console" {
		return nil
	}
	lines := strings.Split(strings.TrimSuffix(b.Text, "\n"), "\n")
	for at := 0; at < len(lines); at++ {
		line, prompted := strings.CutPrefix(lines[at], "$ ")
		switch {
		case isScript && (strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#")):
		case isScript || prompted:
			rest := continuation(line, lines[at+1:])
			text := strings.Join(append([]string{line}, rest...), "\n")
			commands = append(commands, Command{Place: Place{b.Heading, b.Line + at}, Text: text})
			at += len(rest)
		case len(commands) > 0:
			commands[len(commands)-1].Output += line + "\n"
		}
	}
	return commands
}

// continuation returns those of the following lines that belong to the first.
func continuation(first string, following []string) []string {
	count, last := 0, first
	for count < len(following) && continued.MatchString(last) {
		last = following[count]
		count++
	}
	if here := hereStart.FindStringSubmatch(last); here != nil {
		count += slices.Index(following[count:], here[1]) + 1
	}
	return following[:count]
}

var markForm = regexp.MustCompile(`(?s)^<!-- (?:exit ([\d ]+)|run by (Test\w+)|not run: (\S.*)) -->$`)

func mark(commands []Command, comment string) error {
	comment = strings.TrimSpace(comment)
	if !strings.HasPrefix(comment, "<!--") {
		return nil
	}
	parts := markForm.FindStringSubmatch(comment)
	if parts == nil {
		return fmt.Errorf(`%s is none of "exit STATUS", "run by TestName" and "not run: REASON"`, comment)
	}
	statuses := strings.Fields(parts[1])
	if len(statuses) > 1 && len(statuses) != len(commands) {
		return fmt.Errorf("%s is for %d commands", comment, len(commands))
	}
	for i := range commands {
		commands[i].RunBy, commands[i].NotRun = parts[2], parts[3]
		if len(statuses) == 0 {
			continue
		}
		status, err := strconv.Atoi(statuses[i%len(statuses)])
		if err != nil {
			return err
		}
		commands[i].Status = status
	}
	return nil
}

// Shows reports whether output holds what the page shows. Lines may be broken elsewhere, and "…" stands for anything.
func (c Command) Shows(output string) bool {
	rest := strings.Join(strings.Fields(output), " ")
	for part := range strings.SplitSeq(c.Output, "…") {
		var found bool
		_, rest, found = strings.Cut(rest, strings.Join(strings.Fields(part), " "))
		if !found {
			return false
		}
	}
	return true
}
