package engine

import (
	"slices"
	"testing"
	"time"
)

func TestBucketsAreNarrowAndLeaveNoGap(t *testing.T) {
	last := bucketOf(time.Hour)
	if last >= bucketCount || last != bucketOf(time.Second) || bucketOf(0) != bucketOf(1) {
		t.Fatalf("no time is in bucket %d, and an hour in %d of %d", bucketOf(0), last, bucketCount)
	}
	for bucket := bucketOf(1); bucket <= last; bucket++ {
		shortest, longest := shortestIn(bucket), shortestIn(bucket+1)-1
		if bucketOf(shortest) != bucket || bucketOf(longest) != bucket || longest-shortest > shortest/16 {
			t.Errorf("bucket %d is from %d to %d ns", bucket, shortest, longest)
		}
	}
}

func TestDoublingBucketsEndWhereThoseOfRedisDo(t *testing.T) {
	var all Histogram
	for bucket := range bucketCount {
		all = append(all, Bucket{shortestIn(bucket), shortestIn(bucket+1) - 1, all.Calls() + 1})
	}
	var bounds []int64
	for _, bucket := range all.ByDoubling() {
		bounds = append(bounds, bucket.Longest.Microseconds())
	}
	want := []int64{1, 2, 4, 8, 16, 33, 66, 132, 264, 528, 1056, 2113, 4227, 8454, 16908, 33816, 67633, 135266, 270532, 541065, 1082130}
	if !slices.Equal(bounds, want) || all.ByDoubling().Calls() != bucketCount {
		t.Errorf("%d calls, within %v", all.ByDoubling().Calls(), bounds)
	}
}
