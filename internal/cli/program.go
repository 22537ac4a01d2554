package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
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

// typed returns the command as a user types it: the plugin kubectl-a-b_c is run as "kubectl a b-c".
func (p programName) typed() string {
	if strings.HasPrefix(string(p), "kubectl-") {
		return strings.NewReplacer("-", " ", "_", "-").Replace(string(p))
	}
	return string(p)
}

func (p programName) inText(text string) string {
	if p == writtenName {
		return text
	}
	var pairs []string
	// The text before "webhook" shows whether it is the command or the ordinary word.
	for _, before := range []string{"  ", `"`, "(", "| ", "& ", "run: "} {
		pairs = append(pairs, before+string(writtenName)+" ", before+p.typed()+" ")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// name puts the program's name into the usage, the help and the completion scripts.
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

// release is set by the linker in "make dist" and "make image".
var release string

func moduleVersion(path string) string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == path {
				return module.Version
			}
		}
	}
	return "unknown"
}

func ownVersion() string {
	return cmp.Or(release, moduleVersion("github.com/zookeeper-webhook/zookeeper-webhook"))
}

// versionText is what both "version" and --version print.
func versionText() string {
	return fmt.Sprintf("zookeeper-webhook %s (%s, %s/%s)\noperator %s\nKubernetes %s to %s\n",
		ownVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH,
		moduleVersion("github.com/pravega/zookeeper-operator"),
		children.OldestKubernetes, children.NewestKubernetes)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the supported operator and Kubernetes versions",
		Example: "  webhook version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { cmd.Print(versionText()) },
	}
}
