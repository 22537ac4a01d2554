// Package cli has the cobra commands: their flags, and the wiring behind them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

const (
	exitDenied = 1
	exitFailed = 2
)

// These errors set the exit status of a command that has already printed the reason.
var (
	errDenied   = errors.New("denied")
	errReported = errors.New("failed")
)

// Main runs the process's command line, and returns its exit status.
func Main() int {
	program = programAt(os.Args[0])
	return run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDenied):
		return exitDenied
	case !errors.Is(err, errReported):
		printError(stderr, err)
	}
	return exitFailed
}

func printError(to io.Writer, err error) {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(program.inText(err.Error()), "\t", "  ")), "\n")
	for i := range lines {
		lines[i] = plaintext.LogLine(lines[i])
	}
	_, _ = fmt.Fprintln(to, "error:", strings.Join(lines, "\n  "))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "webhook",
		Short: "Default, validate and convert ZookeeperClusters",
		Long: `Default, validate and convert the ZookeeperClusters of the Pravega ZooKeeper
operator, as a webhook in the cluster or on files before they get there.

Exit status: 0 if all is well, 1 if something was denied, 2 if the command failed.`,
		Example: `  webhook check manifests/
  webhook audit -A
  webhook status -A
  webhook serve --local`,
		Version:          versionText(),
		PersistentPreRun: func(*cobra.Command, []string) { discardLogs() },
		SilenceUsage:     true,
		SilenceErrors:    true,
	}
	root.SetVersionTemplate("{{.Version}}")
	// Left to cobra, this would also take -v, which kubectl's users expect to mean verbosity.
	root.Flags().Bool("version", false, "print the version, and the supported operator and Kubernetes versions")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see \"%s --help\")", err, cmd.CommandPath())
	})
	root.AddCommand(
		newServeCommand(), newCheckCommand(), newPlanCommand(), newDefaultCommand(), newConvertCommand(), newAuditCommand(),
		newStatusCommand(), newInstallCheckCommand(),
		newVersionsCommand(), newCRDCommand(), newMigrateCommand(), newUninstallCheckCommand(),
		newSchemaCommand(), newRulesCommand(), newVersionCommand(), newKustomizeCommand(),
	)
	listKubectlFlagsApart(root)
	program.name(root)
	return root
}

// say prints a line for the user beside a command's real output.
func say(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(plaintext.LogLine(program.inText(fmt.Sprintf(format, args...))))
}
