package main

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestGatewayLimitsOutliveACrash(t *testing.T) {
	folder, port, grpcPort := t.TempDir(), testkit.LastingPort(t), testkit.LastingPort(t)
	flags := []string{"--dir", folder, "--appendonly", "yes", "--gateway-port", port, "--gateway-grpc-port", grpcPort, "--bind", "127.0.0.1",
		"--policy-file", writePolicies(t, folder, "policies: {api: {rules: {requests: BUCKET 1 1d}}}")}
	for _, want := range []int{http.StatusOK, http.StatusTooManyRequests} {
		s := runWithHTTP(t, flags...)
		response, err := http.Get("http://127.0.0.1:" + port + "/check/api")
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		shown := s.status().Gateway
		if response.StatusCode != want || len(shown.Routes) != 3 || shown.Routes[0].Allowed+shown.Routes[0].Refused != 1 {
			t.Errorf("got %d, want %d; shown as %+v", response.StatusCode, want, shown)
		}
		s.process.Kill()
	}
}

func TestAGatewayPortThatIsTakenStopsTheStart(t *testing.T) {
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	for _, name := range []string{"gateway-port", "gateway-grpc-port"} {
		_, stderr, status := runToEnd(t, "--port", testkit.LastingPort(t), "--"+name, port)
		if status != 1 || !strings.Contains(stderr, name+": listen") {
			t.Errorf("status %d, output %q", status, stderr)
		}
	}
}
