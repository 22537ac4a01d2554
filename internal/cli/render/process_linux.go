package render

import "golang.org/x/sys/unix"

func limitMemory(pid int) {
	// This fails only if the process has ended, or has a lower limit already.
	_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: maxMemory, Max: maxMemory}, nil)
}
