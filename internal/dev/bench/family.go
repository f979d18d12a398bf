//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// readFamily calls read with a process's children. If one starts or is reaped meanwhile, it might
// be counted twice or not at all, so read is called again.
func readFamily(pid int, read func(children []int) error) error {
	for {
		before, beforeErr := childrenOf(pid)
		readErr := read(before)
		after, afterErr := childrenOf(pid)
		if slices.Equal(before, after) {
			return errors.Join(beforeErr, readErr, afterErr)
		}
	}
}

// childrenOf lists those of the main thread, which is the one that forks in Redis.
func childrenOf(pid int) ([]int, error) {
	list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	if err != nil {
		return nil, err
	}
	var children []int
	for field := range strings.FieldsSeq(string(list)) {
		child, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// readMegabytes returns the resident memory of a process and its children, with shared pages counted once.
func readMegabytes(pid int) (float64, error) {
	var total int
	err := readFamily(pid, func(children []int) (err error) {
		total, err = readProportionalBytes(pid)
		for _, child := range children {
			size, childErr := readProportionalBytes(child)
			total += size
			if !errors.Is(childErr, syscall.ESRCH) { // it has ended, and holds no memory
				err = errors.Join(err, childErr)
			}
		}
		return err
	})
	return float64(total) / 1e6, err
}

func readProportionalBytes(pid int) (int, error) {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(rollup), "\nPss:")
	var kibibytes int
	_, err = fmt.Sscan(field, &kibibytes)
	return kibibytes << 10, err
}
