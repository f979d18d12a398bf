package main

import (
	"net"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// Only Linux has more than one loopback address by default.
func TestTheGatewayPortsFollowBind(t *testing.T) {
	port, grpcPort := testkit.LastingPort(t), testkit.LastingPort(t)
	runWithHTTP(t, "--bind", "127.0.0.1 127.0.0.2", "--gateway-port", port, "--gateway-grpc-port", grpcPort)
	for _, port := range []string{port, grpcPort} {
		for host, wantOpen := range map[string]bool{"127.0.0.1": true, "127.0.0.2": true, "127.0.0.3": false} {
			conn, err := net.Dial("tcp", net.JoinHostPort(host, port))
			if err == nil {
				conn.Close()
			}
			if (err == nil) != wantOpen {
				t.Errorf("%s:%s: %v", host, port, err)
			}
		}
	}
}
