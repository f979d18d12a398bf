package httplimit

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/util/rateheader"
)

// An allowance is the rule that the headers describe. One without a Name stands for none.
type allowance client.RuleState

// allowanceIn reads back what describe wrote, for an outer middleware that leaves nothing in the context.
func allowanceIn(header http.Header) allowance {
	if header.Get(rateheader.Limit) == "" {
		return allowance{}
	}
	limit, limitErr := strconv.ParseInt(header.Get(rateheader.Limit), 10, 64)
	remaining, remainingErr := strconv.ParseInt(header.Get(rateheader.Remaining), 10, 64)
	resetAfter, resetErr := time.ParseDuration(header.Get(rateheader.Reset) + "s")
	if cmp.Or(limitErr, remainingErr, resetErr) != nil {
		return allowance{}
	}
	return allowance{Name: "outer", Limit: limit, Remaining: remaining, ResetAfter: resetAfter}
}

func (a allowance) tighter(b allowance) allowance {
	switch {
	case a.Name == "":
		return b
	case b.Name == "", a.Remaining < b.Remaining:
		return a
	case a.Remaining == b.Remaining && a.ResetAfter >= b.ResetAfter:
		return a
	}
	return b
}

func (a allowance) describe(header http.Header) {
	if a.Name == "" {
		return
	}
	header.Set(rateheader.Limit, strconv.FormatInt(a.Limit, 10))
	header.Set(rateheader.Remaining, strconv.FormatInt(a.Remaining, 10))
	header.Set(rateheader.Reset, wholeSeconds(a.ResetAfter))
}

func (v verdict) describeRefusal(header http.Header) {
	// A refusal may have no rule to describe, and what an outer middleware has left would contradict it.
	header.Del(rateheader.Limit)
	header.Del(rateheader.Remaining)
	header.Del(rateheader.Reset)
	v.described.describe(header)
	if v.RetryAfter >= 0 {
		// CL.THROTTLE reports less than a millisecond as 0, which would invite a retry that is too early.
		header.Set(rateheader.RetryAfter, wholeSeconds(max(v.RetryAfter, time.Second)))
	}
}

func wholeSeconds(d time.Duration) string { return strconv.FormatInt(rateheader.Seconds(d), 10) }
