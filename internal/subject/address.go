package subject

import (
	"net/netip"
	"slices"
	"strings"
)

// An AddressReader finds out which client sent a request.
type AddressReader struct {
	// Trusted are the proxies whose Header is believed.
	Trusted []netip.Prefix
	Header  string
	// IPv6Bits is the length of the network that counts as one client.
	IPv6Bits int64
	// NAT64 are the prefixes of translators, beside the standard one.
	NAT64 []netip.Prefix
}

// AppendClient takes the connection's peer, in the form of ParseAddr, and the lines of Header.
func (a *AddressReader) AppendClient(dst []byte, peer netip.Addr, lines []string) []byte {
	addr := a.behindProxies(peer, lines)
	// Only now, so that an address from outside gains no trust by embedding that of a proxy.
	addr = originalAddr(addr, a.NAT64)
	if addr.Is4() || localNAT64.Contains(addr) {
		return addr.AppendTo(dst)
	}
	// One subscriber holds a whole IPv6 network, and could take a new address for each request.
	return netip.PrefixFrom(addr, int(a.IPv6Bits)).Masked().AppendTo(dst)
}

// behindProxies follows the header from the right for as long as a trusted proxy wrote it.
// Whatever is further left came from the client.
func (a *AddressReader) behindProxies(addr netip.Addr, lines []string) netip.Addr {
	for _, line := range slices.Backward(lines) {
		for line != "" {
			if !InAny(a.Trusted, addr) {
				return addr
			}
			comma := strings.LastIndexByte(line, ',')
			hop, ok := ParseAddr(strings.TrimSpace(line[comma+1:]))
			if !ok {
				return addr
			}
			addr, line = hop, line[:max(comma, 0)]
		}
	}
	return addr
}

// InAny reports whether one of the networks has the address.
func InAny(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// ParseAddr reads an address with or without a port, and gives each host one spelling.
func ParseAddr(s string) (netip.Addr, bool) {
	if strings.Contains(s, ":") { // or the failure would cost an allocation
		if withPort, err := netip.ParseAddrPort(s); err == nil {
			return withPort.Addr().Unmap().WithZone(""), true
		}
	}
	addr, err := netip.ParseAddr(strings.Trim(s, "[]"))
	return addr.Unmap().WithZone(""), err == nil
}
