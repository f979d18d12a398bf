package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcstatus "google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
	"github.com/cellserver/cellserver/internal/limit"
)

const recorded = "../../../testdata/gateway/"

func TestAnswersAreTheRecordedOnes(t *testing.T) {
	overJSON := func(f *fixture, request []byte) (int, string) {
		status, _, text := f.send(http.MethodPost, "/json", string(request))
		return status, text
	}
	overGRPC := func(f *fixture, text []byte) (int, string) {
		request := new(rls.RateLimitRequest)
		if protojson.Unmarshal(text, request) != nil {
			return http.StatusBadRequest, "" // it cannot be sent
		}
		response, err := f.limits.ShouldRateLimit(f.Context(), request)
		if grpcstatus.Code(err) == codes.InvalidArgument {
			return http.StatusBadRequest, ""
		}
		f.check(err)
		statuses := map[rls.RateLimitResponse_Code]int{rls.RateLimitResponse_OK: 200, rls.RateLimitResponse_OVER_LIMIT: 429}
		return statuses[response.OverallCode], protojson.Format(response)
	}
	lines, err := os.ReadFile(recorded + "answers.jsonl")
	if err != nil || bytes.Count(lines, []byte("\n")) != 327 {
		t.Fatal(err)
	}
	for name, ask := range map[string]func(*fixture, []byte) (int, string){"json": overJSON, "grpc": overGRPC} {
		t.Run(name, func(t *testing.T) {
			f := start(t, "--ratelimit-config", recorded+"config")
			for line := range bytes.Lines(lines) {
				var step struct {
					Request json.RawMessage
					Status  int
					Reply   map[string]any
				}
				f.check(json.Unmarshal(line, &step))
				status, text := ask(f, step.Request)
				if status != step.Status || step.Reply != nil && !reflect.DeepEqual(withoutResets(f, text), step.Reply) {
					t.Fatalf("%s\ngot %d %s", line, status, text)
				}
			}
			if got, want := f.Overview().UnknownDomainRequests, bytes.Count(lines, []byte(`"domain":"unknown"`)); got != int64(want) {
				t.Errorf("%d requests had an unknown domain, not %d", want, got)
			}
		})
	}
}

func withoutResets(f *fixture, text string) (reply map[string]any) {
	f.check(json.Unmarshal([]byte(text), &reply))
	for _, status := range reply["statuses"].([]any) {
		delete(status.(map[string]any), "durationUntilReset")
	}
	return reply
}

const limits = `
domain: d
descriptors:
  - {key: second, rate_limit: {unit: second, requests_per_unit: 2}}
  - {key: minute, rate_limit: {unit: minute, requests_per_unit: 5}}
  - {key: hour, rate_limit: {unit: hour, requests_per_unit: 1}}
  - {key: week, rate_limit: {unit: week, requests_per_unit: 1}}
  - {key: month, rate_limit: {unit: month, requests_per_unit: 1}}
  - {key: year, rate_limit: {unit: year, requests_per_unit: 1}}
  - {key: free, rate_limit: {unlimited: true}}
  - {key: shadow, shadow_mode: true, rate_limit: {unit: minute, requests_per_unit: 0}}
  - {key: cheap, quota_mode: true, rate_limit: {unit: minute, requests_per_unit: 1}, metadata: {model: cheap, tags: {cheap: true}}}
  - {key: dear, quota_mode: true, rate_limit: {unit: minute, requests_per_unit: 2}, metadata: {model: dear, tags: {price: 2}}}
  - {key: smooth, rate_limit: {policy: smooth}}
  - {key: tokens, rate_limit: {policy: smooth, charge_refusals: true, name: spent}}
  - {key: plan, rate_limit: {policy: plan}}
  - {key: queue, rate_limit: {policy: queue}}
  - {key: tried, shadow_mode: true, rate_limit: {policy: api}}
  - key: path
    value: /img/*
    share_threshold: true
    descriptors: [{key: user, rate_limit: {unit: minute, requests_per_unit: 5}}]
`

type descriptor = common.RateLimitDescriptor

// of takes keys and values in turn. The last value may be left out.
func of(words ...string) *descriptor {
	d := new(descriptor)
	for words = append(words, "v"); len(words) > 1; words = words[2:] {
		d.Entries = append(d.Entries, &common.RateLimitDescriptor_Entry{Key: words[0], Value: words[1]})
	}
	return d
}

func costing(key string, cost int64) *descriptor {
	d := of(key)
	d.HitsAddend, d.IsNegativeHits = wrapperspb.UInt64(uint64(max(cost, -cost))), cost < 0
	return d
}

