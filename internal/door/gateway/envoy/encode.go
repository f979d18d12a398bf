package envoy

import (
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// Encode is proto.Marshal for a response of Answer. The library would take as long over the statuses as deciding them does.
func Encode(response *rls.RateLimitResponse) ([]byte, error) {
	if response.ResponseHeadersToAdd != nil || response.DynamicMetadata != nil {
		return proto.Marshal(response)
	}
	const usualStatus = 30 // bytes
	wire := make([]byte, 0, 2+usualStatus*len(response.Statuses))
	wire = appendNumber(wire, 1, uint64(response.OverallCode))
	for _, s := range response.Statuses {
		var room [2 * usualStatus]byte
		wire = appendBytes(wire, 2, appendStatus(room[:0], s))
	}
	return wire, nil
}

func appendStatus(dst []byte, s *rls.RateLimitResponse_DescriptorStatus) []byte {
	var room [64]byte
	dst = appendNumber(dst, 1, uint64(s.Code))
	if s.CurrentLimit != nil {
		dst = appendBytes(dst, 2, appendLimit(room[:0], s.CurrentLimit))
	}
	dst = appendNumber(dst, 3, uint64(s.LimitRemaining))
	if s.DurationUntilReset != nil {
		dst = appendBytes(dst, 4, appendNumber(room[:0], 1, uint64(s.DurationUntilReset.Seconds)))
	}
	return dst
}

func appendLimit(dst []byte, l *rls.RateLimitResponse_RateLimit) []byte {
	dst = appendNumber(dst, 1, uint64(l.RequestsPerUnit))
	dst = appendNumber(dst, 2, uint64(l.Unit))
	if l.Name != "" {
		dst = appendBytes(dst, 3, []byte(l.Name))
	}
	if l.UnitMultiplier != nil {
		dst = appendBytes(dst, 4, appendNumber(nil, 1, uint64(l.UnitMultiplier.Value)))
	}
	return dst
}

// appendNumber leaves out a 0, which is what a missing field means.
func appendNumber(dst []byte, field protowire.Number, n uint64) []byte {
	if n == 0 {
		return dst
	}
	return protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.VarintType), n)
}

func appendBytes(dst []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(dst, field, protowire.BytesType), value)
}
