package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// reach tells which ports answer new connections: the HTTP status, or 0, and whether gRPC does.
func (f *fixture) reach(secure *tls.Config) string {
	scheme, transport := "http://", insecure.NewCredentials()
	if secure != nil {
		scheme, transport = "https://", credentials.NewTLS(secure)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: secure.Clone(), DisableKeepAlives: true, ForceAttemptHTTP2: true}}
	status := 0
	if response, err := client.Get(scheme + f.http.Addr().String() + "/healthcheck"); err == nil {
		status = response.StatusCode
		response.Body.Close()
	}
	conn := f.dial(grpc.WithTransportCredentials(transport))
	defer conn.Close()
	_, err := grpc_health_v1.NewHealthClient(conn).Check(f.Context(), new(grpc_health_v1.HealthCheckRequest))
	return fmt.Sprint(status, " ", err == nil)
}

func (f *fixture) expectReach(want string, secure *tls.Config) {
	f.Helper()
	if got := f.reach(secure); got != want {
		f.Errorf("got %s, want %s", got, want)
	}
}

func TestOtherMachinesMustBeListed(t *testing.T) {
	for _, flags := range [][]string{nil, {"--protected-mode", "no"}, {"--requirepass", "secret"}} {
		f := start(t, flags...)
		f.redis.Ask("AUTH", "secret")
		f.expectReach("200 true", nil)
		f.comeFrom("192.0.2.1")
		f.expectReach("403 false", nil)
		_, _, text := f.send(http.MethodGet, "/check/site", "", "X-Forwarded-For: 127.0.0.1")
		testkit.ExpectParts(t, text, "gateway-allowed-networks")
		testkit.ExpectParts(t, f.logged.String(), "turned a connection", "192.0.2.1")
		f.redis.Must("CONFIG", "SET", "gateway-allowed-networks", "10.0.0.0/8 192.0.2.0/24")
		f.expectReach("200 true", nil)
		f.comeFrom("2002:c000:201::")
		f.expectReach("403 false", nil)
		if shown := f.Overview(); shown.RejectedForAccess < 5 || shown.Routes[0].Allowed != 0 {
			t.Errorf("shown as %+v", shown)
		}
	}
}

type authority struct {
	*testkit.Identity
	flags []string
}

func newAuthority(t *testing.T) authority {
	ca := testkit.NewIdentity(t, "ca", nil)
	own := testkit.NewIdentity(t, "server", ca)
	return authority{ca, []string{"--tls-cert-file", own.CertFile, "--tls-key-file", own.KeyFile, "--tls-ca-cert-file", ca.CertFile}}
}

// client shows the identity, if there is one, whoever has signed it.
func (a authority) client(shown *testkit.Identity) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(a.Leaf)
	if shown != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &shown.Certificate, nil }
	}
	return config
}

func TestACertificateAdmitsAnotherMachine(t *testing.T) {
	ca := newAuthority(t)
	f := start(t, append(ca.flags, "--gateway-tls", "yes", "--tls-auth-clients", "no")...)
	proxy := ca.client(testkit.NewIdentity(t, "proxy", ca.Identity))
	f.expectReach("200 true", ca.client(nil))
	f.expectReach("0 false", nil)
	f.comeFrom("192.0.2.1")
	f.expectReach("403 false", ca.client(nil))
	f.expectReach("0 false", ca.client(testkit.NewIdentity(t, "proxy", testkit.NewIdentity(t, "ca", nil))))
	f.expectReach("200 true", proxy)
	f.redis.Must("CONFIG", "SET", "gateway-tls-client-name", "envoy.example")
	f.expectReach("403 false", proxy)
	f.redis.Must("CONFIG", "SET", "gateway-tls-client-name", "127.0.0.1")
	f.expectReach("200 true", proxy)
}