func withLimit(d *descriptor, limit string) *descriptor {
	d.Limit = new(common.RateLimitDescriptor_RateLimitOverride)
	if err := protojson.Unmarshal([]byte(limit), d.Limit); err != nil {
		panic(err)
	}
	return d
}

// ask expects the overall code, and then each status: code, remaining, limit, unit and seconds until reset.
func (f *fixture) ask(want string, descriptors ...*descriptor) *rls.RateLimitResponse {
	f.Helper()
	response, err := f.limits.ShouldRateLimit(f.Context(), &rls.RateLimitRequest{Domain: "d", Descriptors: descriptors})
	got := grpcstatus.Code(err).String()
	if err == nil {
		got = response.OverallCode.String()
	}
	for _, s := range response.GetStatuses() {
		got += fmt.Sprintf("; %v %d", s.Code, s.LimitRemaining)
		if limit := s.CurrentLimit; limit != nil {
			got += fmt.Sprintf("/%d %v %d", limit.RequestsPerUnit, limit.Unit, s.DurationUntilReset.Seconds)
		}
	}
	if got = strings.ReplaceAll(got, "OVER_LIMIT", "OVER"); got != want {
		f.Errorf("got %s, want %s (%v)", got, want, err)
	}
	return response
}

func TestWindowsAreAlignedTo1970(t *testing.T) {
	f := startWithLimits(t)
	now := f.clock.Now() / 1e9
	for unit, length := range map[string]int64{"hour": 3600, "week": 7 * 86400, "month": 30 * 86400, "year": 365 * 86400} {
		f.ask(fmt.Sprintf("OK; OK 0/1 %s %d", strings.ToUpper(unit), length-now%length), of(unit))
	}
	f.ask("OK; OK 5/5 MINUTE 50", costing("minute", 0))
	f.ask("OVER; OK 1/2 SECOND 1; OK 0/2 SECOND 1; OVER 0/2 SECOND 1", of("second"), of("second"), of("second"))
	f.check(f.clock.Advance(499 * time.Millisecond))
	f.ask("OVER; OVER 0/2 SECOND 1", costing("second", 0))
	f.check(f.clock.Advance(time.Millisecond))
	f.ask("OK; OK 1/2 SECOND 1", of("second"))
}

func TestNegativeHitsRefund(t *testing.T) {
	f := startWithLimits(t)
	f.ask("OK; OK 5/5 MINUTE 50", costing("minute", -3))
	f.ask("OVER; OVER 0/5 MINUTE 50", costing("minute", 9))
	f.ask("OK; OK 0/5 MINUTE 50", costing("minute", -1))
	f.ask("OK; OK 3/5 MINUTE 50", costing("minute", -6))
	f.ask("OK; OK 5/5 MINUTE 50", costing("minute", -math.MaxInt64))
	f.ask("OK; OK 4/5 MINUTE 50", of("minute"))
	f.ask("OK; OK 2/10 MINUTE 48; OK 5/10 MINUTE 30", costing("smooth", 8), costing("smooth", -3))
}

func TestAHugeCostDoesNotWrapAround(t *testing.T) {
	f := startWithLimits(t)
	for _, key := range []string{"minute", "minute", "minute", "smooth", "tokens"} {
		d := of(key)
		d.HitsAddend = wrapperspb.UInt64(math.MaxUint64)
		response, err := f.limits.ShouldRateLimit(t.Context(), &rls.RateLimitRequest{Domain: "d", Descriptors: []*descriptor{d}})
		if response.GetOverallCode() != rls.RateLimitResponse_OVER_LIMIT {
			t.Errorf("%s: %v, %v", key, response, err)
		}
	}
}

func TestADescriptorsOwnLimit(t *testing.T) {
	f := startWithLimits(t)
	f.ask("OK; OK 4/5 MINUTE 50", of("minute"))
	f.ask("OK; OK 7/9 MINUTE 50", withLimit(of("minute"), `{"requestsPerUnit": 9, "unit": "MINUTE"}`))
	f.ask("OK; OK 8/9 HOUR 3590", withLimit(of("minute"), `{"requestsPerUnit": 9, "unit": "HOUR"}`))
	response := f.ask("OK; OK 8/9 MINUTE 590", withLimit(of("minute"), `{"requestsPerUnit": 9, "unit": "MINUTE", "unitMultiplier": 10}`))
	if got := response.Statuses[0].CurrentLimit.UnitMultiplier; got.GetValue() != 10 {
		t.Errorf("the multiplier is %v", got)
	}
	for _, bad := range []string{`{}`, `{"unit": 8}`, `{"unit": -1}`, `{"unit": 1, "unitMultiplier": 0}`, `{"unit": "YEAR", "unitMultiplier": 32}`} {
		f.ask("InvalidArgument", of("hour"), withLimit(of("minute"), bad))
	}
	f.expectKeys("ratelimit:d:minute:minute=v", "ratelimit:d:hour:minute=v", "ratelimit:d:10minute:minute=v")
}

