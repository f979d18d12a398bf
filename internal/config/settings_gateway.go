package config

import (
	"crypto/tls"
	"math"
	"net/netip"

	"github.com/cellserver/cellserver/internal/subject"
)

// Gateway is the settings of the ports that proxies ask.
type Gateway struct {
	GatewayPort, GatewayGRPCPort int64
	GatewayNetworks              []netip.Prefix
	GatewayClientName            string
	// GatewayTLS is set by LoadTLS.
	GatewayTLS GatewayTLS
	GRPCMaxAge int64 // seconds

	RefusalStatus int64
	Addresses     subject.AddressReader

	gatewayTLS            string
	maxGatewayConnections int64
}

// GatewayTLS has nil for a port that is plain.
type GatewayTLS struct{ HTTP, GRPC *tls.Config }

func gatewaySettings() []Setting {
	return []Setting{
		{Name: "gateway-port", Default: "0", Help: "The port of /check/POLICY for proxies, and of ratelimit's /json and /healthcheck, on the bind addresses. 0 is none.",
			field: func(s *Settings) field { return integer{&s.GatewayPort, 0, math.MaxUint16} }},
		{Name: "gateway-grpc-port", Default: "0", Help: "The port of Envoy's rate-limit service, on the bind addresses. 0 is none.",
			field: func(s *Settings) field { return integer{&s.GatewayGRPCPort, 0, math.MaxUint16} }},
		{Name: "gateway-allowed-networks", Live: true,
			Help:  "The networks, such as 10.0.0.0/8, that may connect to the gateway ports without a client certificate. Loopback always may.",
			field: func(s *Settings) field { return networks{&s.GatewayNetworks} }},
		{Name: "gateway-tls", Default: "no", Help: "Which gateway ports speak TLS, with the files of tls-port: no, yes for both, grpc or http.",
			field: func(s *Settings) field { return choice{&s.gatewayTLS, []string{"no", "yes", "grpc", "http"}} }},
		{Name: "gateway-tls-client-name", Live: true, Apply: applyTLS,
			Help:  "A DNS name, address or URI that a proxy's certificate must have. Empty takes any that the authorities have signed.",
			field: func(s *Settings) field { return text{&s.GatewayClientName} }},
		{Name: "gateway-max-connections", Default: "10000",
			Help:  "Connections to the gateway ports past this many are refused. They get at most half of the limit on open files.",
			field: func(s *Settings) field { return integer{&s.maxGatewayConnections, 1, math.MaxInt32} }},
		{Name: "gateway-grpc-max-connection-age", Default: "86400",
			Help:  "The seconds after which Envoy is asked to connect again, so that new servers get traffic. 0 is never.",
			field: func(s *Settings) field { return integer{&s.GRPCMaxAge, 0, math.MaxInt32} }},
		{Name: "gateway-refusal-status", Default: "429", Live: true, Help: "The HTTP status with which /check refuses. It is for a proxy that understands only 403.",
			field: func(s *Settings) field { return integer{&s.RefusalStatus, 400, 599} }},
		{Name: "gateway-trusted-proxies", Live: true, Help: "The networks of the proxies whose word /check takes for the client's address.",
			field: func(s *Settings) field { return networks{&s.Addresses.Trusted} }},
		{Name: "gateway-forwarded-header", Default: "X-Forwarded-For", Live: true, Help: "The list of addresses that those proxies set or append to.",
			field: func(s *Settings) field { return forwardedHeader{headerName{&s.Addresses.Header}} }},
		{Name: "gateway-ipv6-bits", Default: "64", Live: true, Help: "The length of the IPv6 network that /check counts as one client.",
			field: func(s *Settings) field { return integer{&s.Addresses.IPv6Bits, 1, 128} }},
		{Name: "gateway-nat64-prefixes", Live: true, Help: "The prefixes of your own NAT64 translators, whose clients /check counts by their IPv4 addresses.",
			field: func(s *Settings) field { return nat64Prefixes{networks{&s.Addresses.NAT64}} }},
	}
}

// HasGateway is true if either of its ports is on.
func (s *Settings) HasGateway() bool { return s.GatewayPort != 0 || s.GatewayGRPCPort != 0 }

// RoomForGateways is how many connections the gateway ports may have together.
func (s *Settings) RoomForGateways() int64 {
	if !s.HasGateway() {
		return 0
	}
	return min(s.maxGatewayConnections, s.roomForConnections()/2)
}
