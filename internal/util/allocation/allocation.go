// Package allocation tells how much of the heap an object takes, which is more than its length.
package allocation

import "runtime/metrics"

const (
	// Up to largestClass, an object is rounded up to one of the runtime's sizes, and beyond it to whole pages.
	largestClass = 32 << 10
	pageSize     = 8 << 10
	classStep    = 8
)

// classSizes is by length, in steps.
var classSizes = readClassSizes()

func readClassSizes() (sizes [largestClass/classStep + 1]uint16) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs-by-size:bytes"}}
	metrics.Read(sample)
	// Each bound is one more than a size.
	bounds := sample[0].Value.Float64Histogram().Buckets
	for step := range sizes {
		for bounds[0] <= float64(step*classStep) {
			bounds = bounds[1:]
		}
		sizes[step] = uint16(bounds[0] - 1)
	}
	return sizes
}

// Size returns the bytes that an object of that length takes.
func Size(length int) int64 {
	if length > largestClass {
		return (int64(length) + pageSize - 1) / pageSize * pageSize
	}
	return int64(classSizes[(length+classStep-1)/classStep])
}