func TestDescriptorsCannotCollide(t *testing.T) {
	f := startWithLimits(t)
	long := strings.Repeat("k", 500_000)
	for _, words := range [][]string{{"a", "1", "b", "2"}, {"a", "1,b=2"}, {"a", "1%2Cb=2"}, {"a=1,b", "2"}, {"a", long}, {}} {
		f.ask("OK; OK 0/1 MINUTE 50", withLimit(of(words...), `{"requestsPerUnit": 1, "unit": "MINUTE"}`))
	}
	f.ask("OK; OK 4/5 MINUTE 50; OK 3/5 MINUTE 50; OK 4/5 MINUTE 50", of("path", "/img/a", "user"), of("path", "/img/b", "user"), of("path", "/img/b", "user", "w"))
	const head = "ratelimit:d:minute:"
	f.expectKeys(head+"a=1,b=2", head+"a=1%2Cb=2", head+"a=1%252Cb=2", head+"a%3D1,b=2", head,
		fmt.Sprintf("%ssha256:%x", head, sha256.Sum256([]byte("a="+long))), head+"path=/img/*,user=v", head+"path=/img/*,user=w")
}

func TestAValueNeedNotBeUTF8(t *testing.T) {
	f := startWithLimits(t, "--ratelimit-dynamic-metadata", "yes")
	wire, err := proto.Marshal(&rls.RateLimitRequest{Domain: "d", Descriptors: []*descriptor{of("hour", "??")}})
	f.check(err)
	raw, response := new(emptypb.Empty), new(rls.RateLimitResponse)
	raw.ProtoReflect().SetUnknown(bytes.Replace(wire, []byte("??"), []byte("\xff\xfe"), 1))
	conn := f.dial(grpc.WithTransportCredentials(insecure.NewCredentials()))
	f.check(conn.Invoke(t.Context(), rls.RateLimitService_ShouldRateLimit_FullMethodName, raw, response))
	f.expectKeys("ratelimit:d:hour:hour=\xff\xfe")
	if got := fmt.Sprint(response.DynamicMetadata.AsMap()["descriptors"]); got != "[map[entries:[hour=\uFFFD]]]" {
		t.Errorf("repeated as %s", got)
	}
}

func TestRequestsAreBounded(t *testing.T) {
	f := startWithLimits(t)
	many := make([]*descriptor, 1025)
	for i := range many {
		many[i] = of("minute", fmt.Sprint(i))
	}
	f.ask("InvalidArgument", many...)
	f.ask("InvalidArgument", of(make([]string, 2*65)...))
	f.ask("ResourceExhausted", of("minute", strings.Repeat("k", envoy.MaxRequestSize)))
	if status, _, _ := f.send(http.MethodPost, "/json", strings.Repeat(" ", maxJSONSize)+`{"domain": "d", "descriptors": [{}]}`); status != http.StatusBadRequest {
		t.Errorf("a long body gets %d", status)
	}
	if routes := f.Overview().Routes; routes[1].Invalid != 1 || routes[2].Invalid != 3 {
		t.Errorf("counted as %+v", routes)
	}
	f.ask("OK"+strings.Repeat("; OK 4/5 MINUTE 50", 1024), many[1:]...)
}

func TestOnlyLargeRequestsWaitForEachOther(t *testing.T) {
	f := startWithLimits(t)
	for range cap(f.slowLane) {
		f.check(f.slowLane.enter(t.Context(), largeRequest))
	}
	f.ask("OK; OK 4/5 MINUTE 50", of("minute"))
	large := of("minute", strings.Repeat("k", largeRequest))
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := f.limits.ShouldRateLimit(impatient, &rls.RateLimitRequest{Domain: "d", Descriptors: []*descriptor{large}}); err == nil {
		t.Error("a large request has passed a full lane")
	}
	if status, _ := f.decideJSON(impatient, make([]byte, largeRequest)); status != http.StatusServiceUnavailable {
		t.Errorf("a large body gets %d", status)
	}
	f.slowLane.leave(largeRequest)
	f.ask("OK; OK 1/2 SECOND 1", of("second", strings.Repeat("k", largeRequest)))
}

