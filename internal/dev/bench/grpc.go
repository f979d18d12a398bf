//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

const (
	frameHeaderSize   = 9
	messagePrefixSize = 5 // a flag for compression, and the length
	headerTableSize   = 4096
	// windowStep is how much of the replies' window is opened at a time.
	windowStep = 1 << 20
)

func encodeShouldRateLimit(key string) []byte {
	descriptor := &common.RateLimitDescriptor{Entries: []*common.RateLimitDescriptor_Entry{{Key: "api_key", Value: key}}}
	message, _ := proto.Marshal(&rls.RateLimitRequest{Domain: "api", Descriptors: []*common.RateLimitDescriptor{descriptor}}) // the key is UTF-8
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// grpcSession is the client's side of one connection, without the socket. It lets the generator's one thread
// keep a server busy, and send what it has for a connection in one write, as a proxy does.
//
// It ignores the window for requests, of which a pipeline takes a small part. Its writes go to memory, and cannot fail.
type grpcSession struct {
	limit uint32 // that each answer must name

	framer        *http2.Framer
	input, output bytes.Buffer
	encoder       *hpack.Encoder
	headers       bytes.Buffer
	message       []byte
	nextStream    uint32
	windowUsed    uint32
	response      rls.RateLimitResponse
	answered      map[uint32]bool // the streams that have had their message, and await their trailers
}

func newGRPCSession() *grpcSession {
	s := &grpcSession{nextStream: 1, answered: map[uint32]bool{}}
	s.encoder = hpack.NewEncoder(&s.headers)
	s.framer = http2.NewFramer(&s.output, &s.input)
	s.framer.ReadMetaHeaders = hpack.NewDecoder(headerTableSize, nil)
	s.output.WriteString(http2.ClientPreface)
	_ = s.framer.WriteSettings()
	_ = s.framer.WriteWindowUpdate(0, 2*windowStep)
	return s
}

func (s *grpcSession) appendCall(buf []byte, t *traffic.Template, key int) []byte {
	s.headers.Reset()
	for _, field := range [...]hpack.HeaderField{
		{Name: ":method", Value: "POST"},
		{Name: ":scheme", Value: "http"},
		{Name: ":authority", Value: "limits"},
		{Name: ":path", Value: "/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit"},
		{Name: "content-type", Value: "application/grpc"},
		{Name: "te", Value: "trailers"},
		{Name: "grpc-timeout", Value: "10S"}, // a proxy's is shorter, but one pause of the machine would then fail the run
	} {
		_ = s.encoder.WriteField(field)
	}
	s.message = t.Append(s.message[:0], key)
	_ = s.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: s.nextStream, BlockFragment: s.headers.Bytes(), EndHeaders: true})
	_ = s.framer.WriteData(s.nextStream, true, s.message)
	s.nextStream += 2
	return s.appendOutput(buf)
}

// appendOutput hands over the frames that are to be sent.
func (s *grpcSession) appendOutput(buf []byte) []byte {
	return append(buf, s.output.Next(s.output.Len())...)
}

// check consumes data, which may be split at any byte, and returns the number of calls that it completed.
func (s *grpcSession) check(data []byte) (calls int, err error) {
	s.input.Write(data)
	for err == nil && s.hasWholeFrame() {
		var frame http2.Frame
		if frame, err = s.framer.ReadFrame(); err != nil {
			break
		}
		switch f := frame.(type) {
		case *http2.DataFrame:
			err = s.checkMessage(f)
		case *http2.MetaHeadersFrame:
			if f.StreamEnded() {
				err = s.checkTrailers(f)
				calls++
			}
		default:
			err = s.control(frame)
		}
	}
	return calls, err
}

func (s *grpcSession) hasWholeFrame() bool {
	b := s.input.Bytes()
	return len(b) >= frameHeaderSize && len(b) >= frameHeaderSize+int(binary.BigEndian.Uint32(b)>>8)
}

// checkMessage expects a whole message, since the window always has room for one.
func (s *grpcSession) checkMessage(f *http2.DataFrame) error {
	if s.windowUsed += f.Length; s.windowUsed >= windowStep {
		_ = s.framer.WriteWindowUpdate(0, s.windowUsed)
		s.windowUsed = 0
	}
	if len(f.Data()) < messagePrefixSize || proto.Unmarshal(f.Data()[messagePrefixSize:], &s.response) != nil {
		return fmt.Errorf("wrong reply: %.120q is not a message", f.Data())
	}
	statuses := s.response.Statuses
	allowed := s.response.OverallCode == rls.RateLimitResponse_OK && len(statuses) == 1 && statuses[0].Code == rls.RateLimitResponse_OK
	if !allowed || statuses[0].CurrentLimit.GetRequestsPerUnit() != s.limit {
		return fmt.Errorf("wrong reply: want one OK with a limit of %d, got {%v}", s.limit, &s.response)
	}
	s.answered[f.StreamID] = true
	return nil
}

func (s *grpcSession) checkTrailers(f *http2.MetaHeadersFrame) error {
	for _, field := range f.Fields {
		if field.Name == "grpc-status" && field.Value == "0" && s.answered[f.StreamID] {
			delete(s.answered, f.StreamID)
			return nil
		}
	}
	return fmt.Errorf("wrong reply: the call ended with %v", f.Fields)
}

func (s *grpcSession) control(frame http2.Frame) error {
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		if !f.IsAck() {
			return s.framer.WriteSettingsAck()
		}
	case *http2.PingFrame:
		return s.framer.WritePing(true, f.Data)
	case *http2.RSTStreamFrame:
		if f.ErrCode != http2.ErrCodeNo {
			return fmt.Errorf("the server reset a call: %v", f.ErrCode)
		}
	case *http2.GoAwayFrame:
		return fmt.Errorf("the server is closing the connection: %v %q", f.ErrCode, f.DebugData())
	}
	return nil
}
