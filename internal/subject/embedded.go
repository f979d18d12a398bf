package subject

import (
	"net/netip"
	"slices"
)

var (
	// standardEmbeddings have an IPv4 address right after the prefix. ISATAP is not among them: it has no prefix,
	// so whoever holds a /64 could claim any IPv4 address with it.
	standardEmbeddings = []netip.Prefix{
		netip.MustParsePrefix("64:ff9b::/96"),    // NAT64, RFC 6052
		netip.MustParsePrefix("2002::/16"),       // 6to4, RFC 3056
		netip.MustParsePrefix("::ffff:0:0:0/96"), // IPv4-translated, RFC 2765
		netip.MustParsePrefix("::/96"),           // IPv4-compatible, RFC 4291
	}
	teredo = netip.MustParsePrefix("2001::/32") // RFC 4380
	// localNAT64 may have the IPv4 address anywhere (RFC 8215).
	localNAT64 = netip.MustParsePrefix("64:ff9b:1::/48")
)

// IsNAT64Prefix is true of one that RFC 6052 lets a translator have.
func IsNAT64Prefix(prefix netip.Prefix) bool {
	return prefix.Addr().Is6() && slices.Contains([]int{32, 40, 48, 56, 64, 96}, prefix.Bits())
}

// embedding is the longest prefix that has addr, since of two that overlap, that is the one that packets are routed by.
func embedding(addr netip.Addr, nat64 []netip.Prefix) (longest netip.Prefix) {
	for _, prefixes := range [][]netip.Prefix{nat64, standardEmbeddings} {
		for _, prefix := range prefixes {
			if prefix.Bits() > longest.Bits() && prefix.Contains(addr) {
				longest = prefix
			}
		}
	}
	return longest
}

// originalAddr returns the IPv4 address that addr stands for, or else addr.
func originalAddr(addr netip.Addr, nat64 []netip.Prefix) netip.Addr {
	if addr.Is4() || addr.IsLoopback() || addr.IsUnspecified() { // the last two only look IPv4-compatible
		return addr
	}
	if prefix := embedding(addr, nat64); prefix.IsValid() {
		return ipv4After(prefix, addr)
	}
	if teredo.Contains(addr) {
		b := addr.As16()
		return netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]})
	}
	return addr
}

func ipv4After(prefix netip.Prefix, addr netip.Addr) netip.Addr {
	const reservedByte = 8 // RFC 6052 lays the IPv4 address around it
	octets := addr.AsSlice()
	start := prefix.Bits() / 8
	if start <= reservedByte {
		octets = slices.Delete(octets, reservedByte, reservedByte+1)
	}
	return netip.AddrFrom4([4]byte(octets[start:]))
}
