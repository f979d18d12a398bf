package config

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const maxPEMSize = 16 << 20

// LoadTLS reads the certificates into TLSConfig, TLSClientConfig and GatewayTLS, as far as those are needed.
func (s *Settings) LoadTLS() (err error) {
	stamp := s.tlsStamp() // first, so that a change during the reading is noticed later
	var server, client *tls.Config
	var gateway GatewayTLS
	if s.TLSPort != 0 {
		server, err = s.serverTLS()
	}
	if s.TLSReplication && err == nil {
		client, err = s.clientTLS()
	}
	if err == nil {
		gateway, err = s.loadGatewayTLS()
	}
	if err == nil {
		s.TLSConfig, s.TLSClientConfig, s.GatewayTLS = server, client, gateway
		s.loadedStamp = stamp
	}
	return err
}

func (s *Settings) serverTLS() (*tls.Config, error) {
	if s.certFile == "" || s.keyFile == "" {
		return nil, errors.New("tls-port needs tls-cert-file and tls-key-file")
	}
	// A new Config has new ticket keys, so no session is resumed under rules that have gone.
	loaded, err := s.newTLS("tls", s.certFile, s.keyFile)
	if err != nil || s.authClients == "no" {
		return loaded, err
	}
	loaded.ClientAuth = tls.RequireAndVerifyClientCert
	if s.authClients == "optional" {
		loaded.ClientAuth = tls.VerifyClientCertIfGiven
	}
	if s.caFile == "" && s.caDir == "" {
		return nil, errors.New("tls-auth-clients needs tls-ca-cert-file or tls-ca-cert-dir, unless it is no")
	}
	loaded.ClientCAs, err = s.loadAuthorities()
	return loaded, err
}

func (s *Settings) loadGatewayTLS() (ports GatewayTLS, err error) {
	if s.GatewayClientName != "" && (s.gatewayTLS == "no" || s.caFile == "" && s.caDir == "") {
		return ports, errors.New("gateway-tls-client-name needs gateway-tls, and tls-ca-cert-file or tls-ca-cert-dir")
	}
	if s.gatewayTLS == "yes" || s.gatewayTLS == "http" {
		ports.HTTP, err = s.gatewayPortTLS("http/1.1")
	}
	if (s.gatewayTLS == "yes" || s.gatewayTLS == "grpc") && err == nil {
		ports.GRPC, err = s.gatewayPortTLS("h2")
	}
	return ports, err
}

// gatewayPortTLS checks a certificate if one is given. The port decides who may do without.
func (s *Settings) gatewayPortTLS(protocol string) (*tls.Config, error) {
	if s.certFile == "" || s.keyFile == "" {
		return nil, errors.New("gateway-tls needs tls-cert-file and tls-key-file")
	}
	loaded, err := s.newTLS("tls", s.certFile, s.keyFile)
	if err != nil {
		return nil, err
	}
	loaded.NextProtos = []string{protocol}
	if s.caFile != "" || s.caDir != "" {
		loaded.ClientAuth = tls.VerifyClientCertIfGiven
		loaded.ClientCAs, err = s.loadAuthorities()
	}
	return loaded, err
}

// clientTLS checks who signed the primary's certificate and, like Redis, not its
// host name: Sentinel gives replicas whatever address it has found.
func (s *Settings) clientTLS() (loaded *tls.Config, err error) {
	if s.caFile == "" && s.caDir == "" {
		return nil, errors.New("tls-replication needs tls-ca-cert-file or tls-ca-cert-dir")
	}
	if s.clientCertFile != "" || s.clientKeyFile != "" {
		loaded, err = s.newTLS("tls-client", s.clientCertFile, s.clientKeyFile)
	} else {
		loaded, err = s.newTLS("tls", s.certFile, s.keyFile)
	}
	if err != nil {
		return nil, err
	}
	authorities, err := s.loadAuthorities()
	loaded.InsecureSkipVerify = true
	loaded.VerifyConnection = func(state tls.ConnectionState) error {
		chain := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
		for _, link := range state.PeerCertificates[1:] {
			chain.Intermediates.AddCert(link)
		}
		_, err := state.PeerCertificates[0].Verify(chain)
		return err
	}
	return loaded, err
}

// newTLS has no certificate if neither file is given. prefix starts the names of their settings.
func (s *Settings) newTLS(prefix, certFile, keyFile string) (*tls.Config, error) {
	loaded := &tls.Config{MinVersion: s.protocols.oldest, MaxVersion: s.protocols.newest}
	if certFile == "" && keyFile == "" {
		return loaded, nil
	}
	certificate, err := readPEM(s.InDir(certFile))
	if err != nil {
		return nil, fmt.Errorf("%s-cert-file: %w", prefix, err)
	}
	key, err := readPEM(s.InDir(keyFile))
	if err != nil {
		return nil, fmt.Errorf("%s-key-file: %w", prefix, err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%[1]s-cert-file and %[1]s-key-file: %w", prefix, err)
	}
	loaded.Certificates = []tls.Certificate{pair}
	return loaded, nil
}

func (s *Settings) loadAuthorities() (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if s.caFile != "" {
		authorities, err := readPEM(s.InDir(s.caFile))
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-file: %w", err)
		}
		if !pool.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls-ca-cert-file: no PEM certificate in %s", s.caFile)
		}
	}
	found := false
	for _, path := range s.authorityFiles() {
		authorities, _ := readPEM(path) // the folder may hold other things too
		found = pool.AppendCertsFromPEM(authorities) || found
	}
	if s.caDir != "" && !found {
		return nil, fmt.Errorf("tls-ca-cert-dir: no readable PEM certificate in %s", s.caDir)
	}
	return pool, nil
}

func (s *Settings) authorityFiles() (paths []string) {
	if s.caDir == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.InDir(s.caDir)) // loadAuthorities reports finding none
	for _, entry := range entries {
		paths = append(paths, filepath.Join(s.InDir(s.caDir), entry.Name()))
	}
	return paths
}

// TLSFilesChanged reports whether the files differ from what LoadTLS read.
func (s *Settings) TLSFilesChanged() bool {
	return cmp.Or(s.TLSConfig, s.TLSClientConfig, s.GatewayTLS.HTTP, s.GatewayTLS.GRPC) != nil && s.tlsStamp() != s.loadedStamp
}

// tlsStamp goes by contents, since a renewed file can have the size and the time of the old one.
func (s *Settings) tlsStamp() string {
	var stamp strings.Builder
	for _, path := range append(s.authorityFiles(), s.certFile, s.keyFile, s.clientCertFile, s.clientKeyFile, s.caFile) {
		if contents, err := readPEM(s.InDir(path)); err == nil {
			fmt.Fprintln(&stamp, path, sha256.Sum256(contents))
		}
	}
	return stamp.String()
}

// readPEM refuses pipes and devices, which may never end.
func readPEM(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxPEMSize {
		return nil, fmt.Errorf("%s is not a regular file of at most 16 MB", path)
	}
	return os.ReadFile(path)
}
