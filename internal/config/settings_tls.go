package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxPEMSize = 16 << 20

// TLS is the settings of the TLS port, and what has been loaded from them.
type TLS struct {
	TLSPort int64
	// TLSConfig is nil until LoadTLS, and without a TLS port.
	TLSConfig *tls.Config

	certFile, keyFile, caFile, caDir string
	authClients                      string
	protocols                        tlsProtocols
	loadedStamp                      string
}

func tlsSettings() []Setting {
	path := func(name, help string, member func(*Settings) *string) Setting {
		return Setting{Name: name, Help: help, Live: true, Apply: applyTLS,
			field: func(s *Settings) field { return text{member(s)} }}
	}
	return []Setting{
		{Name: "tls-port", Default: "0", Help: "The TLS port, on the bind addresses. 0 is none.",
			field: func(s *Settings) field { return integer{&s.TLSPort, 0, math.MaxUint16} }},
		path("tls-cert-file", "The server's certificate and its chain, in PEM.", func(s *Settings) *string { return &s.certFile }),
		path("tls-key-file", "The certificate's key, in PEM, not encrypted.", func(s *Settings) *string { return &s.keyFile }),
		path("tls-ca-cert-file", "The authorities that sign clients' certificates, in PEM.", func(s *Settings) *string { return &s.caFile }),
		path("tls-ca-cert-dir", "A folder of such authorities.", func(s *Settings) *string { return &s.caDir }),
		{Name: "tls-auth-clients", Default: "yes", Live: true, Apply: applyTLS,
			Help:  "Whether clients need a certificate: yes, no, or optional to check one that is given.",
			field: func(s *Settings) field { return choice{&s.authClients, []string{"no", "yes", "optional"}} }},
		{Name: "tls-protocols", Live: true, Apply: applyTLS,
			Help:  "Consecutive versions among TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3. Empty is the last two.",
			field: func(s *Settings) field { return &s.protocols }},
	}
}

// applyTLS tells the cause, where Redis points to its log.
func applyTLS(s *Settings) error {
	if err := s.LoadTLS(); err != nil {
		return redisError("Unable to update TLS configuration: " + err.Error())
	}
	return nil
}

// LoadTLS reads the certificates into TLSConfig, if there is a TLS port.
func (s *Settings) LoadTLS() error {
	if s.TLSPort == 0 {
		return nil
	}
	if s.certFile == "" || s.keyFile == "" {
		return errors.New("tls-port needs tls-cert-file and tls-key-file")
	}
	stamp := s.tlsStamp() // first, so that a change during the reading is noticed later
	certificate, err := readPEM(s.InDir(s.certFile))
	if err != nil {
		return fmt.Errorf("tls-cert-file: %w", err)
	}
	key, err := readPEM(s.InDir(s.keyFile))
	if err != nil {
		return fmt.Errorf("tls-key-file: %w", err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	// A new Config has new ticket keys, so no session is resumed under rules that have gone.
	loaded := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: s.protocols.oldest, MaxVersion: s.protocols.newest}
	if s.authClients != "no" {
		loaded.ClientAuth = tls.RequireAndVerifyClientCert
		if s.authClients == "optional" {
			loaded.ClientAuth = tls.VerifyClientCertIfGiven
		}
		if loaded.ClientCAs, err = s.loadAuthorities(); err != nil {
			return err
		}
	}
	s.TLSConfig, s.loadedStamp = loaded, stamp
	return nil
}

func (s *Settings) loadAuthorities() (*x509.CertPool, error) {
	if s.caFile == "" && s.caDir == "" {
		return nil, errors.New("tls-auth-clients needs tls-ca-cert-file or tls-ca-cert-dir, unless it is no")
	}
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

// TLSFilesChanged reports whether TLSConfig is older than its files.
func (s *Settings) TLSFilesChanged() bool { return s.TLSConfig != nil && s.tlsStamp() != s.loadedStamp }

func (s *Settings) tlsStamp() string {
	var stamp strings.Builder
	for _, path := range append(s.authorityFiles(), s.certFile, s.keyFile, s.caFile) {
		if info, err := os.Stat(s.InDir(path)); err == nil && info.Mode().IsRegular() {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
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

type tlsProtocols struct {
	names          string
	oldest, newest uint16
}

func (f *tlsProtocols) String() string { return f.names }

func (f *tlsProtocols) Set(value string) error {
	known := map[string]uint16{
		"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
	var versions []uint16
	for name := range strings.FieldsSeq(strings.ToLower(value)) {
		versions = append(versions, known[name])
	}
	if versions == nil {
		versions = []uint16{tls.VersionTLS12, tls.VersionTLS13}
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	oldest, newest := versions[0], versions[len(versions)-1]
	if oldest == 0 || int(newest-oldest) >= len(versions) {
		return errors.New("argument(s) must be consecutive among TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
	}
	*f = tlsProtocols{value, oldest, newest}
	return nil
}
