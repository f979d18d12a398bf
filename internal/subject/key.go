// Package subject tells whose limit an HTTP request spends, and spells that as the end of a key.
package subject

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
)

// MaxKeyBytes bounds the memory that one request can take in the server with a long header.
const MaxKeyBytes = 256

// AddressLabel stands before an address. Each kind of subject has a label, so
// that a caller who picks a key cannot spend the limit of an address.
const AddressLabel = ":addr:"

// AppendKey appends a subject that is not an address, with its label.
func AppendKey(dst []byte, key string) []byte {
	if len(key) > MaxKeyBytes {
		return AppendDigest(dst, []byte(key))
	}
	return append(append(dst, ":key:"...), key...)
}

// AppendDigest is for a subject of more than MaxKeyBytes, which may lie past the end of dst.
func AppendDigest(dst, key []byte) []byte {
	digest := sha256.Sum256(key)
	return hex.AppendEncode(append(dst, ":sha256:"...), digest[:])
}

// AppendEscaped writes % and the sign that ends this part of a key as in a URL, so that the part cannot pass for several.
func AppendEscaped(dst []byte, part string, end byte) []byte {
	const digits = "0123456789ABCDEF"
	for i := range len(part) {
		if b := part[i]; b == '%' || b == end {
			dst = append(dst, '%', digits[b>>4], digits[b&15])
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// IsHeaderName is true of a token of RFC 9110, of at most 64 bytes.
func IsHeaderName(name string) bool { return headerName.MatchString(name) }

var headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]{1,64}$")
