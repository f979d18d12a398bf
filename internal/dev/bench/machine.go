//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of CPU time in /proc, which Linux fixes whatever the kernel's own tick.
const clockTick = 10 * time.Millisecond

// cores keeps the load generator and the server apart.
type cores struct {
	generator, server int
}

// claimCores moves this process to its first core and leaves the last for servers. Of all pairs,
// those two are the least likely to be threads of one physical core.
func claimCores() (cores, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return cores{}, err
	}
	if set.Count() < 2 {
		return cores{}, errors.New("two cores are needed: one for the server and one for the load")
	}
	var allowed []int
	for core := 0; len(allowed) < set.Count(); core++ {
		if set.IsSet(core) {
			allowed = append(allowed, core)
		}
	}
	c := cores{generator: allowed[0], server: allowed[len(allowed)-1]}
	var own unix.CPUSet
	own.Set(c.generator)
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return cores{}, err
	}
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err != nil {
			return cores{}, err
		}
		if err := unix.SchedSetaffinity(id, &own); err != nil {
			return cores{}, err
		}
	}
	return c, nil
}

// usage is what a process has consumed.
type usage struct {
	cpu      time.Duration // user and system, of all threads and of child processes
	resident int           // bytes, without child processes
}

func readUsage(pid int) (usage, error) {
	var total usage
	err := readFamily(pid, func(children []int) (err error) {
		total, err = readOwnUsage(pid)
		for _, child := range children {
			theirs, childErr := readOwnUsage(child)
			total.cpu += theirs.cpu
			err = errors.Join(err, childErr)
		}
		return err
	})
	return total, err
}

func ownCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // fails only for an unknown clock
	return time.Duration(used.Nano())
}

// readOwnUsage includes only the children that have ended.
func readOwnUsage(pid int) (usage, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return usage{}, err
	}
	return parseUsage(string(stat), os.Getpagesize())
}

// parseUsage reads a line of /proc/PID/stat. Fields are numbered as in proc_pid_stat(5).
func parseUsage(stat string, pageSize int) (usage, error) {
	const afterName, utime, stime, cutime, cstime, rss = 3, 14, 15, 16, 17, 24
	// The program's name may hold spaces and brackets.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= rss-afterName {
		return usage{}, fmt.Errorf("short process status %q", stat)
	}
	var failed error
	field := func(number int) int {
		value, err := strconv.Atoi(fields[number-afterName])
		failed = errors.Join(failed, err)
		return value
	}
	ticks := field(utime) + field(stime) + field(cutime) + field(cstime)
	resident := field(rss) * pageSize
	return usage{time.Duration(ticks) * clockTick, resident}, failed
}

func describeMachine() (string, error) {
	cpuinfo, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return "", err
	}
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return "", err
	}
	description := fmt.Sprintf("%s, %d cores, Linux %s, %s",
		runtime.GOARCH, runtime.NumCPU(), unix.ByteSliceToString(system.Release[:]), runtime.Version())
	// Not every architecture names its processor.
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(cpuinfo); model != nil {
		description = string(model[1]) + ", " + description
	}
	return description, nil
}
