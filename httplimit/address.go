package httplimit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/subject"
)

func newAddressReader(config Config) (*subject.AddressReader, error) {
	a := &subject.AddressReader{
		Trusted:  slices.Clone(config.TrustedProxies),
		Header:   cmp.Or(config.ForwardedHeader, "X-Forwarded-For"),
		IPv6Bits: int64(cmp.Or(config.IPv6Bits, 64)),
		NAT64:    slices.Clone(config.NAT64Prefixes),
	}
	switch {
	case a.IPv6Bits < 0 || a.IPv6Bits > 128:
		return nil, errors.New("IPv6Bits must be 1 to 128")
	case config.ForwardedHeader != "" && len(a.Trusted) == 0:
		return nil, errors.New("ForwardedHeader needs TrustedProxies")
	case strings.EqualFold(a.Header, "Forwarded"):
		return nil, errors.New("ForwardedHeader must be a plain list of addresses, which Forwarded is not")
	}
	for i, prefix := range a.Trusted {
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("TrustedProxies[%d] must be a valid prefix, with IPv4 in its plain form", i)
		}
	}
	for i, prefix := range a.NAT64 {
		if !subject.IsNAT64Prefix(prefix) {
			return nil, fmt.Errorf("NAT64Prefixes[%d] must be an IPv6 prefix of 32, 40, 48, 56, 64 or 96 bits", i)
		}
	}
	return a, nil
}

func clientAddress(a *subject.AddressReader, r *http.Request) string {
	peer, ok := subject.ParseAddr(r.RemoteAddr)
	if !ok {
		return r.RemoteAddr // a Unix socket, for one
	}
	return string(a.AppendClient(make([]byte, 0, 64), peer, r.Header.Values(a.Header)))
}
