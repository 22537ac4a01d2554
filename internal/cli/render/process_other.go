//go:build !linux

package render

// Only Linux can limit the memory of another process.
func limitMemory(int) {}
