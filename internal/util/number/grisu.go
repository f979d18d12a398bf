package number

import (
	"math"
	"math/big"
	"math/bits"
)

// Redis chooses a double's digits with Grisu2 (Loitsch, "Printing
// Floating-Point Numbers Quickly and Accurately with Integers", 2010). They
// always read back as the same double, but are not always strconv's shortest:
// 1e23 has the digits 9999999999999999.

// scaled is mantissa × 2^exponent.
type scaled struct {
	mantissa uint64
	exponent int
}

const (
	firstPower = -348
	powerStep  = 8
	// A product's exponent lies between these, so its whole part fits 32 bits
	// and its fraction can be multiplied by ten.
	minProductExponent, maxProductExponent = -60, -32
)

// powersOfTen holds every powerStep-th power of ten from firstPower, rounded.
var powersOfTen = func() (powers [87]scaled) {
	for i := range powers {
		exact := literal{whole: []byte("1"), exponent: int64(firstPower + i*powerStep)}
		f := new(big.Float).SetPrec(64).Quo(exact.ratio())
		powers[i].exponent = f.MantExp(f) - 64
		powers[i].mantissa, _ = f.SetMantExp(f, 64).Uint64()
	}
	return powers
}()

// grisu2 returns significand × 10^scale, which reads back as the positive, finite f.
func grisu2(f float64) (significand uint64, scale int) {
	low, value, high, exponent := roundingInterval(f)
	index := powerIndex(exponent)
	ten := powersOfTen[index]
	// Each product may be off by one, so the interval shrinks by that much.
	low, value, high = mulRound(low, ten.mantissa)+1, mulRound(value, ten.mantissa), mulRound(high, ten.mantissa)-1
	significand, scale = shortestWithin(high, high-low, high-value, uint(-(exponent + ten.exponent + 64)))
	return significand, scale - (firstPower + index*powerStep)
}

// roundingInterval returns f and the midpoints to its neighbours, each times 2^exponent.
func roundingInterval(f float64) (low, value, high uint64, exponent int) {
	const hiddenBit = 1 << 52
	raw := math.Float64bits(f)
	mantissa, biased := raw%hiddenBit, int(raw/hiddenBit)
	if biased > 0 {
		mantissa += hiddenBit
	}
	shift := bits.LeadingZeros64(mantissa)
	value, halfGap := mantissa<<shift, uint64(1)<<(shift-1)
	low, high = value-halfGap, value+halfGap
	if mantissa == hiddenBit {
		low += halfGap / 2 // doubles are twice as dense below a power of two
	}
	return low, value, high, max(biased, 1) - 1075 - shift
}

// powerIndex picks the power of ten for a number with this binary exponent.
// Sometimes two would do, and the first guess decides as it does in Redis.
func powerIndex(exponent int) int {
	index := (int(float64(-exponent-len(powersOfTen))*(math.Ln2/math.Ln10)) - firstPower) / powerStep
	for {
		switch product := exponent + powersOfTen[index].exponent + 64; {
		case product < minProductExponent:
			index++
		case product > maxProductExponent:
			index--
		default:
			return index
		}
	}
}

// mulRound returns a × b / 2^64, rounded.
func mulRound(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high + low>>63
}

// shortestWithin cuts high down to the fewest decimal digits that stay within
// width of it, and then moves the last digit towards high - target. All three
// are fixed-point numbers with that many fraction bits.
func shortestWithin(high, width, target uint64, fractionBits uint) (significand uint64, scale int) {
	step := uint64(1) << fractionBits // the worth of the last digit
	significand, rest := high/step, high%step
	if rest <= width {
		for significand >= 10 && rest+significand%10*step <= width {
			rest += significand % 10 * step
			significand, step, scale = significand/10, step*10, scale+1
		}
	} else {
		for rest >= width {
			rest, width, target = rest*10, width*10, target*10
			significand, rest, scale = significand*10+rest/step, rest%step, scale-1
		}
	}
	for rest < target && width-rest >= step && (rest+step < target || target-rest > rest+step-target) {
		significand, rest = significand-1, rest+step
	}
	return significand, scale
}
