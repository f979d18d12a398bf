package config

import (
	"crypto/tls"
	"errors"
	"math"
	"slices"
	"strings"
)

// TLS is the settings of the TLS port and of a replica's link, and what has been loaded from them.
type TLS struct {
	TLSPort        int64
	TLSReplication bool
	// These are nil until LoadTLS, and without a TLS port or TLSReplication.
	TLSConfig, TLSClientConfig *tls.Config

	certFile, keyFile, caFile, caDir string
	clientCertFile, clientKeyFile    string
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
		path("tls-ca-cert-file", "The authorities that sign the certificates of clients and primaries, in PEM.", func(s *Settings) *string { return &s.caFile }),
		path("tls-ca-cert-dir", "A folder of such authorities.", func(s *Settings) *string { return &s.caDir }),
		{Name: "tls-auth-clients", Default: "yes", Live: true, Apply: applyTLS,
			Help:  "Whether clients need a certificate: yes, no, or optional to check one that is given.",
			field: func(s *Settings) field { return choice{&s.authClients, []string{"no", "yes", "optional"}} }},
		{Name: "tls-protocols", Live: true, Apply: applyTLS,
			Help:  "Consecutive versions among TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3. Empty is the last two.",
			field: func(s *Settings) field { return &s.protocols }},
		{Name: "tls-replication", Default: "no", Live: true, Apply: applyTLS, Help: "Whether a replica speaks TLS to its primary.",
			field: func(s *Settings) field { return boolean{&s.TLSReplication} }},
		path("tls-client-cert-file", "The certificate that a replica shows its primary, if not tls-cert-file.",
			func(s *Settings) *string { return &s.clientCertFile }),
		path("tls-client-key-file", "That certificate's key.", func(s *Settings) *string { return &s.clientKeyFile }),
	}
}

// applyTLS tells the cause, where Redis points to its log.
func applyTLS(s *Settings) error {
	if err := s.LoadTLS(); err != nil {
		return redisError("Unable to update TLS configuration: " + err.Error())
	}
	return nil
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
