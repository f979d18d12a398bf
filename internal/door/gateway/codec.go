package gateway

import (
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
)

// A codec is the usual one, but for Envoy's messages.
type codec struct{ encoding.CodecV2 }

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	request, isEnvoys := message.(*rls.RateLimitRequest)
	if !isEnvoys {
		return c.CodecV2.Unmarshal(data, message)
	}
	whole := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer whole.Free()
	return envoy.Decode(whole.ReadOnlyData(), request)
}

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	response, isEnvoys := message.(*rls.RateLimitResponse)
	if !isEnvoys {
		return c.CodecV2.Marshal(message)
	}
	wire, err := envoy.Encode(response)
	return mem.BufferSlice{mem.SliceBuffer(wire)}, err
}
