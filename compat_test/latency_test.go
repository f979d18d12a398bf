package compat_test

import (
	"regexp"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// sameCallCounts is for LATENCY HISTOGRAM: the times differ, but each histogram must end at the same count.
func sameCallCounts(p *pair, got, want testkit.Reply) bool {
	return itemsAgree(p, got, want, func(int) relaxation {
		return func(_ *pair, got, want testkit.Reply) bool {
			buckets, calls := field(got, "histogram_usec"), field(want, "calls")
			if len(buckets.Items) == 0 || buckets.Kind != field(want, "histogram_usec").Kind {
				return false
			}
			return field(got, "calls").Wire == calls.Wire && buckets.Items[len(buckets.Items)-1].Wire == calls.Wire
		}
	})
}

func TestLatenciesAreReportedAsInRedis(t *testing.T) {
	line, times := regexp.MustCompile(`latency_percentiles_usec_incr:.*`), regexp.MustCompile(`=\d+\.\d{3}`)
	samePercentiles := func(_ *pair, got, want testkit.Reply) bool {
		return times.ReplaceAllString(line.FindString(got.Text), "=") == times.ReplaceAllString(line.FindString(want.Text), "=")
	}
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := runBoth(t).compare(t, protocol).connect()
		for range 200 {
			p.same("INCR a")
		}
		p.same("CLIENT GETNAME", "LATENCY HISTOGRAM nosuch get")
		p.send(sameCallCounts, "LATENCY", "HISTOGRAM", "INCR")
		p.send(sameCallCounts, "LATENCY", "HISTOGRAM", "client")
		p.send(samePercentiles, "INFO", "latencystats")
		p.same(`CONFIG SET latency-tracking-info-percentiles "0 75.5 100"`)
		p.send(samePercentiles, "INFO", "latencystats")
		p.same("CONFIG RESETSTAT", "LATENCY HISTOGRAM incr")
	})
}
