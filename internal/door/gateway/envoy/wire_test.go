package envoy

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const everyField = `{"domain": "d", "hitsAddend": 7, "descriptors": [{}, {"entries": [{"key": "k", "value": "v"}, {}],
	"limit": {"requestsPerUnit": 5, "unit": "DAY", "unitMultiplier": 2}, "hitsAddend": 0, "isNegativeHits": true}]}`

func sample(t testing.TB) *rls.RateLimitRequest {
	request := new(rls.RateLimitRequest)
	if err := protojson.Unmarshal([]byte(everyField), request); err != nil {
		t.Fatal(err)
	}
	return request
}

// A field that a later version of Envoy's types adds must be added to the sample, and so to Decode.
func TestTheSampleHasEveryField(t *testing.T) {
	request := sample(t)
	for _, message := range []protoreflect.Message{request.ProtoReflect(), request.Descriptors[1].ProtoReflect(), request.Descriptors[1].Entries[0].ProtoReflect()} {
		fields := message.Descriptor().Fields()
		for i := range fields.Len() {
			if !message.Has(fields.Get(i)) {
				t.Errorf("%s is missing", fields.Get(i).FullName())
			}
		}
	}
}

// It is no fuzz target, since instrumenting Envoy's types takes longer than all these tests.
func TestDecodeAgreesWithTheLibrary(t *testing.T) {
	wire, _ := proto.Marshal(sample(t))
	const unknownFields = "\x2a\x01x\x35abcd\x3b\x08\x01\x3c\x08\x01"
	seeds := []string{string(wire), string(wire) + string(wire), string(wire) + unknownFields, string(wire) + "\xf8\xff\xff\xff\x1f\x00"}
	random, got, agreed := rand.New(rand.NewPCG(1, 2)), sample(t), 0
	for range 20_000 {
		data := []byte(seeds[random.IntN(len(seeds))])
		for range random.IntN(3) {
			data[random.IntN(len(data))] = byte(random.IntN(256) >> random.IntN(6))
		}
		emptyForDecode(got)
		err, want := Decode(data, got), new(rls.RateLimitRequest)
		wantErr := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, want)
		switch {
		case wantErr != nil && err == nil && !strings.Contains(wantErr.Error(), "UTF-8"):
			t.Fatalf("%x is taken as %v, but the library says %v", data, got, wantErr)
		case wantErr == nil && (err != nil || !proto.Equal(got, want)):
			t.Fatalf("%x: got %v, %v, want %v", data, got, err, want)
		case wantErr == nil:
			agreed++
		}
	}
	if agreed < 5000 {
		t.Errorf("only %d were valid", agreed)
	}
}

func TestDecodeStopsAtTooMany(t *testing.T) {
	data, request := bytes.Repeat([]byte("\x12\x00"), MaxRequestSize/2), &rls.RateLimitRequest{Domain: "d"}
	var err error
	if size := testkit.AllocatedBy(func() { err = Decode(data, request) }); size > MaxRequestSize || err != nil || validate(request) == nil {
		t.Errorf("%d bytes for %d descriptors, %v", size, len(request.Descriptors), err)
	}
}

func TestEncodeAgreesWithTheLibrary(t *testing.T) {
	for _, text := range []string{
		`{"overallCode": "OK", "statuses": [{}, {"code": "OK", "limitRemaining": 4294967295}]}`,
		`{"statuses": [{"currentLimit": {}, "durationUntilReset": "0s"}]}`,
		`{"overallCode": "OVER_LIMIT", "statuses": [{"code": "OVER_LIMIT", "limitRemaining": 300, "durationUntilReset": "31536000s",
			"currentLimit": {"name": "` + strings.Repeat("n", 200) + `", "requestsPerUnit": 4294967295, "unit": "WEEK", "unitMultiplier": 9}}]}`,
		`{"statuses": [{}], "responseHeadersToAdd": [{"key": "k"}]}`,
		`{"statuses": [{}], "dynamicMetadata": {"k": 1}}`,
	} {
		response := new(rls.RateLimitResponse)
		err := protojson.Unmarshal([]byte(text), response)
		want, _ := proto.Marshal(response)
		if got, encodeErr := Encode(response); err != nil || encodeErr != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, want %x, %v, %v", text, got, want, err, encodeErr)
		}
	}
}
