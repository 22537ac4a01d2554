package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// limitMemory suits the collector to a small heap under a 256 MiB limit. Go's own variables override it.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(144 << 20)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// Beside the pages of the binary, this leaves a command under 256 MiB.
const usualMemory = 160 << 20

// paceCollector suits the collector to a command that makes much garbage and keeps little. Go's own variables override it.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		followLiveHeap()
	}
})

// followLiveHeap sets the limit anew after each collection, since an input that needs more would crawl under a fixed one.
func followLiveHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(usualMemory, int64(live[0].Value.Uint64())*3/2))
	// The next collection finds this unreachable.
	runtime.AddCleanup(new(*byte), func(struct{}) { followLiveHeap() }, struct{}{})
}
