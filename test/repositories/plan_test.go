package repositories

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

var repositories = flag.Int("repositories", 8, "how many random repositories to edit")

const editsEach = 6

// plan commits one set of files, puts the other in the work tree, and returns the exit status.
func plan(t *testing.T, old, now files) (status int, said string) {
	before, after := old.writeTo(t, t.TempDir()), now.writeTo(t, t.TempDir())
	command := exec.Command("sh", "-ec", `git init -q; git --work-tree="$1" add -A; git -c user.name=test -c user.email=test@example.com commit -qm old
		PATH=$(dirname "$2"):$PATH exec "$3" plan --base HEAD --fail-on delete-disks`, "sh", before, controlplane.Tool("helm"), controlplane.Tool("webhook"))
	command.Dir = after
	output, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(output)
}

func difference(old, now files) (text string) {
	all := maps.Clone(old)
	maps.Copy(all, now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if old[name] != now[name] {
			text += fmt.Sprintf("%s was\n%sand is\n%s", name, old[name], now[name])
		}
	}
	return text
}

func TestNoPlanPassesWhereFluxLosesADisk(t *testing.T) {
	var lossy, named, harmless, stopped atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d edits lose a disk, and the plan names a deletion for %d; of %d others that Flux can render, it stops %d",
			lossy.Load(), named.Load(), harmless.Load(), stopped.Load())
		if int(lossy.Load()) < *repositories/2 {
			t.Error("too few edits lose a disk to show anything")
		}
	})
	for seed := range *repositories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			old, running := randomRepository(r), map[string]*applied{}
			for _, site := range sites {
				running[site] = deploy(t, old, site)
			}
			for range editsEach {
				now, lost, isRendered := old.edited(r), []string{}, true
				if r.IntN(4) == 0 {
					now = now.edited(r)
				}
				for _, site := range sites {
					deployed := deploy(t, now, site)
					lost = append(lost, losses(running[site], deployed)...)
					deployed.each(func(o *applied) { isRendered = isRendered && !o.hasFailed })
				}
				switch status, said := plan(t, old, now); {
				case len(lost) > 0 && status == 0:
					t.Errorf("Flux loses disks of %v, and the plan passes:\n%s\n%s", lost, said, difference(old, now))
				case len(lost) > 0:
					if lossy.Add(1); strings.Contains(said, "  delete-disks ") {
						named.Add(1)
					}
				case isRendered:
					if harmless.Add(1); status != 0 {
						stopped.Add(1)
						t.Logf("the plan stops an edit that loses nothing:\n%s\n%s", said, difference(old, now))
					}
				}
				beside := old.editedBeside(r)
				if status, said := plan(t, old, beside); status != 0 {
					t.Errorf("an unrelated edit fails:\n%s\n%s", said, difference(old, beside))
				}
			}
		})
	}
}
