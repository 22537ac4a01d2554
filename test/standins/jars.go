package standins

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const copyDependencies = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"

// Jars returns the folder with the jars of the image's ZooKeeper, which Maven fetches on first use. Its subfolder "server"
// has those of a server, and "client" those that the release declares for a program such as zu.
func (i Image) Jars(ctx context.Context) (string, error) {
	dir := filepath.Join(controlplane.Root(), "bin", "zookeeper", i.ZooKeeper)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	unfinished := dir + ".new"
	for folder, profiles := range map[string]string{"client": "!server", "server": "server," + i.ZooKeeper} {
		maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--activate-profiles", profiles,
			"--file", filepath.Join(controlplane.Root(), "test", "standins", "pom.xml"), copyDependencies, "-DincludeScope=runtime",
			"-Dzookeeper="+i.ZooKeeper, "-DoutputDirectory="+filepath.Join(unfinished, folder))
		if output, err := maven.CombinedOutput(); err != nil {
			return "", fmt.Errorf("fetching ZooKeeper %s with Maven: %w\n%s", i.ZooKeeper, err, output)
		}
	}
	return dir, os.Rename(unfinished, dir)
}
