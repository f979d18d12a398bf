package bloom

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestALookupIsTrueJustWhenALayerHasEveryProbe(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 2, 14, 64, 65, 130} {
		layers := make([]layer, count)
		for i := range layers {
			layers[i], _ = newLayer(Layer{Bits: 64 * (1 + random.Uint64N(5)), Probes: 1 + random.Uint32N(9)}, nil)
			for range 2 + layers[i].Bits/uint64(1+count/4)/uint64(10-layers[i].Probes) {
				layers[i].bits.Set(uint(random.Uint64N(layers[i].Bits)))
			}
		}
		for range 2000 {
			hash := itemHash{random.Uint64(), random.Uint64()}
			want := slices.ContainsFunc(layers, func(l layer) bool {
				for probe := range uint64(l.Probes) {
					if !l.bits.Test(uint((hash.start + probe*hash.step) % l.Bits)) {
						return false
					}
				}
				return true
			})
			if anyHas(layers, hash) != want {
				t.Fatalf("%d layers: %v should give %v", count, hash, want)
			}
		}
	}
}
