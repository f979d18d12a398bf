//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "bench: needs Linux, for epoll, CPU affinity and /proc")
	os.Exit(1)
}
