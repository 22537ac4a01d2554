package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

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
		Short:   "Print the build, and whose rules it applies",
		Example: "  webhook version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { cmd.Print(versionText()) },
	}
}
