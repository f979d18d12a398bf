// Package memlimit keeps the garbage collector within the process's bounds. That
// affects the whole process, so the program does it and celltest does not.
package memlimit

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// OfContainer returns the lowest memory limit of the process's control group and
// those above it, or 0 if there is none. root is the root of the file system.
func OfContainer(root fs.FS) (limit int64) {
	const unlimited = 1 << 60 // version 1 says so with a huge number
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		file, known := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for group = path.Join("/", group); known; group, known = path.Dir(group), group != "/" {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controller, group, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && n < unlimited && (limit == 0 || n < limit) {
				limit = n
			}
		}
	}
	return limit
}

// OfProcess returns the most that the process can have: its container's limit, or the machine's memory if that
// is less. Only Linux tells them, so elsewhere it is that of a small machine.
func OfProcess(root fs.FS) int64 {
	const assumed = 8 << 30
	container, machine := OfContainer(root), ofMachine(root)
	if container > 0 && machine > 0 {
		return min(container, machine)
	}
	return cmp.Or(container, machine, assumed)
}

// ofMachine returns 0 if the machine's memory is unknown.
func ofMachine(root fs.FS) int64 {
	text, _ := fs.ReadFile(root, "proc/meminfo")
	_, total, _ := strings.Cut(string(text), "MemTotal:")
	var kilobytes int64
	_, _ = fmt.Sscan(total, &kilobytes) // a failure leaves 0
	return kilobytes << 10
}
