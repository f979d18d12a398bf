package server

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

const handshakeTimeout = 10 * time.Second

// A tlsListener marks a listener whose clients speak TLS.
type tlsListener struct{ net.Listener }

func (s *Server) serveTLS(socket net.Conn) {
	secure := tls.Server(socket, s.settings.Load().TLSConfig)
	ctx, cancel := context.WithTimeout(s.ctx, handshakeTimeout)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		s.log.Debug("a TLS handshake failed", "client", socket.RemoteAddr(), "error", err)
		return
	}
	cancel()
	s.serve(secure)
	// Close sends an alert, and would wait seconds for a client that does not read.
	defer time.AfterFunc(lastWords, func() { socket.Close() }).Stop()
	secure.Close()
}

// reloadCertificates keeps the old ones while the files are bad, as they are half way through a renewal.
func (s *Server) reloadCertificates() {
	if !s.settings.Load().TLSFilesChanged() {
		s.reloadFailure = ""
		return
	}
	if err := s.settings.Update((*config.Settings).LoadTLS); err == nil {
		s.log.Info("reloaded the TLS certificates")
	} else if err.Error() != s.reloadFailure {
		s.reloadFailure = err.Error()
		s.log.Warn("keeping the old TLS certificates", "error", err)
	}
}
