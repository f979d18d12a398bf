package gateway

import (
	"slices"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
)

// A codec is the usual one, but for Envoy's messages.
type codec struct{ encoding.CodecV2 }

// A grpcCall gets its request as bytes, to be decoded when its turn has come.
type grpcCall struct {
	envoy.Call
	wire []byte
}

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	call, isEnvoys := message.(*grpcCall)
	if !isEnvoys {
		return c.CodecV2.Unmarshal(data, message)
	}
	call.wire = slices.Grow(call.wire[:0], data.Len())[:data.Len()]
	data.CopyTo(call.wire)
	return nil
}

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	response, isEnvoys := message.(*rls.RateLimitResponse)
	if !isEnvoys {
		return c.CodecV2.Marshal(message)
	}
	wire, err := envoy.Encode(response)
	return mem.BufferSlice{mem.SliceBuffer(wire)}, err
}
