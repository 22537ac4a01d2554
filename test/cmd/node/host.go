//go:build node && linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// hostFiles are the mounts, routes and settings that a kubelet, kube-proxy or a network plugin changes when it is not confined.
var hostFiles = []string{
	"/proc/self/mountinfo", "/proc/net/route", "/proc/net/ip_tables_names",
	"/proc/sys/kernel/hostname", "/proc/sys/kernel/panic", "/proc/sys/kernel/panic_on_oops",
	"/proc/sys/kernel/keys/root_maxkeys", "/proc/sys/vm/overcommit_memory", "/proc/sys/vm/panic_on_oom",
	"/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/ipv4/conf/all/route_localnet",
	"/proc/sys/net/bridge/bridge-nf-call-iptables", "/proc/sys/net/netfilter/nf_conntrack_max",
	"/sys/module/nf_conntrack/parameters/hashsize",
}

// hostState holds lines of text by what they describe.
type hostState map[string][]string

func observeHost() (hostState, error) {
	state := hostState{}
	for _, path := range hostFiles {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		state[path] = strings.Split(string(content), "\n")
	}
	links, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		state["links"] = append(state["links"], link.Name)
	}
	parents, err := ownCgroups()
	if err != nil {
		return nil, err
	}
	for _, parent := range parents {
		for _, name := range []string{cgroupName(), "kubepods"} {
			if folder := filepath.Join(parent, name); isPresent(folder) {
				state["cgroups"] = append(state["cgroups"], folder)
			}
		}
	}
	return state, nil
}

func checkHostUnchanged(before hostState, pidNamespace string) error {
	after, err := observeHost()
	if err != nil {
		return err
	}
	processes, err := filepath.Glob("/proc/[0-9]*/ns/pid")
	if err != nil {
		return err
	}
	for _, process := range processes {
		namespace, err := os.Readlink(process)
		if err == nil && namespace == pidNamespace {
			after["processes"] = append(after["processes"], process)
		}
	}
	if difference := cmp.Diff(before, after); difference != "" {
		return fmt.Errorf("the host has changed (-before +after):\n%s", difference)
	}
	fmt.Println("The node is gone. The host has its old mounts, links, routes and sysctls, and none of the node's cgroups or processes.")
	return nil
}
