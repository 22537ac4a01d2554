package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// programName is the file that was run, without ".exe". Help and hints are written with "webhook", and shown with this.
type programName string

const writtenName programName = "webhook"

var program = writtenName

func programAt(path string) programName {
	if path == "" {
		return writtenName
	}
	name := filepath.Base(path)
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".exe") {
		name = strings.TrimSuffix(name, extension)
	}
	return programName(name)
}

// typed is what a user types. kubectl finds "kubectl a b-c" as kubectl-a-b_c.
func (p programName) typed() string {
	if strings.HasPrefix(string(p), "kubectl-") {
		return strings.NewReplacer("-", " ", "_", "-").Replace(string(p))
	}
	return string(p)
}

func (p programName) inText(text string) string {
	var pairs []string
	// What stands before the word tells the command from the noun.
	for _, before := range []string{"  ", `"`, "(", "| ", "& ", "run: "} {
		pairs = append(pairs, before+string(writtenName)+" ", before+p.typed()+" ")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// name puts it in the usage, the help and the completion scripts.
func (p programName) name(root *cobra.Command) {
	root.Use = string(p)
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: p.typed()}
	p.rewriteHelp(root)
}

func (p programName) rewriteHelp(cmd *cobra.Command) {
	cmd.Long, cmd.Example = p.inText(cmd.Long), p.inText(cmd.Example)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage = p.inText(flag.Usage) })
	for _, child := range cmd.Commands() {
		p.rewriteHelp(child)
	}
}
