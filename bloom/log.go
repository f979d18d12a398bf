package bloom

import "math"

// roundedLog is the natural logarithm of a positive finite x, worked out to
// about 100 bits and rounded once. A layer stores and exports a number derived
// from it, and math.Log is one unit in the last place off for 0.01, among others.
func roundedLog(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	// ln m = 2 (s + s³/3 + s⁵/5 + ...) with s = (m-1) / (m+1). As |s| < 0.172,
	// each term adds five bits.
	const lastPower = 41
	s := wideQuotient(m-1, exactSum(m, 1))
	square := s.times(s)
	var series wide
	for power := float64(lastPower); power > 0; power -= 2 {
		series = series.times(square).plus(wideQuotient(2, wide{high: power}))
	}
	const ln2High = 0x1.62e42fefa39efp-1
	ln2 := wide{ln2High, math.Ln2 - ln2High}
	return ln2.times(wide{high: float64(exponent)}).plus(series.times(s)).high
}

// wide is the sum of two doubles: a number rounded, and what the rounding lost.
type wide struct{ high, low float64 }

func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high) // the conversion forbids fusing it into a sum
	lost := math.FMA(a.high, b.high, -product)
	return exactSum(product, lost+a.high*b.low+a.low*b.high)
}

func wideQuotient(a float64, b wide) wide {
	quotient := a / b.high
	remainder := math.FMA(-quotient, b.high, a) - quotient*b.low
	return exactSum(quotient, remainder/b.high)
}
