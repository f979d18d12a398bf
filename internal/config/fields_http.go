package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/textproto"
	"strings"
	"unicode"

	"github.com/cellserver/cellserver/internal/subject"
)

// networks are parted by spaces or commas. An address stands for itself alone.
type networks struct{ value *[]netip.Prefix }

func (f networks) String() string {
	var words []string
	for _, network := range *f.value {
		words = append(words, network.String())
	}
	return strings.Join(words, " ")
}

func (f networks) Set(value string) error {
	*f.value = nil
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		network, err := netip.ParsePrefix(word)
		if addr, addrErr := netip.ParseAddr(word); addrErr == nil {
			network, err = addr.Prefix(addr.BitLen())
		}
		if err != nil || network.Addr().Is4In6() {
			return fmt.Errorf("argument(s) must be addresses or networks such as 10.0.0.0/8, with IPv4 in its plain form, unlike %.64q", word)
		}
		*f.value = append(*f.value, network.Masked())
	}
	return nil
}

type headerName struct{ value *string }

func (f headerName) String() string { return *f.value }

func (f headerName) Set(value string) error {
	if !subject.IsHeaderName(value) {
		return errors.New("argument must be the name of an HTTP header")
	}
	*f.value = value
	return nil
}

// forwardedHeader is kept in canonical form, since each request looks it up.
type forwardedHeader struct{ headerName }

func (f forwardedHeader) Set(value string) error {
	if strings.EqualFold(value, "Forwarded") {
		return errors.New("argument must name a plain list of addresses, which Forwarded is not")
	}
	return f.headerName.Set(textproto.CanonicalMIMEHeaderKey(value))
}

type nat64Prefixes struct{ networks }

func (f nat64Prefixes) Set(value string) error {
	err := f.networks.Set(value)
	for _, prefix := range *f.value {
		if !subject.IsNAT64Prefix(prefix) {
			return errors.New("argument(s) must be IPv6 prefixes of 32, 40, 48, 56, 64 or 96 bits")
		}
	}
	return err
}
