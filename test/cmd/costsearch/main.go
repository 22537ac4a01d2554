//go:build unix

// Command costsearch looks for the request that costs the webhook most. It tries the known
// costly ones, and then climbs from random specs towards more CPU, without the cluster checks. It fails if a request
// takes five times the CPU of the largest valid spec.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

// No request may cost more than this many times the largest valid spec.
const limit = 5

func main() {
	length := flag.Duration("time", 2*time.Minute, "how long to search")
	seed := flag.Uint64("seed", 1, "seed of the search")
	flag.Parse()
	// These are the server's own settings, on the one core that the chart allows.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(144 << 20)

	m := newMeter()
	fmt.Printf("The largest valid spec takes %s of CPU.\n", m.yardstick)
	fmt.Print("Each ratio is that of the costliest of a create and an update, in either phase.\n\n")
	var results []result
	for name, request := range fixtures.Costly() {
		results = append(results, result{name, m.confirmedRatio(request)})
	}
	worst := show("Known", results)
	found, tries := search(m, rand.New(rand.NewPCG(*seed, 0)), time.Now().Add(*length))
	worst = max(worst, show(fmt.Sprintf("Found in %d tries", tries), found))
	fmt.Printf("The costliest takes %.1f times the CPU, and the limit is %d.\n", worst, limit)
	if worst > limit {
		os.Exit(1)
	}
}

type result struct {
	name  string
	ratio float64
}

func show(title string, results []result) (worst float64) {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(b.ratio, a.ratio) })
	fmt.Println(title + ":")
	for _, r := range results {
		fmt.Printf("%6.1f  %s\n", r.ratio, r.name)
		worst = max(worst, r.ratio)
	}
	fmt.Println()
	return worst
}
