//go:build linux

package main

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// Both files have a limit that no key reaches, and so slow that each key's state lasts.
const (
	gatewayLimit = 1_000_000

	checkPolicyFile = `policies:
  api:
    subject: header X-Api-Key
    rules:
      requests: BUCKET 1000000 7000d
`
	domainFile = `domain: api
descriptors:
  - key: api_key
    rate_limit: {unit: year, requests_per_unit: 1000000}
`
)

const (
	gatewayCallers = 64
	// Envoy has a connection for each of its threads.
	grpcConnections = 4

	emptyReply   = "HTTP/1.1 200 OK\r\nDate: ~\r\nContent-Length: 0\r\n\r\n"
	allowedReply = "HTTP/1.1 200 OK\r\nX-RateLimit-Limit: 1000000\r\nX-RateLimit-Remaining: #\r\nX-RateLimit-Reset: #\r\n" +
		"Date: ~\r\nContent-Length: 0\r\n\r\n"
)

func gatewayScenarios(keys int) []scenario {
	asCheap := []goal{cpuRatio(1.15)}
	grpc := scenario{name: "gateway-grpc", connections: grpcConnections, pace: pace{pipeline: gatewayCallers / grpcConnections, rolling: true},
		ours: repeat(grpcRequest(gatewayLimit)), yardstick: repeat(grpcRequest(0)), against: floor, goals: asCheap}
	check := scenario{name: "gateway-check", connections: gatewayCallers, pace: pace{pipeline: 1, rolling: true},
		ours: repeat(checkRequest(allowedReply)), yardstick: repeat(checkRequest(emptyReply)), against: floor, goals: asCheap}
	check.ours.policies = checkPolicyFile

	logged := func(s scenario) scenario {
		s.name, s.flags, s.goals = s.name+"-logged", logFlags(), nil
		return s
	}
	// ratelimit would take minutes to fill all the keys.
	fewer := grpc.ours.on(max(keys/10, 1))
	replaced := grpc
	replaced.name, replaced.ours, replaced.yardstick, replaced.against, replaced.goals = "gateway-grpc-ratelimit", fewer, fewer, ratelimit, nil
	return []scenario{grpc, check, logged(grpc), logged(check), replaced}
}

func checkRequest(reply replyPattern) request {
	r := newRequest("GET /check/api", reply)
	r.protocol = overHTTP
	return r
}

func encodeCheck(key string) []byte {
	return []byte("GET /check/api HTTP/1.1\r\nHost: limits\r\nX-Api-Key: " + key + "\r\n\r\n")
}

func grpcRequest(limit uint32) request {
	return request{protocol: overGRPC, command: []string{"ShouldRateLimit"}, limit: limit}
}

// measureGateway starts whichever server the turn has, so that it answers proxies on a free port. A floor of any protocol starts here too.
func (t turn) measureGateway() (f figures, err error) {
	port, err := testkit.FreePort()
	if err != nil {
		return f, err
	}
	t.gateway = "127.0.0.1:" + port
	use := func(server *testkit.Process) (err error) {
		f, err = t.measure(server)
		return err
	}
	switch {
	case t.runs == floor:
		err = withServer(t.foreignProgram(floorArgument, floorName(t.work.measured.protocol), t.gateway), use)
	case t.runs == ratelimit:
		err = withServer(testkit.Program{Path: t.redis, Prefix: t.program.Prefix}, func(backend *testkit.Process) error {
			t.backend = backend
			return t.withRatelimit(port, use)
		})
	case t.work.measured.protocol == overHTTP:
		t.program = withFlags(t.program, "--gateway-port", port)
		err = t.withPolicyFile(use)
	default:
		err = withFile("api.yaml", domainFile, func(path string) error {
			return withServer(withFlags(t.program, "--gateway-grpc-port", port, "--ratelimit-config", filepath.Dir(path)), use)
		})
	}
	return f, err
}

func (t turn) foreignProgram(args ...string) testkit.Program {
	return testkit.Program{Path: t.program.Path, Prefix: t.program.Prefix, Flags: args, Addr: t.gateway, NoRESP: true}
}

// withRatelimit keeps all three of its ports on loopback. By default they take any address.
func (t turn) withRatelimit(grpcPort string, use func(*testkit.Process) error) error {
	httpPort, httpErr := testkit.FreePort()
	debugPort, debugErr := testkit.FreePort()
	if err := errors.Join(httpErr, debugErr); err != nil {
		return err
	}
	return withFile("config/api.yaml", domainFile, func(path string) error {
		root, subdirectory := filepath.Split(filepath.Dir(filepath.Dir(path)))
		program := t.foreignProgram()
		program.Prefix = slices.Concat(program.Prefix, []string{"env", "-i",
			"HOST=127.0.0.1", "PORT=" + httpPort, "GRPC_HOST=127.0.0.1", "GRPC_PORT=" + grpcPort, "DEBUG_HOST=127.0.0.1", "DEBUG_PORT=" + debugPort,
			"RUNTIME_ROOT=" + root, "RUNTIME_SUBDIRECTORY=" + subdirectory, "RUNTIME_WATCH_ROOT=false",
			"REDIS_SOCKET_TYPE=tcp", "REDIS_URL=" + t.backend.Addr, "USE_STATSD=false"})
		return withServer(program, use)
	})
}
