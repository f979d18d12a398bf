package envoy

import (
	"errors"
	"slices"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// Decode is proto.Unmarshal, but for two things. It takes strings that are not UTF-8, since Envoy copies them from
// a stranger's headers, and an error would pass a proxy that fails open. And it stops at one descriptor or entry too many.
func Decode(data []byte, request *rls.RateLimitRequest) error {
	f := fields{rest: data}
	for len(request.Descriptors) <= maxDescriptors && f.next() {
		switch f.tag {
		case 1<<3 | delimited:
			request.Domain = string(f.bytes)
		case 2<<3 | delimited:
			f.err = decodeDescriptor(f.bytes, extend(&request.Descriptors))
		case 3<<3 | varint:
			request.HitsAddend = uint32(f.number)
		}
	}
	return f.err
}

func decodeDescriptor(data []byte, descriptor *common.RateLimitDescriptor) error {
	f := fields{rest: data}
	for len(descriptor.Entries) <= maxEntries && f.next() {
		switch f.tag {
		case 1<<3 | delimited:
			f.err = decodeEntry(f.bytes, extend(&descriptor.Entries))
		case 2<<3 | delimited:
			if descriptor.Limit == nil {
				descriptor.Limit = new(common.RateLimitDescriptor_RateLimitOverride)
			}
			f.mergeInto(descriptor.Limit)
		case 3<<3 | delimited:
			if descriptor.HitsAddend == nil {
				descriptor.HitsAddend = new(wrapperspb.UInt64Value)
			}
			f.mergeInto(descriptor.HitsAddend)
		case 4<<3 | varint:
			descriptor.IsNegativeHits = f.number != 0
		}
	}
	return f.err
}

func decodeEntry(data []byte, entry *common.RateLimitDescriptor_Entry) error {
	f := fields{rest: data}
	for f.next() {
		switch f.tag {
		case 1<<3 | delimited:
			entry.Key = string(f.bytes)
		case 2<<3 | delimited:
			entry.Value = string(f.bytes)
		}
	}
	return f.err
}

// emptyForDecode leaves the emptied messages past the ends of their lists, where extend finds them.
func emptyForDecode(request *rls.RateLimitRequest) {
	for _, descriptor := range request.Descriptors {
		for _, entry := range descriptor.Entries {
			entry.Key, entry.Value = "", ""
		}
		*descriptor = common.RateLimitDescriptor{Entries: descriptor.Entries[:0]}
	}
	*request = rls.RateLimitRequest{Descriptors: request.Descriptors[:0]}
}

func extend[Message any](list *[]*Message) *Message {
	last := len(*list)
	*list = slices.Grow(*list, 1)[:last+1]
	if (*list)[last] == nil {
		(*list)[last] = new(Message)
	}
	return (*list)[last]
}

// A tag is a field's number, shifted by three bits, with one of these.
const (
	varint    = uint64(protowire.VarintType)
	delimited = uint64(protowire.BytesType)
)

var errFieldNumber = errors.New("a field's number is too large")

// fields goes through those of one message, until it ends or err is set.
type fields struct {
	rest []byte
	err  error

	// The field at hand has one of these two values.
	tag    uint64
	number uint64
	bytes  []byte
}

func (f *fields) next() bool {
	if len(f.rest) == 0 || f.err != nil {
		return false
	}
	field, kind, size := protowire.ConsumeTag(f.rest)
	if field > protowire.MaxValidNumber {
		f.err = errFieldNumber
		return false
	}
	if size >= 0 {
		f.tag, f.rest = protowire.EncodeTag(field, kind), f.rest[size:]
		switch kind {
		case protowire.VarintType:
			f.number, size = protowire.ConsumeVarint(f.rest)
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(f.rest)
		default:
			size = protowire.ConsumeFieldValue(field, kind, f.rest)
		}
	}
	if size < 0 {
		f.err = protowire.ParseError(size)
		return false
	}
	f.rest = f.rest[size:]
	return true
}

func (f *fields) mergeInto(message proto.Message) {
	f.err = proto.UnmarshalOptions{Merge: true, DiscardUnknown: true}.Unmarshal(f.bytes, message)
}
