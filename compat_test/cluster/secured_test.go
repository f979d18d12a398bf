package cluster_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// runSecuredEtcd has a user who may use only the default cluster's keys.
func runSecuredEtcd(t *testing.T, authority, own *testkit.Identity) *testkit.Etcd {
	etcd := testkit.RunEtcd(t, "https", "--cert-file", own.CertFile, "--key-file", own.KeyFile,
		"--trusted-ca-file", authority.CertFile, "--client-cert-auth", "--bcrypt-cost", "4")
	for _, line := range []string{
		"user add root:secret", "user grant-role root root", "user add cells:etcd-secret", "role add cells",
		"role grant-permission cells --prefix=true readwrite /cellserver/default/", "user grant-role cells cells", "auth enable",
	} {
		access := []string{"--endpoints", etcd.URL, "--cacert", authority.CertFile, "--cert", own.CertFile, "--key", own.KeyFile, "--command-timeout", "20s"}
		if output, err := exec.Command(testkit.NeedProgram(t, "etcdctl"), append(access, strings.Fields(line)...)...).CombinedOutput(); err != nil {
			t.Fatalf("etcdctl %s: %v\n%s", line, err, output)
		}
	}
	return etcd
}

func (p program) worksWithTLSAndPasswords(t *testing.T) {
	authority := testkit.NewIdentity(t, "authority", nil)
	own := testkit.NewIdentity(t, "node", authority)
	c := testkit.NewClusterOn(t, string(p), runSecuredEtcd(t, authority, own))
	for name, value := range map[string]string{
		"user": "cells", "password": "etcd-secret", "ca-cert-file": authority.CertFile, "cert-file": own.CertFile, "key-file": own.KeyFile,
	} {
		c.Flags, c.Access = append(c.Flags, "--cluster-etcd-"+name, value), append(c.Access, "--etcd-"+name, value)
	}
	c.Flags = append(c.Flags, strings.Fields("--tls-replication yes --masteruser node --masterauth node-secret --user default off "+
		"--user node on >node-secret +cl.peer +psync +replconf --user app on >app-secret ~* &* +@all -@admin +cl.override")...)
	c.Flags = append(c.Flags, "--tls-cert-file", own.CertFile, "--tls-key-file", own.KeyFile, "--tls-ca-cert-file", authority.CertFile)
	g := newGateways(t, c)
	var secureAddrs []string
	for range 4 {
		port := testkit.LastingPort(t)
		g.addNode("--tls-port", port)
		secureAddrs = append(secureAddrs, "127.0.0.1:"+port)
	}
	c.Resize(1)

	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{own.Certificate}}
	config.RootCAs.AddCert(authority.Leaf)
	r := newRouter(t, secureAddrs[0])
	r.dial = func(addr string) (*testkit.Client, error) {
		socket, err := tls.Dial("tcp", addr, config)
		if err != nil {
			return nil, fmt.Errorf("%s is no TLS port: %w", addr, err)
		}
		client := testkit.NewClient(socket)
		_, err = client.Call("AUTH", "app", "app-secret")
		return client, err
	}
	held := fill(t, r, allSamples())
	c.Resize(2)
	held.expectAt(t, r)
	g.chargeAt(c.Nodes...)

	subscriber, publisher := testkit.Connect(t, c.Nodes[0].Addr), testkit.Connect(t, c.Nodes[1].Addr)
	subscriber.Must("AUTH", "app", "app-secret")
	publisher.Must("AUTH", "app", "app-secret")
	subscriber.Must("SUBSCRIBE", "news")
	publisher.Must("PUBLISH", "news", "x")
	receive(t, subscriber, "*3 $7 message $4 news")
	testkit.ExpectParts(t, publisher.Must("CLUSTER", "NODES").Text, c.Nodes[2].Addr+"@")
	expect(t, publisher, "CL.PEER PUBLISH news x", "-NOPERM")

	expectRefusal(t, c, "authentication failed", "status", "--etcd-password", "wrong")
	expectRefusal(t, c, "permission denied", "status", "--name", "other")
	for _, n := range c.Nodes {
		if strings.Contains(n.Output(), "-secret") {
			t.Errorf("a password is in the log:\n%s", n.Output())
		}
	}
}
