package envoy

import (
	"cmp"
	"strconv"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"

	"github.com/cellserver/cellserver/internal/subject"
)

// appendKey spells ratelimit:DOMAIN:UNIT:key=value,key=value. Each part escapes the sign that ends it, so no two collide.
func appendKey(dst []byte, domain string, m *match, descriptor *common.RateLimitDescriptor) []byte {
	dst = append(dst, "ratelimit:"...)
	dst = subject.AppendEscaped(dst, domain, ':')
	dst = appendUnit(append(dst, ':'), m)
	head := len(dst)
	dst = append(dst, ':')
	for i, entry := range descriptor.Entries {
		value := entry.Value
		if m.sharedValues != nil {
			value = cmp.Or(m.sharedValues[i], value)
		}
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = subject.AppendEscaped(dst, entry.Key, '=')
		dst = subject.AppendEscaped(append(dst, '='), value, ',')
	}
	if entries := dst[head+1:]; len(entries) > subject.MaxKeyBytes {
		return subject.AppendDigest(dst[:head], entries) // which has no =
	}
	return dst
}

func appendUnit(dst []byte, m *match) []byte {
	if m.limit.Policy != nil {
		return append(dst, "policy"...)
	}
	if m.units > 1 {
		dst = strconv.AppendUint(dst, uint64(m.units), 10)
	}
	return append(dst, m.limit.Unit.Word...)
}
