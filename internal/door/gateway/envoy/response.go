package envoy

import (
	"cmp"
	"math"
	"strconv"
	"time"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/domains"
	"github.com/cellserver/cellserver/internal/util/rateheader"
)

func isLimited(q *limit.Question) bool { return q != nil && q.Err == nil && q.Answer.Limited }

// isOver is what the descriptor's status says.
func (m *match) isOver() bool { return isLimited(m.question) && !m.limit.Shadow }

func (m *match) hasFailed() bool { return m.question != nil && m.question.Err != nil }

// isQuota follows the original, for which quota mode for everything includes a descriptor with no limit.
func (c *call) isQuota(m *match) bool {
	if m.limit == nil {
		return c.settings.QuotaMode
	}
	return !m.limit.Unlimited && (m.limit.Quota || c.settings.QuotaMode)
}

// isRefused is true if an ordinary limit is over, or every quota is.
func (c *call) isRefused() bool {
	quotas, spent := 0, 0
	for i := range c.matches {
		switch m := &c.matches[i]; {
		case !c.isQuota(m) && m.isOver():
			return true
		case m.isOver():
			quotas++
			spent++
		case c.isQuota(m):
			quotas++
		}
	}
	return quotas > 0 && spent == quotas
}

func (c *call) count() {
	for _, m := range c.matches {
		switch q := m.question; {
		case m.limit == nil, m.hasFailed():
		case !isLimited(q):
			m.limit.Counts.Allowed.Add(1)
		case q.Shadow:
			m.limit.Counts.ShadowRefused.Add(1)
		default:
			m.limit.Counts.Refused.Add(1)
		}
	}
}

// A status has the messages of one descriptor, which take one allocation this way.
type status struct {
	rls.RateLimitResponse_DescriptorStatus
	limit      rls.RateLimitResponse_RateLimit
	untilReset durationpb.Duration
}

func (c *call) response() *rls.RateLimitResponse {
	statuses := make([]status, len(c.matches))
	response := &rls.RateLimitResponse{
		OverallCode: code(c.isRefused() && !c.settings.ShadowMode),
		Statuses:    make([]*rls.RateLimitResponse_DescriptorStatus, len(statuses)),
	}
	for i := range statuses {
		statuses[i].describe(&c.matches[i])
		response.Statuses[i] = &statuses[i].RateLimitResponse_DescriptorStatus
	}
	if c.settings.ResponseHeaders {
		response.ResponseHeadersToAdd = c.headers(statuses)
	}
	if c.settings.DynamicMetadata {
		response.DynamicMetadata = c.metadata()
	}
	return response
}

func code(isOver bool) rls.RateLimitResponse_Code {
	if isOver {
		return rls.RateLimitResponse_OVER_LIMIT
	}
	return rls.RateLimitResponse_OK
}

func (s *status) describe(m *match) {
	if m.hasFailed() {
		return // with the code UNKNOWN
	}
	s.Code = code(m.isOver())
	if m.limit == nil {
		return
	}
	if m.limit.Unlimited {
		s.LimitRemaining = math.MaxUint32
		return
	}
	answer := &m.question.Answer
	if m.limit.Policy != nil && answer.Limit == 0 {
		if !answer.Limited {
			s.LimitRemaining = math.MaxUint32
		}
		return
	}
	s.CurrentLimit, s.DurationUntilReset = &s.limit, &s.untilReset
	s.LimitRemaining = atMost32Bits(answer.Remaining)
	s.limit.Name, s.limit.RequestsPerUnit = cmp.Or(m.limit.Name, string(m.limit.Policy)), atMost32Bits(answer.Limit)
	s.limit.Unit = unitOf(answer.Period / time.Duration(m.units))
	if m.units > 1 {
		s.limit.UnitMultiplier = wrapperspb.UInt32(m.units)
	}
	s.untilReset.Seconds = rateheader.Seconds(answer.ResetAfter)
	if answer.RetryAfter > 0 {
		s.untilReset.Seconds = rateheader.Seconds(answer.RetryAfter)
	}
}

func atMost32Bits(n int64) uint32 { return uint32(min(n, math.MaxUint32)) }

func unitOf(length time.Duration) rls.RateLimitResponse_RateLimit_Unit {
	for number := range domains.Units {
		if domains.Units[number].Length == length {
			return rls.RateLimitResponse_RateLimit_Unit(number)
		}
	}
	return rls.RateLimitResponse_RateLimit_UNKNOWN
}

// headers describe the last ordinary limit that is over, or else the first with the least remaining.
func (c *call) headers(statuses []status) []*core.HeaderValue {
	var tightest *status
	for i := range statuses {
		s, m := &statuses[i], &c.matches[i]
		if s.CurrentLimit != nil && (tightest == nil || s.LimitRemaining < tightest.LimitRemaining || m.isOver() && !c.isQuota(m)) {
			tightest = s
		}
	}
	if tightest == nil {
		return nil
	}
	return []*core.HeaderValue{
		{Key: c.settings.LimitHeader, Value: strconv.FormatUint(uint64(tightest.limit.RequestsPerUnit), 10)},
		{Key: c.settings.RemainingHeader, Value: strconv.FormatUint(uint64(tightest.LimitRemaining), 10)},
		{Key: c.settings.ResetHeader, Value: strconv.FormatInt(tightest.untilReset.Seconds, 10)},
	}
}
