package engine

import (
	"math/bits"
	"time"
)

// Times are counted in buckets, 16 to each doubling, so a bucket's bounds are at most 1/16 apart.
const (
	stepBits    = 4
	longestTime = time.Second // as in Redis, a longer time counts as this
	timeBits    = 30          // enough for longestTime
	bucketCount = (timeBits - stepBits + 1) << stepBits
)

func bucketOf(took time.Duration) int {
	nanos := uint(min(max(took, 1), longestTime))
	shift := max(bits.Len(nanos)-stepBits-1, 0)
	return shift<<stepBits + int(nanos>>shift)
}

// shortestIn is the shortest time that falls in a bucket.
func shortestIn(bucket int) time.Duration {
	shift := max(bucket>>stepBits-1, 0)
	return time.Duration(bucket-shift<<stepBits) << shift
}

// A Histogram tells how long a command's calls took. It has the buckets that are not empty, quickest first.
type Histogram []Bucket

// A Bucket is a range of times.
type Bucket struct {
	Shortest, Longest time.Duration
	// CallsSoFar counts the calls in this bucket and all quicker ones.
	CallsSoFar int64
}

// Calls counts all the calls.
func (h Histogram) Calls() int64 {
	if len(h) == 0 {
		return 0
	}
	return h[len(h)-1].CallsSoFar
}

// Percentile returns the time within which that share of the calls finished. The histogram must not be empty.
func (h Histogram) Percentile(percent float64) time.Duration {
	if percent == 0 {
		return h[0].Shortest
	}
	rank := int64(percent/100*float64(h.Calls()) + 0.5)
	for _, bucket := range h {
		if bucket.CallsSoFar >= rank {
			return bucket.Longest
		}
	}
	return h[len(h)-1].Longest
}

// ByDoubling merges the buckets into those of Redis, each of which ends at a power of two from 1024 ns.
func (h Histogram) ByDoubling() (merged Histogram) {
	const firstBits = 10
	for _, bucket := range h {
		power := time.Duration(1) << max(bits.Len64(uint64(bucket.Longest)), firstBits)
		bucket.Longest = power + power/128 - 1 // Redis's bound, such as 33 µs for 32768 ns
		if last := len(merged) - 1; last >= 0 && merged[last].Longest == bucket.Longest {
			merged[last].CallsSoFar = bucket.CallsSoFar
		} else {
			merged = append(merged, bucket)
		}
	}
	return merged
}
