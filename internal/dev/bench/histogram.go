//go:build linux

package main

import (
	"math"
	"math/bits"
	"time"
)

// precisionBits splits each power of two into 128 buckets, so a quantile is high by under 1%.
const precisionBits = 7

// histogram counts durations in fixed memory.
type histogram struct {
	buckets [(64 - precisionBits) << precisionBits]int
	total   int
}

func (h *histogram) add(d time.Duration, count int) {
	ns := uint64(max(d, 0))
	dropped := max(bits.Len64(ns)-precisionBits-1, 0)
	h.buckets[dropped<<precisionBits+int(ns>>dropped)] += count
	h.total += count
}

func (h *histogram) merge(other *histogram) {
	for bucket, count := range &other.buckets {
		h.buckets[bucket] += count
	}
	h.total += other.total
}

// quantile returns a duration that the share q of the samples do not exceed, or 0 if there are none.
func (h *histogram) quantile(q float64) time.Duration {
	rank := int(math.Ceil(q * float64(h.total)))
	for bucket, count := range &h.buckets {
		rank -= count
		if rank <= 0 {
			dropped := max(bucket>>precisionBits-1, 0)
			kept := uint64(bucket - dropped<<precisionBits)
			return time.Duration((kept+1)<<dropped - 1)
		}
	}
	return math.MaxInt64
}
