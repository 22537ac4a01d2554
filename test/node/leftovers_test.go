//go:build node

package node

import (
	"regexp"
	"testing"
	"time"
)

func TestAClusterCreatedOverItsOldClaims(t *testing.T) {
	t.Parallel()
	fragments := []string{quickProbes, replicas(3), "spec: {pod: {env: [{name: JVMFLAGS, value: -Xms512m}]}}"}
	e := formed(t, fragments...)
	e.kubectl("delete", "zk", e.name)
	check(t, e.await("the pods to go", func() bool { return len(e.pods()) == 0 }))

	file := e.manifestFile(fragments...)
	said := mustRunTool(t, "webhook", "check", "--live", "--namespace="+namespace, file)
	warning := regexp.MustCompile(`.*\[claims-inherited\]`).FindString(said)
	e.kubectl("create", "-f", file)
	e.mustWork()
	// The operator looks every 30 s.
	time.Sleep(40 * time.Second)
	if e.cluster().Status.MetaRootCreated {
		t.Fatal("the status is not stuck")
	}

	if output, err := e.paste(warning); err != nil {
		t.Fatal(err, output)
	}
	// After many failed reconciles the operator backs off.
	e.patience *= 3
	check(t, e.await("the status to be complete", func() bool {
		status := e.cluster().Status
		return status.MetaRootCreated && status.IsClusterInReadyState() && status.CurrentVersion != ""
	}))
	e.mustWork()
}
