package testkit

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

var (
	firstPort  = 10000 + rand.IntN(20000)
	portsTried atomic.Int32
)

// LastingPort returns a free port below those that the system hands out, so it stays free while its server is down.
func LastingPort(t TB) string {
	t.Helper()
	for range 100 {
		port := strconv.Itoa(firstPort + int(portsTried.Add(1)))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}
