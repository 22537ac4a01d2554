//go:build node && linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownCgroups returns this process's folder in each hierarchy of cgroup v1.
func ownCgroups() ([]string, error) {
	table, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var folders []string
	for line := range strings.Lines(string(table)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		hierarchy := strings.TrimPrefix(fields[1], "name=")
		if hierarchy != "" {
			folders = append(folders, filepath.Join("/sys/fs/cgroup", hierarchy, fields[2]))
		}
	}
	return folders, nil
}

func cgroupName() string { return fmt.Sprint("zookeeper-webhook-node-", os.Getpid()) }

// makeCgroups makes a child of each of our own, which the kubelet will take for the root. It returns those made, on an error too.
func makeCgroups() ([]string, error) {
	parents, err := ownCgroups()
	if err != nil {
		return nil, err
	}
	var children []string
	for _, parent := range parents {
		child := filepath.Join(parent, cgroupName())
		if err := os.Mkdir(child, 0o755); err != nil {
			return children, err
		}
		children = append(children, child)
		if err := inheritCpuset(parent, child); err != nil {
			return children, err
		}
	}
	return children, nil
}

// A new cpuset is empty, and no process can join it.
func inheritCpuset(parent, child string) error {
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(parent, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(child, name), value, 0); err != nil {
			return err
		}
	}
	return nil
}

// removeCgroup removes folders only, deepest first: their files belong to the kernel.
func removeCgroup(root string) error {
	var folders []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, folder := range slices.Backward(folders) {
		if err := os.Remove(folder); err != nil {
			return err
		}
	}
	return nil
}
