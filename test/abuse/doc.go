// Package abuse holds the built webhook to its limits of time and memory. Its
// tests are for Linux, where a process's peak memory can be read.
//
// Ordinary requests must succeed meanwhile, and memory must stay below 256 MiB. In TestSoak memory rises at first, because each round
// names a new cluster and client-go remembers the last 4,096 Events, which take 7.5 MiB.
package abuse