func TestALimitMayNameAPolicy(t *testing.T) {
	f := startWithLimits(t)
	response := f.ask("OK; OK 10/10 MINUTE 0", costing("smooth", 0))
	if name := response.Statuses[0].CurrentLimit.Name; name != "smooth" {
		t.Errorf("it is named %q", name)
	}
	f.ask("OK; OK 3/10 MINUTE 42", costing("smooth", 7))
	f.ask("OVER; OVER 3/10 MINUTE 6", costing("smooth", 4))
	f.ask("OK; OK 3/10 MINUTE 42", costing("smooth", 0))
	f.ask("OK; OK 0/10 MINUTE 60", costing("smooth", 3))
	f.ask("OVER; OVER 0/10 MINUTE 6", costing("smooth", 0))

	f.ask("OK; OK 1/5 UNKNOWN 1", costing("plan", 4))
	f.check(f.clock.Advance(time.Second))
	f.ask("OK; OK 2/7 MONTH 1771189", of("plan"))

	f.ask("OVER; OK 5/6 UNKNOWN 6; OVER 0/6 UNKNOWN 6", of("queue"), of("queue"))

	f.redis.Must("CL.OVERRIDE", "ratelimit:d:policy:smooth=v", "EXEMPT")
	f.redis.Must("CL.OVERRIDE", "ratelimit:d:policy:plan=v", "BLOCK")
	f.ask("OVER; OK 4294967295; OK 4294967295; OVER 0; OVER 0", of("smooth"), costing("smooth", 0), of("plan"), costing("plan", 0))
}

func TestAPolicyCanBeChargedPastItsLimit(t *testing.T) {
	f := startWithLimits(t)
	f.ask("OK; OK 2/10 MINUTE 48", costing("tokens", 8))
	f.ask("OVER; OVER 0/10 MINUTE 36", costing("tokens", 7))
	f.ask("OVER; OVER 0/10 MINUTE 36", costing("tokens", 0))
	f.check(f.clock.Advance(36 * time.Second))
	f.ask("OK; OK 1/10 MINUTE 54", costing("tokens", 0))
	if shown := f.engine.Overview(false); shown.Allowed != 2 || shown.Refused != 2 {
		t.Errorf("shown as %+v", shown)
	}

	// What the subject's plan no longer has is left alone.
	const key = "ratelimit:d:policy:tokens=v"
	f.redis.Must("CL.OVERRIDE", key, "POLICY", "plan")
	f.ask("OVER; OVER 0/7 MONTH 1771154", costing("tokens", 50))
	f.redis.Must("CL.OVERRIDE", key, "CLEAR")
	f.ask("OK; OK 1/10 MINUTE 54", costing("tokens", 0))
}

func TestACounterCanBeBlockedOrExempt(t *testing.T) {
	f := startWithLimits(t)
	f.redis.Must("CL.OVERRIDE", "ratelimit:d:minute:minute=v", "BLOCK", "PX", "1000")
	f.redis.Must("CL.OVERRIDE", "ratelimit:d:hour:hour=v", "EXEMPT")
	f.ask("OVER; OVER 0/5 MINUTE 50; OK 1/1 HOUR 3590", of("minute"), costing("hour", 9))
	f.check(f.clock.Advance(2 * time.Second))
	f.ask("OK; OK 4/5 MINUTE 48; OK 1/1 HOUR 3588", of("minute"), of("hour"))
	f.redis.Must("CL.OVERRIDE", "ratelimit:d:second:second=v", "POLICY", "api")
	f.ask("Unavailable", of("second"))
}

func TestShadowsAreCountedAsSuch(t *testing.T) {
	f := startWithLimits(t)
	f.ask("OK; OK 0/0 MINUTE 50; OK 2/2 MINUTE 0", of("shadow"), costing("tried", 3))
	f.redis.Must("CONFIG", "SET", "ratelimit-shadow-mode", "yes")
	f.ask("OK; OVER 0/5 MINUTE 50", costing("minute", 6))
	f.redis.Must("CONFIG", "SET", "ratelimit-shadow-mode", "no")
	f.ask("OVER; OVER 0/5 MINUTE 50", costing("minute", 0))
	shown := f.engine.Overview(false)
	var shadowed, refused int64
	for _, limit := range shown.Ratelimit.Domains[0].Limits {
		shadowed, refused = shadowed+limit.ShadowRefused, refused+limit.Refused
	}
	if shown.Allowed != 3 || shown.ShadowRefused != 3 || shown.Refused != 1 || shadowed != 3 || refused != 1 || len(shown.Top) != 3 {
		t.Errorf("shown as %+v and %+v", shown, shown.Ratelimit)
	}
}

