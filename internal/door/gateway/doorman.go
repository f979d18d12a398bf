package gateway

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/subject"
	"github.com/cellserver/cellserver/internal/util/minutely"
)

type port string

const (
	httpPort port = "http"
	grpcPort port = "grpc"
)

func (p port) tls(settings *config.Settings) *tls.Config {
	if p == httpPort {
		return settings.GatewayTLS.HTTP
	}
	return settings.GatewayTLS.GRPC
}

var errStranger = errors.New("this port is only for proxies that are in gateway-allowed-networks or show a client certificate")

// A doorman decides which connections reach the servers of the two ports.
type doorman struct {
	settings *config.Store
	log      *slog.Logger
	room     int64

	// lobby is a ring of the latest connections from unknown networks. A new one ends
	// the oldest, so that silent strangers can neither fill the room nor keep out a certificate.
	lobby   []atomic.Pointer[context.CancelFunc]
	arrived atomic.Uint64

	connections, rejectedForAccess, rejectedForCapacity atomic.Int64
	strangers, crowding                                 minutely.Warning
}

func newDoorman(settings *config.Store, log *slog.Logger) *doorman {
	room := settings.Load().RoomForGateways()
	return &doorman{settings: settings, log: log, room: room, lobby: make([]atomic.Pointer[context.CancelFunc], max(room/4, 1))}
}

// receive counts a new connection, if there is room for it.
func (d *doorman) receive(socket net.Conn) (counted net.Conn, hasRoom bool) {
	if d.connections.Add(1) > d.room {
		d.connections.Add(-1)
		d.rejectedForCapacity.Add(1)
		d.crowding.Log(d.log, time.Now().UnixNano(), "refusing connections past gateway-max-connections", "limit", d.room)
		return nil, false
	}
	return &countedConn{Conn: socket, open: &d.connections}, true
}

type countedConn struct {
	net.Conn
	open    *atomic.Int64
	closing sync.Once
}

func (c *countedConn) Close() error {
	c.closing.Do(func() { c.open.Add(-1) })
	return c.Conn.Close()
}

func (c *countedConn) CloseWrite() error { return closeWrite(c.Conn) }

// admit does any handshake, and returns the connection to serve, or else closes it.
func (d *doorman) admit(ctx context.Context, socket net.Conn, at port) (conn net.Conn, admitted bool) {
	settings := d.settings.Load()
	peer, _ := subject.ParseAddr(socket.RemoteAddr().String())
	isKnown := peer.IsLoopback() || subject.InAny(settings.GatewayNetworks, peer)
	if isKnown && at.tls(settings) == nil {
		return socket, true
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if !isKnown {
		d.enterLobby(cancel)
	}
	keepOpen := context.AfterFunc(ctx, func() { socket.Close() })
	conn, err := vet(socket, at.tls(settings), settings.GatewayClientName, isKnown)
	if err == nil {
		return conn, keepOpen()
	}
	if !errors.Is(err, io.EOF) { // as from a probe of the port
		d.rejectedForAccess.Add(1)
		d.strangers.Log(d.log, time.Now().UnixNano(), "turned a connection to a gateway port away", "client", peer, "error", err)
	}
	if errors.Is(err, errStranger) && at == httpPort {
		explain(conn)
	}
	socket.Close()
	return nil, false
}

func (d *doorman) enterLobby(leave context.CancelFunc) {
	place := d.arrived.Add(1) % uint64(len(d.lobby))
	if oldest := d.lobby[place].Swap(&leave); oldest != nil {
		(*oldest)()
	}
}

// vet returns a connection even with an error.
func vet(socket net.Conn, security *tls.Config, clientName string, isKnown bool) (net.Conn, error) {
	if security == nil {
		return socket, errStranger
	}
	secure := tls.Server(socket, security)
	if err := secure.Handshake(); err != nil || isKnown {
		return secure, err
	}
	switch chains := secure.ConnectionState().VerifiedChains; {
	case len(chains) == 0:
		return secure, errStranger
	case clientName != "" && !hasName(chains[0][0], clientName):
		return secure, fmt.Errorf("%w, which must have gateway-tls-client-name", errStranger)
	}
	return secure, nil
}

// hasName is not VerifyHostname, which would let in any service that has a wildcard for the domain.
func hasName(certificate *x509.Certificate, name string) bool {
	return slices.ContainsFunc(certificate.DNSNames, func(host string) bool { return strings.EqualFold(host, name) }) ||
		slices.ContainsFunc(certificate.IPAddresses, func(ip net.IP) bool { return ip.Equal(net.ParseIP(name)) }) ||
		slices.ContainsFunc(certificate.URIs, func(uri *url.URL) bool { return uri.String() == name })
}

// explain answers the request that is on its way. Closing with that unread would lose the answer.
func explain(conn net.Conn) {
	const patience = time.Second
	_ = conn.SetDeadline(time.Now().Add(patience))
	var first [1]byte
	if _, err := conn.Read(first[:]); err != nil {
		return
	}
	text := errStranger.Error() + "\n"
	refusal := http.Response{
		StatusCode: http.StatusForbidden, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header:        http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
		ContentLength: int64(len(text)), Body: io.NopCloser(strings.NewReader(text)),
	}
	if err := refusal.Write(conn); err == nil {
		_, _ = io.CopyN(io.Discard, conn, maxHeaderBytes)
	}
}
