package engine

import (
	"cmp"
	"fmt"
	"net"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A secureConn can tell whether its client speaks TLS.
type secureConn interface{ IsSecure() bool }

// An Endpoint is a node as one client is to reach it.
type Endpoint struct {
	layout.Place
	// Host is the preferred one of its names, and empty if the client is to use the one that it knows.
	Host string
	// ClientPort is for connections like the client's own.
	ClientPort int64
}

// EndpointOf may be called from any goroutine.
func (s *Session) EndpointOf(node *layout.Node) Endpoint {
	settings, place := s.engine.host.Settings.Load(), node.Place
	if place.IP == "" { // this node, which has told no other where it is
		ip := "127.0.0.1"
		if local, isTCP := s.conn.LocalAddr().(*net.TCPAddr); isTCP {
			ip = local.IP.String()
		}
		place = layout.Announced(settings, ip)
	}
	conn, canTell := s.conn.(secureConn)
	endpoint := Endpoint{Place: place, ClientPort: place.Address(canTell && conn.IsSecure()).Port}
	switch settings.EndpointType {
	case "ip":
		endpoint.Host = place.IP
	case "hostname":
		endpoint.Host = cmp.Or(place.Hostname, "?")
	}
	return endpoint
}

// moved leaves an IPv6 address without brackets, as Redis does.
func (s *Session) moved(slot int, to *layout.Node) string {
	endpoint := s.EndpointOf(to)
	return fmt.Sprintf("MOVED %d %s:%d", slot, endpoint.Host, endpoint.ClientPort)
}
