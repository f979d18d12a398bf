package gcra

import (
	"math"
	"math/bits"
)

// wide is a signed 128-bit integer. It holds any product of two int64s, with
// room to add and subtract.
type wide struct {
	high, low uint64
}

// product multiplies; a must not be negative.
func product(a, b int64) wide {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if b < 0 {
		high -= uint64(a)
	}
	return wide{high, low}
}

// plus adds n, which must not be negative.
func (w wide) plus(n int64) wide {
	low, carry := bits.Add64(w.low, uint64(n), 0)
	return wide{w.high + carry, low}
}

func (w wide) minus(other wide) wide {
	low, borrow := bits.Sub64(w.low, other.low, 0)
	return wide{w.high - other.high - borrow, low}
}

func (w wide) negative() bool { return int64(w.high) < 0 }

// fits reports whether w is between 0 and the largest int64.
func (w wide) fits() bool { return w.high == 0 && w.low <= math.MaxInt64 }

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}
