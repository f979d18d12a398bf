// Package memlimit keeps the garbage collector within the process's bounds. That
// affects the whole process, so the program uses it and celltest does not.
package memlimit

import (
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
