package bloom

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// referenceLog takes square roots until ln x is x - 1 to far more than 53 bits.
func referenceLog(x float64) float64 {
	const roots = 120
	root := new(big.Float).SetPrec(320).SetFloat64(x)
	for range roots {
		root.Sqrt(root)
	}
	log, _ := root.Sub(root, big.NewFloat(1)).SetMantExp(root, roots).Float64()
	return log
}

func TestLogIsCorrectlyRounded(t *testing.T) {
	rates := []float64{0.01, 0.005, 0.25, 0.125, math.Sqrt2 / 2, math.Nextafter(1, 0), 1e-310, math.SmallestNonzeroFloat64}
	random := rand.New(rand.NewPCG(3, 4))
	for range 250 {
		rates = append(rates, random.Float64(), math.Ldexp(random.Float64(), -random.IntN(1000)))
	}
	for _, rate := range rates {
		if got, want := roundedLog(rate), referenceLog(rate); got != want {
			t.Errorf("ln %v = %v, want %v", rate, got, want)
		}
	}
	if got := planLayer(1, 0.01).bitsPerItem; got != 9.585058377367446 {
		t.Errorf("bits per item at 0.01: %v", got)
	}
}
