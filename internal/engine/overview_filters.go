package engine

import (
	"math"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/overview"
)

func describeFilter(db int, key string, filter *bloom.Filter, maxSize int64) overview.Filter {
	layers := filter.Layers()
	first, newest := layers[0], layers[len(layers)-1]
	_, scales := filter.Expansion()
	wanted := first.ErrorRate
	if scales {
		wanted *= 2 // the other half is for the layers to come
	}
	canGrow := filter.CanGrow(maxSize)
	return overview.Filter{
		Key: key, DB: db,
		Items: filter.Count(), Capacity: filter.Capacity(), Size: filter.Size(), Scales: scales, ErrorRate: estimateErrorRate(layers),
		FirstCapacity: first.Capacity, WantedErrorRate: wanted, Layers: len(layers),
		CanGrow: canGrow, Full: !canGrow && newest.Count >= newest.Capacity,
	}
}

// estimateErrorRate is the chance that some layer has all the bits of an item that was never added.
func estimateErrorRate(layers []bloom.Layer) (rate float64) {
	for _, layer := range layers {
		probes := float64(layer.Probes)
		shareSet := -math.Expm1(-probes * float64(layer.Count) / float64(layer.Bits))
		rate += (1 - rate) * math.Pow(shareSet, probes)
	}
	return rate
}