func TestRenewedCertificatesReachBothPorts(t *testing.T) {
	old, renewed := newAuthority(t), newAuthority(t)
	f := start(t, append(old.flags, "--gateway-tls", "yes")...)
	oldProxy := testkit.NewIdentity(t, "proxy", old.Identity)
	f.comeFrom("192.0.2.1")
	f.expectReach("200 true", old.client(oldProxy))
	for path := 1; path < len(old.flags); path += 2 {
		f.check(os.Rename(renewed.flags[path], old.flags[path]))
	}
	newProxy := renewed.client(testkit.NewIdentity(t, "proxy", renewed.Identity))
	testkit.Eventually(t, func() error {
		if got := f.reach(newProxy); got != "200 true" {
			return fmt.Errorf("got %s", got)
		}
		return nil
	})
	f.expectReach("0 false", renewed.client(oldProxy))
}

func TestTLSMayBeForOnePort(t *testing.T) {
	ca := newAuthority(t)
	f := start(t, append(ca.flags, "--gateway-tls", "grpc")...)
	f.expectReach("200 false", nil)
	f.expectReach("0 true", ca.client(nil))
	offersBoth := ca.client(nil)
	offersBoth.NextProtos = []string{"http/1.1", "h2"}
	f.expectReach("0 true", offersBoth)
}

func TestAClientsNameMustBeExact(t *testing.T) {
	certificate := &x509.Certificate{DNSNames: []string{"*.example", "Envoy.test"}, URIs: []*url.URL{{Scheme: "spiffe", Host: "mesh", Path: "/envoy"}}}
	for name, want := range map[string]bool{"envoy.example": false, "envoy.test": true, "spiffe://mesh/envoy": true, "spiffe://mesh": false} {
		if hasName(certificate, name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func (f *fixture) connectSilently(to net.Listener, open int64) net.Conn {
	conn, err := net.Dial("tcp", to.Addr().String())
	f.check(err)
	f.Cleanup(func() { conn.Close() })
	f.awaitConnections(open)
	return conn
}

func (f *fixture) awaitConnections(want int64) {
	testkit.Eventually(f, func() error {
		if got := f.Overview().Connections; got != want {
			return fmt.Errorf("%d connections, not %d", got, want)
		}
		return nil
	})
}

func (f *fixture) expectClosed(conn net.Conn) {
	f.Helper()
	f.check(conn.SetDeadline(time.Now().Add(readTimeout / 2)))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		f.Errorf("got %v", err)
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	f := start(t, "--gateway-max-connections", "2")
	first := f.connectSilently(f.http, 1)
	f.connectSilently(f.http, 2)
	f.expectClosed(f.connectSilently(f.rpc, 2))
	first.Close()
	f.awaitConnections(1)
	f.expect("200", "/healthcheck")
	if shown := f.Overview(); shown.RejectedForCapacity != 1 {
		t.Errorf("shown as %+v", shown)
	}
}

func TestSilentStrangersKeepNobodyOut(t *testing.T) {
	ca := newAuthority(t)
	f := start(t, append(ca.flags, "--gateway-tls", "yes", "--gateway-max-connections", "7")...)
	f.comeFrom("192.0.2.1")
	earlier := f.connectSilently(f.rpc, 1)
	for range 10 {
		later := f.connectSilently(f.rpc, 1)
		f.expectClosed(earlier)
		earlier = later
	}
	f.expectReach("200 true", ca.client(testkit.NewIdentity(t, "proxy", ca.Identity)))
}

func TestAnOldConnectionIsAskedToLeave(t *testing.T) {
	f := start(t, "--gateway-grpc-max-connection-age", "1")
	conn := f.dial(grpc.WithTransportCredentials(insecure.NewCredentials()))
	_, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), new(grpc_health_v1.HealthCheckRequest))
	f.check(err)
	testkit.Eventually(t, func() error {
		if state := conn.GetState(); state != connectivity.Idle {
			return fmt.Errorf("it is %v", state)
		}
		return nil
	})
}