func TestQuotaModeForEverything(t *testing.T) {
	f := startWithLimits(t, "--ratelimit-quota-mode", "yes")
	f.ask("OK; OVER 0/5 MINUTE 50; OK 0/1 HOUR 3590", costing("minute", 6), of("hour"))
	f.ask("OVER; OVER 0/5 MINUTE 50; OVER 0/1 HOUR 3590; OK 4294967295", of("minute"), of("hour"), of("free"))
	f.ask("OK; OVER 0/5 MINUTE 50; OK 0", of("minute"), of("unknown"))
}

func TestARefusalNeedNotBeChargedToTheOtherLimits(t *testing.T) {
	f := startWithLimits(t, "--ratelimit-charge-refusals", "no")
	f.ask("OK; OK 4/5 MINUTE 50; OK 0/1 HOUR 3590; OK 9/10 MINUTE 6", of("minute"), of("hour"), of("smooth"))
	f.ask("OVER; OK 4/5 MINUTE 50; OVER 0/1 HOUR 3590; OK 9/10 MINUTE 6", of("minute"), of("hour"), of("smooth"))
	// A request that passes is always charged.
	f.ask("OK; OK 3/5 MINUTE 50; OK 0/0 MINUTE 50", of("minute"), of("shadow"))
	f.ask("OK; OVER 0/1 MINUTE 50; OK 1/2 MINUTE 50", costing("cheap", 2), of("dear"))
	f.ask("OVER; OK 4/5 MINUTE 50; OVER 0/1 HOUR 3590", costing("minute", -1), of("hour"))
}

func TestARefusalThatSparedOtherLimitsStands(t *testing.T) {
	f := startWithLimits(t, "--ratelimit-charge-refusals", "no")
	f.ask("OK; OK 0/2 SECOND 1", costing("second", 2))
	service := envoy.Service{Settings: f.settings, Domains: f.engine.Domains, Decide: func(ctx context.Context, questions []limit.Question) error {
		defer func() { f.check(f.clock.Advance(time.Second)) }()
		return f.decide(ctx, questions)
	}}
	response, err := service.Answer(t.Context(), &envoy.Call{Request: rls.RateLimitRequest{Domain: "d", Descriptors: []*descriptor{of("second"), of("hour")}}})
	if response.GetOverallCode() != rls.RateLimitResponse_OVER_LIMIT {
		t.Errorf("got %v, %v", response, err)
	}
}

func TestHeadersDescribeTheTightestLimit(t *testing.T) {
	f := startWithLimits(t)
	expect := func(want string, response *rls.RateLimitResponse) {
		t.Helper()
		var got string
		for _, header := range response.GetResponseHeadersToAdd() {
			got += header.Key + ": " + header.Value + "; "
		}
		if got != want {
			t.Errorf("got %s", got)
		}
	}
	expect("", f.ask("OK; OK 4/5 MINUTE 50", of("minute")))
	f.redis.Must("CONFIG", "SET", "ratelimit-response-headers", "yes")
	expect("", f.ask("OK; OK 4294967295", of("free")))
	expect("RateLimit-Limit: 2; RateLimit-Remaining: 1; RateLimit-Reset: 1; ", f.ask("OK; OK 3/5 MINUTE 50; OK 1/2 SECOND 1", of("minute"), of("second")))
	f.redis.Must("CONFIG", "SET", "ratelimit-limit-header", "L", "ratelimit-remaining-header", "left", "ratelimit-reset-header", "R")
	expect("L: 5; left: 0; R: 50; ", f.ask("OVER; OK 0/2 SECOND 1; OVER 0/5 MINUTE 50", of("second"), costing("minute", 4)))
}

func TestMetadataIsThatOfTheLimitsThatPassed(t *testing.T) {
	f := startWithLimits(t, "--ratelimit-dynamic-metadata", "yes")
	const request = `{"descriptors":[{"entries":["cheap=v"]},{"entries":["dear=v"],"hitsAddend":1}],"domain":"d"`
	for _, step := range []struct{ answer, metadata string }{
		{"OK; OK 0/1 MINUTE 50; OK 1/2 MINUTE 50", `,"metadata":{"model":"cheap","tags":{"cheap":true,"price":2}}`},
		{"OK; OVER 0/1 MINUTE 50; OK 0/2 MINUTE 50", `,"metadata":{"model":"dear","tags":{"price":2}}`},
		{"OVER; OVER 0/1 MINUTE 50; OVER 0/2 MINUTE 50", ""},
	} {
		got, err := json.Marshal(f.ask(step.answer, of("cheap"), costing("dear", 1)).GetDynamicMetadata().AsMap())
		if err != nil || string(got) != request+step.metadata+"}" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
