package main

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

type tlsServer struct {
	*testkit.Process
	t              *testing.T
	admin          testkit.Conn
	tlsAddr        string
	authority, own *testkit.Identity
}

func serveTLS(t *testing.T) *tlsServer {
	port, err := testkit.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	s := &tlsServer{t: t, tlsAddr: "127.0.0.1:" + port, authority: testkit.NewIdentity(t, "authority", nil)}
	s.own = testkit.NewIdentity(t, "first", s.authority)
	s.Process, s.admin = serveWith(t, "--tls-port", port,
		"--tls-cert-file", s.own.CertFile, "--tls-key-file", s.own.KeyFile, "--tls-ca-cert-file", s.authority.CertFile)
	return s
}

// connect returns the name in the server's certificate, or nothing if PING fails.
func (s *tlsServer) connect(as *testkit.Identity, newestVersion uint16) (string, *testkit.Client) {
	config := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS10, MaxVersion: newestVersion}
	config.RootCAs.AddCert(s.authority.Leaf)
	if as != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &as.Certificate, nil }
	}
	socket, err := tls.Dial("tcp", s.tlsAddr, config)
	if err != nil {
		return "", nil
	}
	s.t.Cleanup(func() { socket.Close() })
	client := testkit.NewClient(socket)
	if _, err := client.Call("PING"); err != nil {
		return "", nil
	}
	return socket.ConnectionState().PeerCertificates[0].Subject.CommonName, client
}

func TestWhoMayConnectOverTLS(t *testing.T) {
	s := serveTLS(t)
	other := testkit.NewIdentity(t, "other", nil)
	friend, stranger := testkit.NewIdentity(t, "friend", s.authority), testkit.NewIdentity(t, "stranger", other)
	for i, step := range []struct {
		set     []string
		as      *testkit.Identity
		version uint16
		want    bool
	}{
		{as: friend, want: true},
		{as: nil},
		{as: stranger},
		{as: friend, version: tls.VersionTLS11},
		{as: friend, version: tls.VersionTLS12, want: true},
		{set: []string{"tls-protocols", "TLSv1.3"}, as: friend, version: tls.VersionTLS12},
		{set: []string{"tls-auth-clients", "optional"}, want: true},
		{as: stranger},
		{set: []string{"tls-auth-clients", "no"}, as: stranger, want: true},
		{set: []string{"tls-auth-clients", "yes", "tls-ca-cert-file", "", "tls-ca-cert-dir", filepath.Dir(other.CertFile)}, as: friend},
		{as: stranger, want: true},
	} {
		if step.set != nil {
			s.admin.Must(append([]string{"CONFIG", "SET"}, step.set...)...)
		}
		if name, _ := s.connect(step.as, step.version); (name != "") != step.want {
			t.Errorf("step %d: connected is not %v", i, step.want)
		}
	}
	if reply, err := testkit.Connect(t, s.tlsAddr).Do("PING"); err == nil {
		t.Errorf("plain text got %v", reply)
	}
	testkit.Connect(t, s.tlsAddr) // a handshake that never begins does not hold up the end
	if err := s.Stop(); err != nil {
		t.Error(err)
	}
}

func TestCertificatesAreReloaded(t *testing.T) {
	t.Parallel()
	s := serveTLS(t)
	serves := func(want string) bool { name, _ := s.connect(s.own, 0); return name == want }
	_, early := s.connect(s.own, 0)
	second, third := testkit.NewIdentity(t, "second", s.authority), testkit.NewIdentity(t, "third", s.authority)

	for _, bad := range [][2]string{
		{"tls-cert-file", second.CertFile}, {"tls-key-file", "missing"}, {"tls-key-file", t.TempDir()}, {"tls-ca-cert-file", ""},
		{"tls-ca-cert-file", second.KeyFile}, {"tls-ca-cert-dir", t.TempDir()}, {"tls-protocols", "SSLv3"}, {"tls-protocols", "TLSv1 TLSv1.3"},
	} {
		before := s.admin.Must("CONFIG", "GET", bad[0]).Items[1].Text
		reply := s.admin.Ask("CONFIG", "SET", bad[0], bad[1])
		if !reply.IsError() || s.admin.Must("CONFIG", "GET", bad[0]).Items[1].Text != before || !serves("first") {
			t.Errorf("%s: %v", bad, reply)
		}
	}
	s.admin.Must("CONFIG", "SET", "tls-cert-file", second.CertFile, "tls-key-file", second.KeyFile)
	if !serves("second") {
		t.Error("CONFIG SET had no effect")
	}

	if err := os.Rename(third.CertFile, second.CertFile); err != nil {
		t.Fatal(err)
	}
	testkit.WaitUntil(t, "a warning", func() bool { return strings.Contains(s.Output(), "keeping the old TLS certificates") })
	if !serves("second") {
		t.Error("half a renewal broke the port")
	}
	if err := os.Rename(third.KeyFile, second.KeyFile); err != nil {
		t.Fatal(err)
	}
	testkit.WaitUntil(t, "the renewal", func() bool { return serves("third") })

	large := strings.Repeat("0123456789", 100_000)
	if reply, err := early.Call("ECHO", large); err != nil || reply.Text != large {
		t.Errorf("the first connection got %d bytes, %v", len(reply.Text), err)
	}
}

func TestTLSWithoutCertificatesDoesNotStart(t *testing.T) {
	port, _ := testkit.FreePort()
	if _, stderr, status := runToEnd(t, "--port", "0", "--tls-port", port); status == 0 || !strings.Contains(stderr, "tls-cert-file") {
		t.Errorf("status %d, %q", status, stderr)
	}
}

func TestAReplicaChecksItsPrimaryAndIsChecked(t *testing.T) {
	primary, other := serveTLS(t), testkit.NewIdentity(t, "other", nil)
	primary.admin.Must("SET", "key", "1")
	stranger, friend := testkit.NewIdentity(t, "stranger", other), testkit.NewIdentity(t, "friend", primary.authority)
	host, port, _ := net.SplitHostPort(primary.tlsAddr)
	_, replica := serveWith(t, "--replicaof", host, port, "--tls-replication", "yes", "--tls-ca-cert-file", other.CertFile,
		"--tls-client-cert-file", stranger.CertFile, "--tls-client-key-file", stranger.KeyFile)
	failsWith := func(cause string) {
		testkit.WaitUntil(t, cause, func() bool { return strings.Contains(replica.Must("INFO", "replication").Text, cause) })
	}
	failsWith("signed by unknown authority")
	replica.Must("CONFIG", "SET", "tls-ca-cert-file", primary.authority.CertFile)
	failsWith("remote error")
	replica.Must("CONFIG", "SET", "tls-client-cert-file", friend.CertFile, "tls-client-key-file", friend.KeyFile)
	testkit.WaitUntil(t, "the link", func() bool { return infoHas(replica, "master_link_status:up") })
	primary.admin.Must("INCR", "key")
	if count, got := primary.admin.Must("WAIT", "1", "0").Int, replica.Must("GET", "key").Text; count != 1 || got != "2" {
		t.Errorf("%d replicas, and %q", count, got)
	}
}
