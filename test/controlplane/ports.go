package controlplane

import (
	"errors"
	"net"
	"os"
	"strconv"
	"sync/atomic"
)

// These ports lie below the range from which the kernel picks. So between our choice of a port and a process's use of
// it, no test that runs in parallel can get it by chance.
const firstPort, portCount = 20000, 12000

var portsTried atomic.Int64

// FreePorts returns ports that nothing listens on, and that this process has not handed out before.
func FreePorts(count int) (ports []string, err error) {
	for range portCount {
		// Each process starts elsewhere in the range.
		port := strconv.FormatInt(firstPort+(int64(os.Getpid())*997+portsTried.Add(1))%portCount, 10)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
		if len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("no port is free on loopback")
}
